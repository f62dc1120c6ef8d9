"""A scan of the files that changed gives what a scan of all does, and asks the database for no more."""

import random
import shutil
from contextlib import suppress

import pytest
from django.db import connection

from apps.library.ingest.listing import file_digest
from apps.library.ingest.receiving import receive
from apps.library.ingest.scanning import scan
from apps.library.ingest.stale_paths import differing_paths
from apps.library.metadata.precedence import edit
from apps.library.metadata.tables import State, add_table
from apps.library.models import Collection
from apps.library.removal import remove_images
from lookalike.progress import no_progress

FOLDERS = ["", "cats/", "dogs/", "dogs/old/"]
VOC = "<annotation><object><name>kind {}</name></object></annotation>"


def imported(collection, paths=None):
    """Scanned, and hashed in place of being indexed."""
    scan(collection, paths)
    for image in collection.images.present().filter(changed=True):
        collection.images.filter(pk=image.pk).update(changed=False, digest=file_digest(image.file))
    return collection


def watched(root, name="scenes", table=None):
    collection = Collection.objects.create(name=name, folder=str(root), labels_from_folders=True)
    if table:
        add_table(collection, table, (root / table).read_bytes(), State.OFFERED, source=table)
    return imported(collection)


def state(collection):
    """In the order of their ids, which tells whether each row has stayed with its picture."""
    images = collection.images.order_by("pk")
    rows = images.values_list("presence", "size", "digest", "labels", "caption", "fields")
    paths = [path.partition(" (was")[0] for path in images.values_list("path", flat=True)]
    return paths, list(rows), sorted(collection.notices.values_list("outcome", "path", "reason"))


def sheet(dice):
    paths = {f"{dice.choice(FOLDERS)}{dice.choice('abc')}.jpg" for _ in range(8)}
    rows = (f"{path},said {dice.randrange(3)}\n" for path in sorted(paths))
    return "path,caption\nstays/z.jpg,z\nstays/y.jpg,y\n" + "".join(rows)


def change(dice, root, folder):
    """Makes one change, and returns the paths that it touches."""
    files = sorted(
        str(each.relative_to(root)) for each in root.rglob("?.*") if each.stem not in ("m", "y", "z")
    )
    stem, old = dice.choice(FOLDERS) + dice.choice("abcA"), dice.choice(files or [None])
    kind = dice.choice(["picture"] * 4 + ["sidecar", "move", "move", "copy", "delete", "folder", "table"] * 2)
    if kind == "picture" or not old:
        folder({f"{stem}.jpg": dice.randbytes(dice.choice([8, 9]))})
        return [f"{stem}.jpg"]
    if kind == "sidecar":
        path = stem + dice.choice([".txt", ".jpg.txt", ".xml", ".mov"])
        folder({path: (VOC if path.endswith(".xml") else "caption {}").format(dice.randrange(3))})
        return [path]
    if kind == "table":
        folder({"m.csv": sheet(dice)})
        return ["m.csv"]
    if kind == "delete":
        (root / old).unlink()
        return [old]
    if kind == "folder":
        ends = dice.sample(["cats", "dogs", "dogs/old"], 2)
        with suppress(OSError):
            (root / ends[0]).rename(root / ends[1])
        return ends
    new = f"{stem}.{old.rpartition('.')[2]}"
    folder({new: (root / old).read_bytes()})
    if kind == "move" and new != old:
        (root / old).unlink()
    return [old, new]


def follow_history(seed, folder, steps):
    dice = random.Random(seed)
    root = folder({"stays/y.jpg": "y", "stays/z.jpg": "z", "m.csv": sheet(dice)})
    whole, told, searched = (watched(root, f"{name} {seed}", "m.csv") for name in "abc")
    for step in range(steps):
        paths = [path for _ in range(dice.randint(1, 3)) for path in change(dice, root, folder)]
        expected = state(imported(whole))
        assert state(imported(told, paths)) == expected, (seed, step, paths)
        if step % 2:  # as the watcher does it
            paths = list(differing_paths(searched, paths))
        assert state(imported(searched, paths)) == expected, (seed, step, paths)
        assert list(differing_paths(told, None)) == []
    shutil.rmtree(root)


def test_any_history_gives_the_rows_of_a_full_scan(folder):
    follow_history(0, folder, steps=20)


@pytest.mark.parametrize("ends", [["cats", "dogs/a.jpg"], ["dogs/a.jpg", "cats"]])
def test_a_move_keeps_its_row_whichever_end_comes_first(folder, ends):
    root = folder({"cats/a.jpg": "a", "dogs/b.jpg": "b", "dogs/A.txt": "Rex"})
    before = (collection := watched(root)).images.get(path="cats/a.jpg")
    (root / "cats/a.jpg").rename(root / "dogs/a.jpg")
    for path in ends:
        imported(collection, [path])
    before.refresh_from_db()
    assert (before.path, before.presence, before.labels) == ("dogs/a.jpg", "present", ["dogs"])
    assert (before.caption, collection.images.count()) == ("Rex", 2)


def test_new_pictures_take_the_usual_spelling_until_they_outnumber_it(folder):
    collection = watched(folder({"cats/a.jpg": "a", "cats/b.jpg": "b"}))
    for names, label in (("c", "cats"), ("def", "Cats")):
        folder({f"{names}/Cats/{name}.jpg": name for name in names})
        imported(collection, [names])
        assert {image.labels[0] for image in collection.images.all()} == {label}


def test_an_interrupted_scan_is_made_good_by_the_next(folder, monkeypatch):
    collection = watched(root := folder({"a.jpg": "a", "a.txt": "Rex"}))
    (root / "a.txt").unlink()
    with monkeypatch.context() as patch:
        patch.setattr("apps.library.metadata.applying.set_layers", None)
        with pytest.raises(TypeError):
            scan(collection, ["a.txt"])
    assert imported(collection, ["a.txt"]).images.get().caption == ""


def test_an_empty_folder_is_no_news_unless_its_files_are_named(folder):
    collection = watched(root := folder({"a.jpg": "a", "disk/b.jpg": "b", "disk/b.txt": "b"}))
    shutil.rmtree(root / "disk")
    assert sorted(differing_paths(collection, None)) == ["disk/b.jpg", "disk/b.txt"]
    (root / "disk").mkdir()
    assert [*differing_paths(collection, None), *differing_paths(collection, ["disk"])] == []
    assert list(differing_paths(collection, ["disk/b.jpg"])) == ["disk/b.jpg"]


def test_an_upload_looks_at_no_other_files(upload):
    for name in "ab":
        collection = upload({f"{name}.jpg": name, f"{name}.txt": f"Of {name}"}, finish=False)
        receive(collection, no_progress)
        imported(collection)
        (collection.root / "a.txt").write_text("Unseen")
    assert sorted(collection.images.values_list("caption", flat=True)) == ["Of a", "Of b"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL gathers its own statistics")
def test_a_small_change_takes_no_more_steps_of_the_database_in_a_large_collection(folder):
    def steps_at(size):
        old = [f"all/{size}-{number}" for number in range(size)]
        rows = "".join(f"{stem}.jpg,Row {stem},Ann\n" for stem in [*old, "all/new"])
        files = {f"{stem}{suffix}": stem + suffix for stem in old for suffix in (".jpg", ".xmp.txt", ".txt")}
        root = folder(files | {"m.csv": f"path,caption,creator\n{rows}"})
        collection, steps = watched(root, str(size), "m.csv"), []
        folder({"all/new.jpg": "new", "voc/new.xml": VOC.format(1)})
        (root / f"{old[0]}.jpg").rename(root / "moved.jpg")
        (root / f"{old[1]}.jpg").unlink()
        paths = ["all/new.jpg", "voc", "moved.jpg", f"{old[0]}.jpg", f"{old[1]}.jpg", "gone"]
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        scan(collection, differing_paths(collection, paths))
        edit(image := collection.images.get(path="all/new.jpg"), labels=["typed"])
        remove_images(collection, [image.pk])
        connection.connection.set_progress_handler(None, 0)
        assert (image.caption, image.labels) == ("Row all/new", ["all", "kind 1"])
        shutil.rmtree(root)
        return len(steps)

    assert steps_at(200) < 1.1 * steps_at(20)

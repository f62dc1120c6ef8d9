import io
import shutil
import tarfile
import threading

import pytest
from django.core.management import call_command
from django.db import connection

from apps.indexing.generations import live_generation
from apps.library.files.locks import originals_lock
from apps.library.ingest.uploads import Announced, announce
from apps.library.models import Collection, Image
from apps.library.removal import remove_images
from apps.upkeep import backups
from apps.upkeep.backups import back_up
from apps.upkeep.models import Identity
from apps.upkeep.restoring import restore
from lookalike.errors import UserError
from tests.resetting import start_afresh


def upload(collection, *files):
    for file in files:
        [arrival] = announce(collection, [Announced(path=file.name, size=file.stat().st_size)])
        arrival.file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, arrival.file)


def searchable():
    collection = Collection.objects.get()
    ids = live_generation(collection).index.ids.tolist()
    return {image.path: image.file.read_bytes() for image in collection.images.filter(pk__in=ids)}


def contents(files):
    return {file.name: file.read_bytes() for file in files}


@pytest.fixture
def pictures(drawn_scenes):
    return sorted(drawn_scenes.glob("*.jpg"))[:6]


@pytest.fixture
def uploaded(pictures, sync):
    collection = Collection.objects.create(name="up")
    upload(collection, *pictures[:3])
    assert sync(collection).error == ""
    return collection


@pytest.fixture
def file(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "site.tar"


def test_finished_uploads_are_indexed_after_a_restore_wherever_they_were(uploaded, pictures, file, settle):
    shutil.copy(pictures[3], uploaded.root)  # moved in, and not yet scanned
    upload(uploaded, *pictures[4:])
    assert back_up(file) == []
    start_afresh()
    restore(file)
    settle()
    assert searchable() == contents(pictures)


def test_a_job_cannot_delete_what_the_snapshot_names(uploaded, pictures, file, settle, monkeypatch):
    def erase():
        with originals_lock():
            shutil.rmtree(uploaded.storage)

    def then_erase(snapshot, write=backups.write_snapshot):
        write(snapshot)
        job.start()
        job.join(0.2)

    job = threading.Thread(target=erase)
    monkeypatch.setattr(backups, "write_snapshot", then_erase)
    back_up(file)
    job.join()
    start_afresh()
    restore(file)
    settle()
    assert searchable() == contents(pictures[:3])


def test_a_half_cleared_collection_goes_and_one_in_the_trash_stays(uploaded, pictures, file, sync):
    doomed = Collection.objects.create(name="doomed")
    upload(doomed, *pictures[3:])
    sync(doomed)
    Collection.objects.filter(pk=doomed.pk).update(deleted=True)
    (doomed.root / pictures[3].name).unlink()
    uploaded.trash()
    assert back_up(file) == []
    start_afresh()
    restore(file)
    assert not doomed.storage.exists()
    assert Collection.with_trashed.get().trashed == uploaded.trashed
    assert contents(image.file for image in Image.objects.all()) == contents(pictures[:3])
    assert Collection.objects.create(name="next").pk > doomed.pk
    (uploaded.root / pictures[0].name).unlink()
    with pytest.raises(SystemExit, match="Faults found: 1"):
        call_command("verify")


def test_a_removed_picture_is_backed_up_and_verified(uploaded, pictures, file, settle):
    remove_images(uploaded, [(removed := uploaded.images.earliest("path")).pk])
    assert back_up(file) == []
    start_afresh()
    restore(file)
    settle()
    assert removed.file.read_bytes() == pictures[0].read_bytes()
    assert searchable() == contents(pictures[1:3])
    removed.file.unlink()
    assert back_up(file)[0].endswith(f"{removed.path} has gone.")
    with pytest.raises(SystemExit, match="Faults found: 1"):
        call_command("verify")


def test_lost_originals_are_named_and_the_backup_that_holds_them_is_kept(uploaded, pictures, file, settle):
    back_up(file)
    good = file.read_bytes()
    (uploaded.root / pictures[0].name).unlink()
    (uploaded.root / pictures[1].name).write_bytes(b"rot")
    for _ in range(2):
        call_command("backup", file, stderr=(said := io.StringIO()))
        assert f"{pictures[0].name} has gone" in said.getvalue()
        assert f"{pictures[1].name} has changed" in said.getvalue()
        assert [each.read_bytes() for each in file.parent.iterdir() if each != file] == [good]
    start_afresh()
    restore(file)
    assert (uploaded.root / pictures[2].name).read_bytes() == pictures[2].read_bytes()


def test_a_backup_that_does_not_read_back_replaces_nothing(uploaded, pictures, file, monkeypatch):
    def spoiling(source, target, length, *arguments, copy=tarfile.copyfileobj, **options):
        is_victim = str(getattr(source, "name", "")).endswith(pictures[0].name)
        copy(io.BytesIO(bytes(length)) if is_victim else source, target, length, *arguments, **options)

    back_up(file)
    before = contents(file.parent.iterdir())
    monkeypatch.setattr(tarfile, "copyfileobj", spoiling)
    with pytest.raises(UserError, match="does not read back"):
        back_up(file)
    assert contents(file.parent.iterdir()) == before


def test_a_backup_of_a_damaged_database_replaces_nothing(uploaded, file):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL's keys cannot be broken")
    back_up(file)
    before = file.read_bytes()
    with connection.constraint_checks_disabled():
        uploaded.images.update(collection=999)
    with pytest.raises(UserError, match="database is damaged"):
        back_up(file)
    assert file.read_bytes() == before


def test_a_site_replaces_only_its_own_backups_and_the_one_it_came_from(file):
    back_up(file)
    back_up(later := file.with_name("later.tar"))
    before = contents(file.parent.iterdir())
    start_afresh()
    with pytest.raises(UserError, match="another site"):
        back_up(file)
    restore(file)
    with pytest.raises(UserError, match="another site"):
        back_up(later)
    assert contents(file.parent.iterdir()) == before
    back_up(file)
    assert file.read_bytes() != before[file.name]


def test_one_rotten_picture_in_a_backup_is_named_and_the_rest_restored(uploaded, pictures, file):
    back_up(file)
    rotten = pictures[0].read_bytes()
    file.write_bytes(file.read_bytes().replace(rotten, bytes(len(rotten))))
    start_afresh()
    assert restore(file) == [f"originals/{uploaded.pk}/images/{pictures[0].name}"]
    assert (uploaded.root / pictures[1].name).read_bytes() == pictures[1].read_bytes()


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("originals/../../out", tarfile.REGTYPE),
        ("identity", tarfile.REGTYPE),
        ("originals/1/link", tarfile.SYMTYPE),
    ],
)
def test_a_member_that_no_backup_holds_is_refused_and_leaves_nothing(file, tmp_path, settings, name, kind):
    back_up(file)
    odd = tarfile.TarInfo(name)
    odd.type = kind
    with tarfile.open(file) as source, tarfile.open(forged := file.with_name("odd.tar"), "w") as target:
        *members, last = source
        for member in (*members, tarfile.TarInfo("originals/1/images/first.jpg"), odd, last):
            target.addfile(member, source.extractfile(member) if member.size else None)
    start_afresh()
    with pytest.raises(UserError, match="Lookalike backup"):
        restore(forged)
    assert not [*tmp_path.glob("out"), *settings.DATA_FOLDER.glob("originals/*")]
    restore(file)


def test_restore_needs_no_extraction_filter(uploaded, pictures, file, monkeypatch):
    """Python 3.11.2 has none."""
    for name in ("extract", "extractall"):
        monkeypatch.setattr(tarfile.TarFile, name, lambda self, path, members=None: None)
    back_up(file)
    start_afresh()
    restore(file)
    assert contents(uploaded.root.iterdir()) == contents(pictures[:3])


def test_restore_leaves_a_folder_with_originals_alone(file, settings):
    back_up(file)
    start_afresh()
    call_command("verify")
    (newer := settings.DATA_FOLDER / "originals/1/images/newer.jpg").parent.mkdir(parents=True)
    newer.write_bytes(b"newer")
    with pytest.raises(UserError, match="in use"):
        restore(file)
    assert newer.read_bytes() == b"newer"


def test_a_new_collection_inherits_no_files(settings, pictures, sync):
    first = Collection.objects.create(name="first")
    shutil.copytree(pictures[0].parent, settings.DATA_FOLDER / f"originals/{first.pk + 1}/images")
    upload(second := Collection.objects.create(name="second", public=True), pictures[0])
    sync(second)
    assert [image.path for image in second.images.all()] == [pictures[0].name]


def test_a_folder_and_a_database_of_different_sites_are_refused(uploaded, file, settings):
    def refused(folder):
        settings.DATA_FOLDER = folder
        before = contents(filter(lambda path: path.is_file(), [file, *folder.rglob("*")]))
        for command in (["backup", file], ["restore", file], ["verify", "--repair"], ["link"]):
            with pytest.raises(SystemExit, match=r"do not belong together.*LOOKALIKE_DATA"):
                call_command(*command)
        return contents(filter(lambda path: path.is_file(), [file, *folder.rglob("*")])) == before

    back_up(file)
    original = settings.DATA_FOLDER
    (new := original.with_name("new")).mkdir()
    assert refused(new)
    start_afresh()
    clone = settings.DATA_FOLDER
    assert refused(original)  # with an empty database
    settings.DATA_FOLDER = clone
    restore(file)
    assert refused(original)  # with its clone's


def test_data_without_an_identity_is_adopted_only_if_it_fits(uploaded, pictures, settings):
    own = settings.DATA_FOLDER
    Identity.objects.all().delete()
    (own / "identity").unlink()
    (own / "format-version").write_text("1\n")
    name = live_generation(uploaded).name
    (own / f"derived/indexes/{uploaded.pk}" / name).mkdir()  # where that format kept an index
    settings.DATA_FOLDER = other = shutil.copytree(own, own.with_name("other"))
    [index] = other.glob(f"derived/indexes/*/{name}")
    index.rename(index.with_name("of-a-clone"))
    with pytest.raises(SystemExit, match="the database's indexes"):
        call_command("link")
    shutil.rmtree(other / "derived")
    for picture in other.glob("originals/*/images/*"):
        picture.write_bytes(b"another picture")
    with pytest.raises(SystemExit, match="the database's pictures"):
        call_command("link")

    settings.DATA_FOLDER = own
    (own / "identity").write_text("left by a process that was killed before it told the database")
    for _ in range(2):
        call_command("link")
    assert (own / "format-version").read_text() == "4\n"

"""Bins, snapshots, caches and what an admin excludes. The files are scanned, and not decoded."""

import zipfile
from pathlib import Path

import pytest

from apps.indexing.watching import Watcher
from apps.jobs import queue
from apps.library.ingest.exclusions import Exclusions, checked_patterns
from apps.library.ingest.receiving import receive
from apps.library.ingest.report import entries
from apps.library.ingest.sources import point_at
from apps.library.metadata.precedence import edit
from apps.library.models import Collection
from lookalike.errors import UserError
from lookalike.progress import no_progress
from tests.site.test_partial_scans import imported, watched
from tests.site.test_watching import after

KEPT = [
    *("2020/holiday.jpg", "Art/Recycled/a.jpg", "Previews/a.jpg", "Resources/Cache/a.jpg"),
    *("My.photoslibrary/originals/A/a.jpg", "Old.aplibrary/Masters/a.jpg", "iPhoto Library/2005/a.jpg"),
]
LEFT_OUT = [
    *("#recycle/", "@Recycle/", "$RECYCLE.BIN/", "RECYCLER/", ".Trash-1000/", "2020/.dtrash/"),
    *("#snapshot/", "@Recently-Snapshot/", ".zfs/", ".stversions/", ".dropbox.cache/", "Backups.backupdb/"),
    *("My.photoslibrary/resources/", "Old.aplibrary/Previews/", "iPhoto Library/Thumbnails/"),
    *("Cat Previews.lrdata/", "Shoot/CaptureOne/Cache/", "Picasa2/db3/", "music/", "build/"),
]
PATHS = [
    *KEPT,
    *(f"{folder}{name}" for folder in LEFT_OUT for name in ("a.jpg", "below/b.jpg")),
    *(".nomedia", "music/.nomedia", "build/CACHEDIR.TAG", "2020/@eaDir/a.jpg", "#recycle/old.zip"),
]


def present(collection):
    return sorted(collection.images.present().values_list("path", flat=True))


def left_out(collection):
    return sorted(path for path, _ in entries(collection, "left out"))


@pytest.mark.parametrize("way", ["folder", "archive", "upload"])
def test_litter_is_left_out_with_a_line_for_each_folder(way, folder, upload, tmp_path):
    files = {path: path for path in PATHS}
    if way == "folder":
        collection = watched(folder(files).rename(tmp_path / "#recycle"))
    else:
        collection = upload(files if way == "upload" else {}, finish=False)
        if way == "archive":
            with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
                for path in files:
                    archive.writestr(path, path)
            point_at(collection, tmp_path / "all.zip")
        receive(collection, no_progress)
    for _ in range(2):
        assert (present(imported(collection)), left_out(collection)) == (sorted(KEPT), sorted(LEFT_OUT))
        assert collection.notices.count() == len(LEFT_OUT)


def test_a_marker_that_comes_and_goes_is_followed_and_loses_nothing(folder, monkeypatch):
    def stirred(now):
        watcher._take({str(root / "cats/.nomedia")})
        watcher.backlog._changed = {
            path: (stamp, now) for path, (stamp, _) in watcher.backlog._changed.items()
        }
        assert after(watcher.backlog, now + 5)
        return present(collection), left_out(collection), collection.images.missing().count()

    monkeypatch.setattr("apps.indexing.watching.COPIES_AT_ONCE", 0)
    watcher = Watcher(collection := watched(root := folder({"cats/a.jpg": "a", "cats/a.txt": "Tom"})))
    queue.start(collection.subject, [])
    edit(collection.images.get(), ["tabby"])
    folder({"cats/.nomedia": ""})
    assert stirred(0) == ([], ["cats/"], 0)
    (root / "cats/.nomedia").unlink()
    assert stirred(10) == (["cats/a.jpg"], [], 0)
    assert list(collection.images.values_list("labels", "caption")) == [(["tabby"], "Tom")]


def test_the_site_s_patterns_and_a_collection_s_leave_out_more(folder, admin, settings):
    def saved(patterns):
        page = admin.post("/c/scenes/manage/", {"name": "scenes", "features": "auto", "exclusions": patterns})
        return present(imported(Collection.objects.get(), [])) if page.status_code == 302 else page.text

    paths = ["#old/a.jpg", "2020/Exports/a.jpg", "2020/a.PNG", "Vo\u0308gel/a.jpg", "a.jpg", "keep.png"]
    collection = watched(folder({path: path for path in paths}))
    settings.EXCLUDE = ["*.png"]
    assert saved("exports/\r\n!KEEP.png\r\n/vögel\r\n#old") == ["a.jpg", "keep.png"]
    assert dict(entries(collection, "left out"))["2020/Exports/"] == "The pattern “exports/” excludes it."
    assert "4 left out" in admin.get("/c/scenes/files/").text
    assert "exports/\n!KEEP.png" in admin.get("/c/scenes/manage/").text
    assert "is not a pattern" in saved("!")
    assert saved("") == [path for path in paths if not path.lower().endswith("png")]
    assert (collection.images.count(), left_out(collection)) == (6, ["2020/a.PNG", "keep.png"])


def test_brackets_are_a_name_s_or_a_choice_of_letters():
    exclusions = Exclusions(["/[2019] Wedding/", "*.ps[db]"])
    paths = ["[2019] Wedding/", "[2019] Party/", "a.psb", "a.psx"]
    assert [path for path in paths if exclusions.reason(path)] == ["[2019] Wedding/", "a.psb"]
    assert exclusions.reason("a.psd") == "The pattern “*.ps[db]” excludes it."


def test_a_path_that_the_shell_completed_is_a_pattern(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (root := Path("Photos")).mkdir()
    typed = ["Photos/old/", "./Photos/*/new", f"{tmp_path}/Photos/bad", "2019/Photos/"]
    assert checked_patterns(typed, root) == ["/old/", "/*/new", "/bad", "2019/Photos/"]
    (root / "Photos").mkdir()
    assert checked_patterns(["Photos/old/"], root) == ["Photos/old/"]
    assert checked_patterns([f"{tmp_path}/old/", "./new", " ", "/new"], tmp_path) == ["/old/", "/new"]
    with pytest.raises(UserError, match="not a pattern"):
        checked_patterns(["[z-a]\\"])

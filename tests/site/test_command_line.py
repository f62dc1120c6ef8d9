"""`list`, and `search` in a pipe, at a terminal and in a folder."""

import io
import json
import os
from contextlib import nullcontext

import pytest
from django.core.management import call_command

from apps.jobs import terminal
from apps.jobs.models import Run
from apps.library.models import Collection
from apps.search.management import folders

pytestmark = pytest.mark.usefixtures("untrained")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run(*arguments, stream=io.StringIO):
    """What goes to standard output, and what to standard error."""
    call_command(*map(str, arguments), stdout=(out := stream()), stderr=(err := stream()))
    return out.getvalue(), err.getvalue()


@pytest.fixture(autouse=True)
def _jobs_run_here(monkeypatch, settle):
    """A worker of the command's own would not find the tests' database."""
    monkeypatch.setattr(folders, "embedded_worker", lambda *_, **__: nullcontext())
    monkeypatch.setattr(folders, "follow", lambda run, **how: (settle(), terminal.follow(run, **how))[1])


def test_a_pipe_gets_paths_and_a_person_gets_the_rest(add, folder, photos):
    assert run("list", "--json") == ("[]\n", "")
    names = ["a b.jpg", "two\nlines.jpg", "\x1b[2Jwipe.jpg"]
    table = 'path,date\na b.jpg,2001-01-01\n"two\nlines.jpg",2002-01-01\n'
    root = folder(dict(zip(names, photos, strict=False)) | {"metadata.csv": table})
    add(root, metadata=root / "metadata.csv", public=False)
    spaced, broken, wiping = (str(root / name) for name in names)

    assert run("search", "scenes", "-0", "--sort", "newest") == (f"{broken}\0{spaced}\0{wiping}\0", "")
    printed, told = run("search", "scenes", "--sort", "oldest")
    assert printed == f"{spaced}\n{wiping}\n"
    assert "two\\nlines.jpg. Use -0" in told
    shown, _ = run("search", "--all", stream=Terminal)
    assert sorted(line.partition(f"  {root}/")[2] for line in shown.splitlines()) == [
        *("\\x1b[2Jwipe.jpg", "a b.jpg", "two\\nlines.jpg")
    ]

    printed, told = run("search", "scenes", "IMG_9999.jpg", "-0")
    assert (printed.count("\0"), told) == (3, "Nothing matches clearly. These are the closest pictures.\n")
    assert run("search", "scenes", "IMG_9999.jpg", "--strong") == ("", "Nothing matches clearly.\n")
    assert run("search", "scenes", "a b.jpg", "--strong") == (f"{spaced}\n", "")
    assert set(json.loads(run("search", "scenes", "a boat", "--json")[0])) == {"results", "total"}

    assert run("search", "scenes", "in 2001") == (f"{spaced}\n", "")
    assert run("search", "scenes", "in 2001", stream=Terminal)[1] == "Read “2001” as 2001 (date).\n"
    assert run("search", "scenes", "in 2001", "--plain", "2001", "-0")[0].count("\0") == 3
    printed, told = run("search", "scenes", "in 1990")
    assert (printed, told[:39]) == ("", "Nothing matches. No picture fits “1990”")

    assert run("list")[0] == f"scenes  3  private  {root}\n"
    described = {"name": "scenes", "public": False, "features": "auto", "pictures": 3, "folder": str(root)}
    assert json.loads(run("list", "--json")[0]) == [described]


def test_a_folder_is_indexed_once_and_searched_alone(folder, photos, tmp_path, monkeypatch):
    def found(place):
        return sorted(os.path.relpath(line, top) for line in run("search", place)[0].splitlines())

    def collections():
        return {
            each.name: os.path.relpath(each.root, top) for each in Collection.objects.filter(public=False)
        }

    files = ["one/pics/a.jpg", "one/pics/sub/b.jpg", "one/pics/x/sub/c.jpg", "two/pics/d.jpg", "away/e.jpg"]
    top = folder(dict(zip(files, photos, strict=False)) | {"none/a.txt": "", "torn/a.jpg": "words"})
    (top / "one/pics/out").symlink_to(top / "away")
    (top / "short").symlink_to(top / "one/pics/sub")
    monkeypatch.chdir(top / "one")
    monkeypatch.setenv("PWD", str(top / "one"))

    assert found("pics") == sorted([*files[:3], "one/pics/out/e.jpg"])
    runs = Run.objects.count()
    assert found("pics/sub") == found("../short") == [files[1]]
    assert found("pics/out") == ["one/pics/out/e.jpg"]
    assert len(found("./pics")) == 4
    assert (Run.objects.count(), collections()) == (runs, {"pics": "one/pics"})

    (top / files[1]).unlink()
    folder({"one/pics/sub/new.jpg": photos[9], "one/pics/.hidden/f.jpg": photos[10]})
    assert found("pics/sub") == ["one/pics/sub/new.jpg"]
    for arguments, complaint in [
        (["../none"], "No pictures"),
        (["../torn"], "a.jpg: Not a picture"),
        (["../absent"], "not a folder"),
        (["pics/.hidden"], "leaves its pictures out"),
        (["../two", "--sort", "size"], "--sort"),
    ]:
        with pytest.raises(SystemExit, match=complaint):
            run("search", *arguments)
    assert collections() == {"pics": "one/pics"}

    monkeypatch.chdir(top / "two")
    assert "write ./pics" in run("search", "pics")[1]
    assert found("./pics") == found(".") == [files[3]]
    assert collections() == {"pics": "one/pics", "pics 2": "two/pics", "two": "two"}
    assert run("search", "--all")[0].count("d.jpg") == 1

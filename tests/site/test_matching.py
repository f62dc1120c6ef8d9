import pytest

from apps.library.metadata import path_matching
from lookalike.errors import UserError


def match_paths(written, files, root_name):
    return path_matching.match_paths(written, files, path_matching.shift_of(written, files, root_name))


@pytest.mark.parametrize(
    "written", ["x/a.jpg", ".\\X\\A.JPG", "photos/x/a.jpg", "C:\\Users\\me\\photos\\x\\a.jpg"]
)
def test_paths_match_however_they_are_written(written):
    assert match_paths([written], ["x/a.jpg", "y/a.jpg"], "photos") == {written: ["x/a.jpg"]}


def test_paths_may_start_below_the_root():
    assert match_paths(["x/a.jpg"], ["top/x/a.jpg"], "root") == {"x/a.jpg": ["top/x/a.jpg"]}


def test_a_sibling_folders_rows_do_not_match():
    assert match_paths(["x/1.jpg", "y/1.jpg"], ["1.jpg"], "y") == {"x/1.jpg": [], "y/1.jpg": ["1.jpg"]}
    with pytest.raises(UserError, match="equally well"):
        match_paths(["x/1.jpg", "y/1.jpg"], ["1.jpg"], "z")


def test_bare_names_find_every_file_of_that_name():
    found = match_paths(["a.jpg", "b.jpg"], ["x/a.jpg", "y/a.jpg", "y/b.jpg", "y/B.jpg"], "root")
    assert found == {"a.jpg": ["x/a.jpg", "y/a.jpg"], "b.jpg": ["y/b.jpg"]}

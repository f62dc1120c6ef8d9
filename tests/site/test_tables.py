import pytest

from apps.library.matching import match_paths
from apps.library.tables import read_table
from lookalike.errors import UserError

CLEAN = (
    'path,label,caption,split,Inv. no\nKöln/a.jpg,Straße,"Süd, früh",train,007\nb.jpg,horse|grass,,test,\n'
)


def content(data):
    return [(row.path, row.labels, row.caption, row.split, row.fields) for row in read_table(data)]


def test_a_clean_table():
    assert content(CLEAN.encode()) == [
        ("Köln/a.jpg", ("Straße",), "Süd, früh", "train", {"Inv. no": "007"}),
        ("b.jpg", ("horse", "grass"), "", "test", {}),
    ]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", ";").replace("Süd;", "Süd,").encode(),
        CLEAN.replace(",", "\t").replace("Süd\t", "Süd,").encode(),
        CLEAN.replace("path,label,caption,split", " Path , LABELS,Caption,Split").encode(),
        CLEAN.replace("test", "Test").encode(),
        ('Our "best pictures,,,,\n\n' + CLEAN.replace("\n", "\n,,,,\n\n")).encode(),
    ],
)
def test_a_table_as_people_save_it_reads_the_same(data):
    assert content(data) == content(CLEAN.encode())


def test_commas_part_labels_unless_something_else_does():
    assert read_table(b'path,label\na,"dog, cat"')[0].labels == ("dog", "cat")
    assert read_table(b'path,label\na,"Portrait, male; Oil"')[0].labels == ("Portrait, male", "Oil")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "header row"),
        (b"name,label\na.jpg,dog", "header row"),
        (b"path,label,Label\na.jpg,dog,cat", "two columns"),
        (b"path,caption\na.jpg,fine\nb.jpg,one, two", "Line 3 .* more cells"),
        (b'path,caption\na.jpg,"open\nb.jpg,fine', "Line 2 .* quote"),
        (b"PK\x03\x04\x00\x00\x08\x00\x81", "not a text table"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(data, message):
    with pytest.raises(UserError, match=message):
        read_table(data)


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

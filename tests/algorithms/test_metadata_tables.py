import datetime
import io
import json
import re
import zipfile
from contextlib import suppress

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from lookalike.errors import UserError
from lookalike.metadata import Role, Sheet, guess_mapping, read_sheet, rows_of

CLEAN = (
    'path,label,caption,split,Inv. no\nKöln/a.jpg,Straße,"Süd, früh",train,007\nb.jpg,horse|grass,,test,\n'
)
CELLS = [
    ["path", "label", "caption", "split", "Inv. no"],
    ["Köln/a.jpg", "Straße", "Süd, früh", "train", "007"],
    ["b.jpg", "horse|grass", "", "test", ""],
]


def rows(data, name="metadata.csv"):
    sheet = read_sheet(data.encode() if isinstance(data, str) else data, name)
    return rows_of(sheet, guess_mapping(sheet))


def content(data):
    return [(row.path, row.labels, row.caption, row.split, row.fields) for row in rows(data)]


def roles(text):
    return list(guess_mapping(read_sheet(text.encode(), "a.csv")).values())


def column(name, *cells):
    sheet = Sheet(["path", name], [(line, ["a.jpg", cell]) for line, cell in enumerate(cells)])
    return rows_of(sheet, guess_mapping(sheet))


def workbook(**tabs):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy", "in_memory": True}) as book:
        for name, grid in tabs.items():
            tab = book.add_worksheet(name)
            for at, cells in grid.items() if isinstance(grid, dict) else enumerate(grid):
                tab.write_row(at, 0, cells)
    return file.getvalue()


def test_a_clean_table():
    assert content(CLEAN) == [
        ("Köln/a.jpg", ("Straße",), "Süd, früh", "train", {"Inv. no": "007"}),
        ("b.jpg", ("horse", "grass"), "", "test", {}),
    ]
    assert read_sheet(CLEAN.encode(), "a.csv").notes == []


SEMICOLONS = CLEAN.replace(",", ";").replace("Süd;", "Süd,")
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "declared": "sep=;\n" + SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t").replace("Süd\t", "Süd,"),
    "header case": CLEAN.replace("path,label,caption,split", " Path , LABELS,Caption,Split"),
    "split spelling": CLEAN.replace("test", "Testing").replace("train", "TRAIN"),
    "title and gaps": 'Our "best pictures,,,,\n\n' + CLEAN.replace("\n", "\n,,,,\n\n"),
    "title like a header": "Export, file, 2024\n" + CLEAN,
    "title with a picture": "Cover,cover.jpg\n" + CLEAN,
    "title with commas": "Export, file, 2024\n" + SEMICOLONS,
    "text formula": CLEAN.replace("007", '="007"'),
    "excel": workbook(Notes=[["Read me", "first"]] * 9, Pictures=[["Export", "file", 2024], [], *CELLS]),
    "json lines": "\n".join(json.dumps(dict(zip(CELLS[0], cells, strict=True))) for cells in CELLS[1:]),
    "json array": json.dumps([dict(zip(CELLS[0], cells, strict=True)) for cells in CELLS[1:]], indent=1),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_the_same(form):
    assert content(SAVED[form]) == content(CLEAN)


@pytest.mark.parametrize(
    ("encoding", "caption", "named"),
    [
        ("cp1252", "España", "Windows-1252"),
        ("cp1252", "Château d’été", "Windows-1252"),
        ("cp1252", "Ærø", "Windows-1252"),
        ("cp1252", "à la mer", "Windows-1252"),
        ("cp1252", "Straße", "Windows-1252"),
        ("cp932", "富士山の写真です", "CP932"),
        ("cp1250", "Święto żniw w Łomży", "Windows-1250"),
        ("cp1251", "Москва", "Windows-1251"),
        ("cp866", "Москва зимой", "IBM866"),
        ("mac-roman", "Fête à Orléans, été", "MacRoman"),
        ("gbk", "上海外滩夜景", "GB18030"),
    ],
)
def test_an_old_encoding_is_read_and_named(encoding, caption, named):
    sheet = read_sheet(f"path;caption\na.jpg;{caption}\n".encode(encoding), "a.csv")
    assert sheet.records == [(2, ["a.jpg", caption])]
    (note,) = sheet.notes
    assert named in note
    assert f"“{caption.split()[0]}”" in note


def test_a_wrong_guess_gets_a_note_that_shows_the_damage():
    (note,) = read_sheet("path;caption\na.jpg;Lõuna\n".encode("hp-roman8"), "a.csv").notes
    assert re.search("If “L[^õ]una” looks wrong, save it as “CSV UTF-8”", note)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "mac-roman"])
def test_the_first_accent_may_come_late(encoding):
    text = "path,caption\n" + f"a.jpg,{'plain words ' * 100}\n" * 1000 + "b.jpg,Mädchen in Köln\n"
    assert rows(text.encode(encoding))[-1].caption == "Mädchen in Köln"


def test_headers_in_other_words():
    assert roles("Datei;Inventarnummer;Titel;Schlagwörter\na.jpg;1;x;y") == [
        Role.path,
        Role.field,
        Role.caption,
        Role.keywords,
    ]
    assert roles("file,path,class,label,text,caption 1,caption 2,set\na.jpg,b,c,d,e,f,g,Holiday") == (
        ["field", "path", "field", "label", "field", "caption", "caption", "field"]
    )


def test_the_path_is_found_by_its_cells():
    (row,) = rows("Export, file, 2024\nImage,Scan\n17,a.TIF")
    assert (row.line, row.path, row.fields) == (3, "a.TIF", {"Image": "17"})


def test_a_path_that_nothing_points_to_is_left_to_the_admin():
    sheet = read_sheet(b"Inventory\nNr,Maker\n007,Rodin", "a.csv")
    assert guess_mapping(sheet) == {"Nr": Role.field, "Maker": Role.field}
    (row,) = rows_of(sheet, {"Nr": Role.path, "Maker": Role.ignore})
    assert (row.path, row.fields) == ("007.*", {})
    with pytest.raises(UserError, match=r"Both .* path"):
        rows_of(sheet, {"Nr": Role.path, "Maker": Role.path})


def test_a_table_without_a_header_loses_no_row():
    sheet = read_sheet(b"a.jpg\tdog\nb.jpg\tcat", "a.txt")
    assert (sheet.columns, len(sheet.records)) == (["column 1", "column 2"], 2)
    assert "no header" in sheet.notes[0]


def test_columns_of_one_name_are_numbered_and_share_their_role():
    sheet = read_sheet(b"path,label,Label,,\na.jpg,dog,cat,x,", "a.csv")
    assert sheet.columns == ["path", "label", "Label (2)", "column 4"]
    assert rows_of(sheet, guess_mapping(sheet))[0].labels == ("dog", "cat")


def test_labels_are_parted_cell_by_cell():
    cells = {
        "dog, cat": ("dog", "cat"),
        "Portrait, male; Oil": ("Portrait, male", "Oil"),
        "Portrait, male": ("Portrait, male",),
        "['dog', \"cat's, toy\"]": ("dog", "cat's, toy"),
        "['dog' 'cat']": ("dog", "cat"),
        '["K\\u00f6ln"]': ("Köln",),
        "[3, 17]": ("3", "17"),
        "[]": (),
    }
    assert [row.labels for row in column("label", *cells)] == list(cells.values())


def test_quotes_in_text_are_kept():
    table = 'path\tcaption\na.jpg\t"Mona Lisa" by Leonardo\nb.jpg\t"Two\n""lines"""\nc.jpg\t"Open\n'
    assert [(row.line, row.caption) for row in rows(table)] == [
        (2, '"Mona Lisa" by Leonardo'),
        (3, 'Two\n"lines"'),
        (5, '"Open'),
    ]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["2024-02-01T10:00:00+01:00"], "2024-02-01"),
        (["1.2.2024"], "2024-02-01"),
        (["01/02/2024", "13/02/2024"], "2024-02-01"),
        (["01/02/2024", "02/13/2024"], "2024-01-02"),
        (["01/02/2024", "13/02/2024", "02/13/2024"], "None"),
        (["01/02/2024"], "None"),
        (["3. März 1921"], "1921-03-03"),
        (["March 3rd, 1921"], "1921-03-03"),
        (["3 de marzo de 1921"], "1921-03-03"),
        (["1900"], "1900-01-01"),
        (["um 1900"], "None"),
        (["1900-1910"], "None"),
        (["2023-02-30"], "None"),
    ],
)
def test_dates(cells, first):
    row = column("Date", *cells)[0]
    assert (str(row.date), row.fields) == (first, {"Date": cells[0]})


def test_excel_cells_read_as_they_are_shown():
    data = workbook(A={2: ["file", "a", "b", "date"], 4: ["a.jpg", 12, 0.1 + 0.2, datetime.date(2024, 2, 1)]})
    assert read_sheet(data, "a.xlsx").records == [(5, ["a.jpg", "12", "0.3", "2024-02-01"])]


def test_oversized_files_are_refused(monkeypatch):
    with pytest.raises(UserError, match="stray cells"):
        read_sheet(workbook(A={0: CELLS[0], 1_000_000: [None] * 16_000 + ["x"]}), "a.xlsx")
    monkeypatch.setattr("lookalike.metadata.tables.sheet.MAX_BYTES", 10_000)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/sharedStrings.xml", " " * 10_001)
    for data in (archive.getvalue(), b" " * 10_001):
        with pytest.raises(UserError, match="holds more than"):
            read_sheet(data, "a.xlsx")


def test_too_many_cells_are_refused_before_any_is_read():
    header = "path" + ",c" * 999 + "\n"
    rows_and_blanks = 'a.jpg,"two\nlines"\n,,\n' * 20_001
    with pytest.raises(UserError, match="20,001 rows and 1,000 columns"):
        read_sheet(f"{header}{rows_and_blanks}".encode(), "a.csv")
    assert len(read_sheet((header + "a.jpg,x\n" + "\n" * 30_000).encode(), "a.csv").records) == 1


def test_hugging_face_lines():
    line = '{"file_name": "a.png", "text": "A\\u0000 d\\ud800og", "class": ["a, b"], "size": {"cm": 1.50}}'
    (row,) = rows(f"\n{line}", "metadata.jsonl")
    assert (row.line, row.path, row.caption, row.labels) == (2, "a.png", "A dog", ("a, b",))
    assert row.fields == {"size.cm": "1.50"}


def test_coco_gives_one_row_per_image():
    coco = {
        "images": [{"id": 7, "file_name": "a.jpg"}, {"id": 8, "file_name": "b.jpg"}],
        "categories": [{"id": 1, "name": "dog"}, {"id": 2, "name": "tench, Tinca"}],
        "annotations": [{"image_id": 7, "category_id": category} for category in (1, 2, 1)]
        + [{"image_id": 8, "caption": caption} for caption in ("A cat. ", "It sits.")],
    }
    assert content(json.dumps(coco)) == [
        ("a.jpg", ("dog", "tench, Tinca"), "", "", {}),
        ("b.jpg", (), "A cat. It sits.", "", {}),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"path\na.jpg", "header row"),
        (b"name,label\na,dog", "names the pictures"),
        (b"path,label,Path\na.jpg,dog,b.jpg", "two columns"),
        (b"path,caption\na.jpg,fine\nb.jpg,one, two", "Line 3 .* more cells"),
        (b'path,caption\na.jpg,"open\nb.jpg,fine', "Line 2 .* quote"),
        (b'path\tcaption\na.jpg\t"open\nb.jpg\t12"', "Line 2 .* quote"),
        (b"PK\x03\x04\x00\x00\x08\x00\x81", "not a text table"),
        (b'{"path": "a.jpg", "label": "x"}\n{"path": ', "Line 2 .* JSON"),
        (b'{"path": "a.jpg", "label": "x"}\n7', "Record 2"),
        (b'{"a": ' * 5000, "nested"),
        (b'{"images": [], "annotations": [{"image_id": 1, "category_id": 9}]}', "category '9'"),
        (b"<?xml version='1.0'?><svg/>", "not a PASCAL VOC"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_table_is_refused_with_the_cause(data, message):
    with pytest.raises(UserError, match=message):
        rows(data)


PIECES = [*',;\t|\n\r"[]{}:\0é', "path", "label", "date", "a.jpg", "1/2/2024", "sep=", "\\ud800", "\\u0000"]


@given(
    st.sampled_from(list(SAVED.values())),
    st.integers(0, 6000),
    st.integers(0, 20),
    st.binary(max_size=8) | st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(pieces).encode()),
)
def test_a_damaged_file_gives_storable_rows_or_a_user_error(sample, at, removed, inserted):
    data = sample.encode() if isinstance(sample, str) else sample
    at %= len(data)
    with suppress(UserError):
        sheet = read_sheet(data[:at] + inserted + data[at + removed :], "a.csv")
        assert len(set(filter(None, sheet.columns))) == len(sheet.columns)
        assert all(len(cells) == len(sheet.columns) for _, cells in sheet.records)
        for row in rows_of(sheet, guess_mapping(sheet)):
            texts = [row.path, row.caption, row.split, *row.labels, *row.fields, *row.fields.values()]
            assert b"\0" not in "".join(texts + sheet.notes).encode()

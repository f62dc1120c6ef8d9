"""Dates, details and other programs' habits in tables."""

import json

import pytest

from lookalike.location import is_location_name
from lookalike.metadata import guess_mapping, notes_on_dates, read_sheet, rows_of
from lookalike.metadata.tables.detail_columns import LOCATING


def rows(data):
    sheet = read_sheet(data.encode() if isinstance(data, str) else data, "table")
    return rows_of(sheet, guess_mapping(sheet))


def details(*records):
    lines = (json.dumps({"path": "a.jpg"} | record) for record in records)
    return [row.details.stored for row in rows("\n".join(lines))]


@pytest.mark.parametrize(
    ("cells", "read", "note"),
    [
        (
            "43545|44139",
            "2019-03-21 day",
            "spreadsheet's number for a day. It was read as 2019-03-21, and 1 more",
        ),
        ("43545,75", "2019-03-21 day 18:00:00", "spreadsheet's number"),
        ("1950|43545", "1950-01-01 year", "“43545” in line 3"),
        ("1950.0", "1950-01-01 year", ""),
        ("43545|870231", "None day", "neither a year nor"),
        ("4711", "None day", "neither a year nor"),
        ("|".join(map(str, range(20_001, 20_011))), "None day", "as ids do"),
        ("11/4/20|3/21/19", "2020-11-04 day", "has no century"),
        ("4.11.87", "1987-11-04 day", "has no century"),
        ("21-Mar-19", "2019-03-21 day", "has no century"),
        ("Mar-19", "2019-03-01 month", "has no century"),
        ("March 19", "None day", "not one day, month or year"),
        ("11/4/20", "None day", "more than one order. It was not read as a date"),
        ("19-03-21", "None day", "more than one order"),
        ("3/21/2019 4:05 PM", "2019-03-21 day 16:05:00", ""),
        ("2019:03:21 12:05:09.25+01:00", "2019-03-21 day 12:05:09", ""),
        ("2019-03-21 00:00:00", "2019-03-21 day", ""),
        ("1987:06:00 12:00:00", "1987-06-01 month", ""),
        ("00.06.1987", "1987-06-01 month", ""),
        ("19540000", "1954-01-01 year", ""),
        ("Juni 1987", "1987-06-01 month", ""),
        ("0000-00-00|n.d.", "None day", ""),
        ("1900 - 1910", "None day", "“1900 - 1910” in line 2 is not one day"),
    ],
)
def test_dates_are_read_or_get_a_note(cells, read, note):
    table = rows("path\tdate\n" + "".join(f"a.jpg\t{cell}\n" for cell in cells.split("|")))
    assert f"{table[0].date} {table[0].details.precision} {table[0].details.time}".strip() == read
    notes = "".join(notes_on_dates(table))
    assert note in notes
    assert bool(note) == bool(notes)


def test_columns_give_details_and_stay_what_they_were():
    (row,) = rows(
        "Datei;Titel;Fotograf;Personen;Kamera;Bewertung;Ort;Stadt;Land\n"
        "a.jpg;Dom;Dürer, Albrecht;Ann, Bo;X100V;★★★;Domplatte;Köln;Deutschland"
    )
    assert (row.caption, row.fields["Kamera"], row.fields["Stadt"]) == ("Dom", "X100V", "Köln")
    assert row.details.stored == {
        "title": "Dom",
        "people": ["Ann", "Bo"],
        "creators": ["Dürer, Albrecht"],
        "camera": "X100V",
        "rating": 3,
        "spot": "Domplatte",
        "town": "Köln",
        "country": "Deutschland",
    }


def test_namesakes_of_details_are_only_fields():
    car = {
        "make": "Ford",
        "model": "T",
        "people": "2",
        "state": "worn",
        "rating": "5",
        "lat": "0",
        "lon": "0",
    }
    assert details(car, {"rating": "9"}) == [{}, {}]


@pytest.mark.parametrize(
    "cells",
    [
        {"Lat": "-33,5", "Long": "-70,25"},
        {"GPS": "33 deg 30' 0.00\" S, 70 deg 15' 0.00\" W"},
        {"latitude": "−3.35E+01", "longitude": "(70.25)"},
        {"coordinates": "-33.5 -70.25"},
        {"Location": "(-33.5, -70.25)"},
        {
            "EXIF:GPSLatitude": "33.5",
            "GPSLatitudeRef": "S",
            "GPSLongitude": "70.25",
            "GPSLongitudeRef": "West",
        },
    ],
)
def test_positions(cells):
    assert details(cells) == [{"position": [-33.5, -70.25]}]


def test_every_column_that_gives_a_place_is_hidden_from_visitors():
    names = [*" ".join(LOCATING.values()).split(), "XMP-photoshop:State", "Province-State", "緯度", "Città"]
    assert [name for name in names if not is_location_name(name)] == []


def test_a_row_of_totals_does_not_change_how_columns_are_read():
    row = rows("path,date,rating\na.jpg,43545,4\nb.jpg,44139,5\nTotal,87684,9")[0]
    assert (str(row.date), row.details.rating) == ("2019-03-21", 4)


@pytest.mark.parametrize(
    "table",
    [
        "Path,Score,Caption,Machine Labels\na.jpg,0.7,'=A,dog",
        "source_file,exif_tool_version,file_size,description\na.jpg,12.57,3 kB,=A",
    ],
)
def test_a_program_is_known_under_rewritten_headers(table):
    (row,) = rows(table)
    assert (row.path, row.caption, row.labels, row.fields) == ("a.jpg", "=A", (), {})


@pytest.mark.parametrize("telling", ["source_file,iso", "Source File,note", "path,Focal Length"])
@pytest.mark.parametrize("stars", ["3", "３", "3.00E+00"])
def test_a_table_of_photos_has_cameras_and_stars_however_it_is_saved(telling, stars):
    (row,) = rows(f"{telling},make,model,rating\na.jpg,50,NIKON,D500,{stars}")
    assert (row.details.camera, row.details.rating) == ("Nikon D500", 3)


def test_tags_that_someone_chose_from_exiftool():
    (row,) = rows('SourceFile,FileName,XMP:Label,XMP-dc:Subject,ISO\n./x/a.jpg,a.jpg,Red,"dog, cat",200')
    assert (row.path, row.labels, row.keywords) == ("./x/a.jpg", (), ("dog", "cat"))
    assert (row.details.colour_label, row.fields["ISO"]) == ("Red", "200")


def test_exiftool_may_list_more_columns_than_a_table_has_and_mix_encodings():
    header = "SourceFile,Artist,ExifToolVersion,Title,my note" + "".join(f",Tag{at}" for at in range(1500))
    line = b"a.jpg,J\xfcrgen M\xfcller,12.57," + "Łódź,kept".encode() + b",7" * 1500
    (row,) = rows(f"{header}\n".encode() + line)
    assert (row.caption, row.fields) == ("Łódź", {"Creator": "Jürgen Müller", "my note": "kept"})

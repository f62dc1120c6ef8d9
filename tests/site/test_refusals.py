"""What is past a limit is refused before it is parsed."""

import gzip
import io
import json
import tarfile
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.library.ingest import archives
from apps.library.ingest.tar_headers import declared_sizes
from lookalike.errors import UserError
from lookalike.metadata import read_sheet
from lookalike.metadata.tables import json_outline

ROWS = 200_000
RECORD = '{"file_name": "a.jpg", "id": "one"}'
RECORDS = ", ".join([RECORD] * ROWS)
TABLES = {
    "array.json": (f"[{RECORDS}]", "rows and 2 columns"),
    "nested.jsonl": ('{"path": {"a": "b.jpg", "c": "d"}}\n' * ROWS, "200,000 rows and 2 columns"),
    "coco.json": (f'{{"images": [{RECORDS}], "annotations": []}}', "200,000 rows and 3 columns"),
    "keyed.json": (json.dumps({f"{n}.jpg": {"label": "dog"} for n in range(ROWS)}), "200,000 columns"),
    "wide.csv": ("path,label\na.jpg,dog\nb.jpg" + ",cell" * ROWS * 8, "Line 3 .* more than 1,000 columns"),
}


@pytest.mark.parametrize("name", TABLES)
def test_too_large_a_table_is_refused_in_little_memory(monkeypatch, name):
    monkeypatch.setattr("lookalike.metadata.tables.sheet.MAX_CELLS", ROWS + 1)
    data, complaint = TABLES[name][0].encode(), TABLES[name][1]
    read_sheet(b"path,label\na.jpg,dog", "which loads the readers.csv")
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=complaint):
            read_sheet(data, name)
        assert tracemalloc.get_traced_memory()[1] < 4 * len(data)
    finally:
        tracemalloc.stop()


def test_a_spreadsheets_repeats_are_counted_and_its_empty_ones_are_not():
    def ods(rows):
        value = 'office:value-type="float" office:value="1"'
        cell = f'<table:table-cell {value} table:number-columns-repeated="900"/>'
        empty = '<table:table-cell table:number-columns-repeated="16000"/>'
        content = (
            '<office:document-content><table:table table:name="a">'
            f'<table:table-row table:number-rows-repeated="{rows}">{cell}{empty}</table:table-row>'
            f'<table:table-row table:number-rows-repeated="1000000">{empty}</table:table-row>'
            "</table:table></office:document-content>"
        )
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr("content.xml", content)
        return data.getvalue()

    assert len(read_sheet(ods(2), "a.ods").columns) == 900
    with pytest.raises(UserError, match="at least 900,000 rows and 900 columns"):
        read_sheet(ods(900_000), "a.ods")


TEXTS = st.text('"\\{}[]:,é', max_size=5)
VALUES = st.recursive(TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=5)


@given(records=st.lists(st.dictionaries(TEXTS, VALUES, max_size=4), min_size=1), chunk=st.integers(1, 30))
def test_the_outline_agrees_with_the_parser(records, chunk):
    text, keys = json.dumps([records, {"after": {}}], ensure_ascii=False), []
    json.loads(json.dumps(records[0]), object_pairs_hook=keys.extend)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_outline, "_CHUNK", chunk)
        assert json_outline.count_objects(text, 2) == len(records)
        assert json_outline.count_keys(text, 2) == (len(records[0]), len(keys))


def tar_of(sizes, kind=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w", format=kind) as tar:
        for number, size in enumerate(sizes):
            (entry := tarfile.TarInfo(f"{'long name ' * 20}{number}.jpg")).size = size
            tar.addfile(entry, io.BytesIO(bytes(size)))
    return data.getvalue()


@pytest.mark.parametrize("kind", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_a_tars_extension_headers_are_not_entries(kind):
    sizes = [0, 1, 512, 513, 200_000, *range(100)]
    assert list(declared_sizes(io.BytesIO(tar_of(sizes, kind)))) == sizes


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_tar_is_refused_without_parsing_its_entries(monkeypatch, tmp_path, pack):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 99)
    monkeypatch.setattr(archives, "_tar_members", None)
    (archive := tmp_path / "pictures.tar").write_bytes(pack(tar_of([1] * 100)))
    with pytest.raises(UserError, match="more than 99 files"):
        archives.unpack(archive, tmp_path / "out", lambda *_: None)


def test_what_follows_a_compressed_tar_is_not_damage(tmp_path):
    (archive := tmp_path / "pictures.tgz").write_bytes(gzip.compress(tar_of([1])) + b"padding")
    assert archives.unpack(archive, tmp_path / "out", lambda *_: None) == []
    assert [file.read_bytes() for file in (tmp_path / "out").iterdir()] == [b"\0"]

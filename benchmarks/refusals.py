"""How long it takes, and how much memory, to refuse a table or an archive that is past a limit.

    python -m benchmarks.refusals [NAME ...]

Each file is refused in a process of its own. Its peak memory includes Python, Django and the table's bytes.
"""

import argparse
import bz2
import gzip
import os
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

REFUSE = """
import resource, sys, time
from pathlib import Path
from retrieval_site.console import set_up
set_up()
from apps.library.ingest import archives
from lookalike import errors, metadata
file, start = Path(sys.argv[1]), time.process_time()
try:
    if {".tar", ".zip"} & {*file.suffixes}:
        archives.unpack(file, file.with_name("unpacked"), lambda done, total: None)
    else:
        metadata.read_sheet(file.read_bytes(), file.name)
except errors.UserError as error:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)
    print(f"{time.process_time() - start:.1f} | {peak:,.0f} | {str(error)[:60]}")
"""
RECORD = b'{"path": "a.jpg", "a": 1, "b": 2, "c": 3, "d": "four"}'
CELL = b'<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="900"/>'
ODS = (
    b'<office:document-content><office:body><office:spreadsheet><table:table table:name="a">'
    b'<table:table-row table:number-rows-repeated="50000">%s</table:table-row>'
    b"</table:table></office:spreadsheet></office:body></office:document-content>"
)


def write(file: Path, start: bytes, piece: bytes, thousands: int, end: bytes = b"") -> None:
    with file.open("wb") as stream:
        stream.writelines(chain([start], repeat(piece * 1000, thousands), [end]))


def write_zip(file: Path, parts: dict[str, Iterable[bytes]]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in parts.items():
            with archive.open(name, "w") as part:
                part.writelines(pieces)


def write_tar(file: Path, size: int, at_once: int, times: int) -> None:
    """`at_once` entries of `size` zeros, `times` over. Compressed streams may simply follow one another."""
    (entry := tarfile.TarInfo("a.bmp")).size = size
    pack = {".gz": gzip.compress, ".bz2": bz2.compress, ".tar": bytes}[file.suffix]
    with file.open("wb") as stream:
        stream.writelines(repeat(pack((entry.tobuf() + bytes(size)) * at_once), times))


def write_zip_entries(file: Path, thousands: int) -> None:
    """One empty file, whose entry in the directory is repeated."""
    write_zip(file, {"a.jpg": []})
    whole = file.read_bytes()
    start, end = whole.index(b"PK\x01\x02"), whole.index(b"PK\x05\x06")
    length = ((end - start) * 1000 * thousands).to_bytes(4, "little")
    write(
        file, whole[:start], whole[start:end], thousands, whole[end : end + 12] + length + whole[end + 16 :]
    )


def _wide_rows() -> Iterable[bytes]:
    return (b'<row><c r="A%d"><v>1</v></c><c r="AZ%d"><v>1</v></c></row>' % (n, n) for n in range(1, 10**6))


CASES: dict[str, Callable[[Path], None]] = {
    "array.json": lambda file: write(file, b"[", RECORD + b", ", 4020, RECORD + b"]"),
    "wrapped.json": lambda file: write(file, b'{"rows": [', RECORD + b", ", 4020, RECORD + b"]}"),
    "coco.json": lambda file: write(
        file, b'{"annotations": [], "images": [', b'{"id": 1, "file_name": "a.jpg"}, ', 6700, b"{}]}"
    ),
    "lines.jsonl": lambda file: write(file, b"", RECORD + b"\n", 4020),
    "long.csv": lambda file: write(file, b"path,a,b,c,d\r\n", b'a.jpg,1,2,3,"a caption, of words"\r\n', 6000),
    "wide.csv": lambda file: write(file, b"path,a\na.jpg,b\nb.jpg", b",cell", 40_000),
    "long.xlsx": lambda file: write_zip(file, {"xl/worksheets/sheet1.xml": _wide_rows()}),
    "repeats.ods": lambda file: write_zip(
        file,
        {
            "mimetype": [b"application/vnd.oasis.opendocument.spreadsheet"],
            "META-INF/manifest.xml": [b"<manifest:manifest/>"],
            "content.xml": [ODS % CELL],
        },
    ),
    "entries.zip": lambda file: write_zip_entries(file, 2010),
    "entries.tar": lambda file: write_tar(file, 0, 10_000, 201),
    "entries.tar.gz": lambda file: write_tar(file, 0, 10_000, 201),
    "entries.tar.bz2": lambda file: write_tar(file, 0, 10_000, 201),
    "swelling.tar.gz": lambda file: write_tar(file, 2**20, 10, 1000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    print("| File | MB | Seconds of a core | Peak MB | Answer |\n|---|---|---|---|---|")
    for name in parser.parse_args().names or CASES:
        with TemporaryDirectory() as folder:
            CASES[name](file := Path(folder, name))
            environment = {**os.environ, "LOOKALIKE_DATA": folder}
            figures = subprocess.check_output(
                [sys.executable, "-c", REFUSE, file], env=environment, text=True
            )
            print(f"| {name} | {file.stat().st_size / 10**6:,.0f} | {figures.strip()} |", flush=True)


if __name__ == "__main__":
    main()

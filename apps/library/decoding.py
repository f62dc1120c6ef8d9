"""Reading people's files outside a job, where a decoder's crash would end the server or the command."""

from io import BytesIO
from pathlib import Path

from apps.isolation import CrashError, Isolated
from lookalike import imaging, metadata
from lookalike.errors import UserError

CRASHED = "Reading it crashes the decoder."

_decode = Isolated(imaging.decode)
_read_sheet = Isolated(metadata.read_sheet)


def decode_safely(source: Path | BytesIO) -> imaging.Picture:
    try:
        return _decode(source)
    except CrashError as error:
        raise imaging.UnreadableImageError(CRASHED) from error


def read_sheet_safely(data: bytes, name: str) -> metadata.Sheet:
    if not metadata.is_workbook(data):  # text tables meet no native code
        return metadata.read_sheet(data, name)
    try:
        return _read_sheet(data, name)
    except CrashError as error:
        raise UserError("Reading the workbook crashes the decoder. Save it as “CSV UTF-8”.") from error

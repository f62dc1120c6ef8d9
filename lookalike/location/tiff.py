"""TIFF and BigTIFF, with all their pages. GeoTIFF's tags, layers and sub-images stay behind."""

from itertools import accumulate

from PIL.ExifTags import Base

from lookalike.location.exif import BYTE, UNDEFINED, Directory, Tiff, Value, tags
from lookalike.location.iptc import clean_iptc, iptc_among
from lookalike.location.jpeg import jpeg_pieces
from lookalike.location.pieces import MOST_PIECES, Cursor, Piece, length, require
from lookalike.location.xmp import clean_xmp

_CODING = tags(
    "NewSubfileType ImageWidth ImageLength BitsPerSample Compression PhotometricInterpretation FillOrder "
    "SamplesPerPixel RowsPerStrip MinSampleValue MaxSampleValue PlanarConfiguration T4Options T6Options "
    "PageNumber TransferFunction Predictor ColorMap TileWidth TileLength InkSet ExtraSamples SampleFormat "
    "SMinSampleValue SMaxSampleValue YCbCrSubSampling ReferenceBlackWhite InterColorProfile"
)
_STRIPS, _TILES = (Base.StripOffsets, Base.StripByteCounts), (Base.TileOffsets, Base.TileByteCounts)
_READ = {*_CODING, *_STRIPS, *_TILES, *tags("XMLPacket IPTCNAA ImageResources JPEGTables")}
_JPEG = 7
# None, the faxes, LZW, Deflate twice, PackBits, LZMA and Zstandard: none has room for metadata.
_PLAIN = {1, 2, 3, 4, 5, 8, 32946, 32773, 34925, 50000}


def tiff_pieces(file: Cursor) -> list[Piece]:
    tiff = Tiff(file)
    pieces: list[Piece] = [tiff.header()]
    source, position = tiff.first, len(tiff.header())
    while source:
        entries, following = tiff.entries(source)
        values = {tag: Value(kind, place.rest()) for tag, (kind, place) in entries.items() if tag in _READ}
        directory = tiff.harmless(source) | _described(values)
        offsets, counts = _TILES if Base.TileOffsets in values else _STRIPS
        parts = _coded_parts(tiff, values, offsets, counts)
        sizes = [length(part) for part in parts]
        directory[offsets] = directory[counts] = tiff.offsets(sizes)
        first = position + len(tiff.written(directory, position))
        *starts, end = accumulate(sizes, initial=first)
        directory[offsets] = tiff.offsets(starts)
        pieces.append(tiff.written(directory, position, following and end + end % 2))
        pieces += [*(piece for part in parts for piece in part), bytes(end % 2)]
        source, position = following, end + end % 2
        # Pages that form a loop, or share their pixels, would make a file without end.
        require(position <= 2 * len(file.span) + 2**16 and len(pieces) <= MOST_PIECES)
    return pieces


def _described(values: dict[int, Value]) -> Directory:
    def data(tag: int) -> bytes:
        return values[tag].data if tag in values else b""

    iptc = clean_iptc(data(Base.IPTCNAA) or iptc_among(data(Base.ImageResources)))
    tables = data(Base.JPEGTables)
    parts = jpeg_pieces(Cursor.over(tables)) if tables else []
    cleaned = {
        Base.XMLPacket: Value(BYTE, clean_xmp(data(Base.XMLPacket))),
        Base.IPTCNAA: Value(UNDEFINED, iptc),
        Base.JPEGTables: Value(
            UNDEFINED, b"".join(tables[at.start : at.stop] if isinstance(at, range) else at for at in parts)
        ),
    }
    coding = {tag: value for tag, value in values.items() if tag in _CODING}
    return {**coding, **{tag: value for tag, value in cleaned.items() if value.data}}


def _coded_parts(tiff: Tiff, values: dict[int, Value], offsets: int, counts: int) -> list[list[Piece]]:
    """A page's strips or tiles. Those in JPEG can carry metadata of their own."""
    require(offsets in values and counts in values)
    compression = tiff.integers(values[Base.Compression])[0] if Base.Compression in values else 1
    require(compression == _JPEG or compression in _PLAIN)
    starts, sizes = tiff.integers(values[offsets]), tiff.integers(values[counts])
    require(len(starts) == len(sizes) <= MOST_PIECES and sum(sizes) <= len(tiff.file.span))
    parts = (tiff.file.at(start).part(size) for start, size in zip(starts, sizes, strict=True))
    return [jpeg_pieces(part) if compression == _JPEG else [part.span] for part in parts]

"""Pictures in every format, with location wherever the format has room for it."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, PngImagePlugin, TiffImagePlugin
from PIL.ExifTags import GPS, IFD, Base

pillow_heif.register_heif_opener()

PLACE = b"Hideaway"
SECONDS = 31_337  # thousandths, in the latitude
TRACES = [PLACE, PLACE.hex().encode(), SECONDS.to_bytes(4, "big"), SECONDS.to_bytes(4, "little")]
CREATOR, COPYRIGHT = "Ann Artist", "(c) Ann"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
 xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:new="http://example.org/" ps:City="Hideaway">
<exif:GPSAreaInformation>Hideaway</exif:GPSAreaInformation><new:Spot>Hideaway</new:Spot>
<dc:creator><rdf:Seq><rdf:li new:at="Hideaway">Xavier &amp; Co</rdf:li></rdf:Seq></dc:creator>
<dc:subject><rdf:Bag><rdf:li>boat</rdf:li><rdf:li>geo:locality=Hideaway</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
IPTC = b"\x1c\x02\x50\x00\x04Iris\x1c\x02\x5a\x00\x08Hideaway\x1c\x02\x5c\x00\x08Hideaway"
RESOURCES = b"8BIM\x04\x04\0\0" + len(IPTC).to_bytes(4) + IPTC + b"\0" + b"8BIM\x04\x22\0\0\0\0\0\x08" + PLACE
FILM = b"\0\0\0\x10ftypmp42\0\0\0\0\0\0\0\x10\xa9xyz" + PLACE


def exif():
    tags = Image.Exif()
    tags.update({Base.Orientation: 6, Base.Artist: CREATOR, Base.Copyright: COPYRIGHT})
    tags[IFD.Exif] = {Base.MakerNote: b"maker " + PLACE, Base.DateTimeOriginal: "2020:01:02 03:04:05"}
    tags[IFD.GPSInfo] = {
        GPS.GPSLatitude: (48.0, 51.0, TiffImagePlugin.IFDRational(SECONDS, 1000)),
        GPS.GPSAreaInformation: PLACE,
    }
    return tags


def drawn(seed=0):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 255, (6, 8, 3), np.uint8)).resize((96, 64))


def saved(kind, picture=None, **options):
    (picture or drawn()).save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def two_frames():
    return {"save_all": True, "append_images": [drawn(1)]}


def segment(marker, body):
    return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body


def chunk(kind, body):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def located_pictures():
    """Files by name. Those whose name begins with "odd" are readable, but not laid out as they should be."""
    block = exif().tobytes()
    usual = {"exif": block, "xmp": XMP, "icc_profile": PROFILE}
    jpeg = saved("JPEG", comment=PLACE, progressive=True, **usual)
    extension = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + struct.pack(">II", len(XMP), 0) + XMP
    extras = segment(0xE1, extension) + segment(0xED, b"Photoshop 3.0\0" + RESOURCES)
    extras += segment(0xE0, b"JFXX\0\x10" + jpeg) + segment(0xE5, PLACE)
    last_scan = jpeg.rindex(b"\xff\xda")

    texts, raw = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    texts.add_itxt("XML:com.adobe.xmp", XMP, zip=True)
    texts.add_text("exif:GPSAreaInformation", PLACE.decode())
    for name, data in (("exif", block), ("xmp", XMP), ("iptc", RESOURCES)):
        raw.add_text(f"Raw profile type {name}", f"\n{name}\n{len(data):8}\n{data.hex()}\n", zip=True)
    png = saved("PNG", pnginfo=texts, **usual, **two_frames())

    tags = dict(exif())
    tags.update({Base.XMLPacket: XMP, Base.IPTCNAA: IPTC, 34737: PLACE.decode()})  # the last is GeoTIFF's
    flat = {tag: value for tag, value in tags.items() if tag not in (IFD.Exif, IFD.GPSInfo)}
    webp = saved("WEBP", **usual, **two_frames())
    gif = saved("GIF", comment=PLACE, loop=0, **two_frames())
    gif_xmp = b"!\xff\x0bXMP DataXMP" + XMP + bytes([1, *range(255, -1, -1), 0])
    return {
        "motion.jpg": jpeg[:2] + extras + jpeg[2:last_scan] + segment(0xFE, PLACE) + jpeg[last_scan:] + FILM,
        "pair.mpo": saved("MPO", **usual, **two_frames()),
        "texts.png": png[:-12] + chunk(b"loCa", PLACE) + png[-12:] + PLACE,
        "raw.png": saved("PNG", pnginfo=raw, icc_profile=PROFILE),
        "still.webp": saved("WEBP", **usual) + PLACE,
        "film.webp": b"RIFF" + (len(webp) + 8).to_bytes(4, "little") + webp[8:] + b"LOCA\x08\0\0\0" + PLACE,
        "plain.tif": saved("TIFF", tiffinfo=tags, icc_profile=PROFILE) + PLACE,
        "big.tif": saved("TIFF", tiffinfo=tags, icc_profile=PROFILE, big_tiff=True),
        "pages.tif": saved(
            "TIFF", tiffinfo=flat, icc_profile=PROFILE, compression="tiff_lzw", **two_frames()
        ),
        "jpeg.tif": saved("TIFF", tiffinfo=flat, icc_profile=PROFILE, compression="jpeg"),
        "phone.heic": saved("HEIF", **usual, **two_frames()) + (len(FILM) + 8).to_bytes(4) + b"mpvd" + FILM,
        "alpha.avif": saved("AVIF", drawn().convert("RGBA").rotate(9), speed=10, **usual),
        "loop.gif": gif[:-1] + gif_xmp + b";" + PLACE,
        "trailer.bmp": saved("BMP") + PLACE,
        "odd.jpg": jpeg[:last_scan] + segment(0xFE, b"") + PLACE + jpeg[last_scan:],
        "odd-film.avif": saved("AVIF", speed=10, **usual) + b"\0\0\0\x10moov" + PLACE,
    }


def traces_in(data):
    """What is left of the location, in the bytes or in a PNG's compressed texts."""
    if data.startswith(b"\x89PNG"):
        data += "".join(Image.open(io.BytesIO(data)).text.values()).replace("\n", "").encode()
    return [trace for trace in TRACES if trace in data]

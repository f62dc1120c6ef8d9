"""Writing invented metadata into real JPEGs and their sidecars, without encoding the pixels again."""

from pathlib import Path
from xml.sax.saxutils import escape

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from benchmarks.planted_shoots import TOWNS, Photo, Shoot, photos
from benchmarks.planted_subjects import files_by_subject

NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
}
Properties = dict[str, str | tuple[str, ...]]


def xmp_packet(properties: Properties) -> bytes:
    def element(name: str, value: str | tuple[str, ...]) -> str:
        if isinstance(value, tuple):
            inner = f"<rdf:Bag>{''.join(f'<rdf:li>{escape(each)}</rdf:li>' for each in value)}</rdf:Bag>"
        elif name == "dc:title":
            inner = f'<rdf:Alt><rdf:li xml:lang="x-default">{escape(value)}</rdf:li></rdf:Alt>'
        else:
            inner = escape(value)
        return f"<{name}>{inner}</{name}>"

    declared = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in NAMESPACES.items())
    body = "".join(element(name, value) for name, value in properties.items() if value)
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared}>{body}</rdf:Description>'
        '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def coordinates(town: str) -> list[tuple[int, float, str]]:
    """The latitude and the longitude, each as degrees, minutes and hemisphere."""
    return [
        (int(abs(angle)), round(abs(angle) % 1 * 60, 3), sides[angle < 0])
        for angle, sides in zip(TOWNS[town][2:], ("NS", "EW"), strict=True)
    ]


def exif_block(shoot: Shoot, minute: int) -> bytes:
    exif = Image.Exif()
    exif[Base.Make], exif[Base.Model] = shoot.camera
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{shoot.day:%Y:%m:%d} 11:{minute:02}:00"
    if shoot.town and not shoot.written:
        (*latitude, north), (*longitude, east) = coordinates(shoot.town)
        exif[IFD.GPSInfo] = {
            GPS.GPSVersionID: bytes((2, 3, 0, 0)),
            GPS.GPSLatitudeRef: north,
            GPS.GPSLatitude: (*latitude, 0),
            GPS.GPSLongitudeRef: east,
            GPS.GPSLongitude: (*longitude, 0),
        }
    return exif.tobytes()


def camera_properties(shoot: Shoot) -> Properties:
    """What `exif_block` says, for a sidecar."""
    latitude, longitude = (f"{whole},{minutes}{side}" for whole, minutes, side in coordinates(shoot.town))
    return {
        "tiff:Make": shoot.camera[0],
        "tiff:Model": shoot.camera[1],
        "exif:DateTimeOriginal": f"{shoot.day}T11:00:00",
        "exif:GPSLatitude": latitude,
        "exif:GPSLongitude": longitude,
    }


def editor_properties(photo: Photo) -> Properties:
    shoot = photo.shoot
    properties: Properties = {
        "xmp:Rating": str(photo.stars or ""),
        "dc:title": photo.frames.title,
        "dc:subject": photo.frames.keywords,
        "Iptc4xmpExt:PersonInImage": photo.frames.people,
    }
    if shoot.written:
        properties["Iptc4xmpCore:Location"], properties["photoshop:City"] = shoot.spot, shoot.town
        properties["photoshop:State"], properties["photoshop:Country"] = TOWNS[shoot.town][:2]
    return properties


def with_segments(jpeg: bytes, payloads: list[bytes]) -> bytes:
    """The APP1 segments go after the JFIF header, if there is one."""
    start = 4 + int.from_bytes(jpeg[4:6]) if jpeg[2:4] == b"\xff\xe0" else 2
    segments = b"".join(b"\xff\xe1" + (len(each) + 2).to_bytes(2) + each for each in payloads)
    return jpeg[:start] + segments + jpeg[start:]


def put(file: Path, data: bytes) -> None:
    """A file that is already right keeps its time, so that a second run does not index it again."""
    if not (file.exists() and file.read_bytes() == data):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def plant_library(datasets: Path, folder: Path) -> list[Photo]:
    sources, planted = files_by_subject(datasets), photos()
    for number, photo in enumerate(planted):
        file, payloads = folder / photo.path, [exif_block(photo.shoot, number % 60)]
        if any((properties := editor_properties(photo)).values()):
            if photo.shoot.sidecar:
                put(file.with_suffix(".xmp"), xmp_packet(properties))
            else:
                payloads.append(NAMESPACES["xmp"].encode() + b"\0" + xmp_packet(properties))
        put(file, with_segments(sources[photo.frames.subject].pop().read_bytes(), payloads))
    return planted

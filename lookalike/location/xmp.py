"""An XMP packet with only the harmless properties of others."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

from lookalike.location.fields import is_geotag
from lookalike.markup import parse_xml

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_KEPT = {
    ("dc", "http://purl.org/dc/elements/1.1/"): "creator rights title description subject",
    ("xmp", "http://ns.adobe.com/xap/1.0/"): "CreateDate Rating",
    ("xmpRights", "http://ns.adobe.com/xap/1.0/rights/"): "Marked Owner UsageTerms WebStatement",
    ("photoshop", "http://ns.adobe.com/photoshop/1.0/"): "AuthorsPosition Credit Source Headline DateCreated",
    ("tiff", "http://ns.adobe.com/tiff/1.0/"): "Orientation Artist Copyright",
    ("cc", "http://creativecommons.org/ns#"): "license attributionName attributionURL",
    ("HDRGainMap", "http://ns.apple.com/HDRGainMap/1.0/"): "HDRGainMapVersion HDRGainMapHeadroom",
    ("GPano", "http://ns.google.com/photos/1.0/panorama/"): "ProjectionType UsePanoramaViewer "
    "FullPanoWidthPixels FullPanoHeightPixels CroppedAreaImageWidthPixels CroppedAreaImageHeightPixels "
    "CroppedAreaLeftPixels CroppedAreaTopPixels",
}
_NAMES = {
    f"{{{space}}}{name}": (prefix, space, name)
    for (prefix, space), names in _KEPT.items()
    for name in names.split()
}
_LISTS = {f"{{{_RDF}}}{kind}": f"rdf:{kind}" for kind in ("Alt", "Bag", "Seq")}
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def clean_xmp(*packets: bytes) -> bytes:
    """Empty if nothing is left."""
    values = {_NAMES[name]: value for packet in packets for name, value in _properties(packet) if value}
    if not values:
        return b""
    spaces = "".join(sorted({f' xmlns:{prefix}="{space}"' for prefix, space, _ in values}))
    body = "".join(
        f"<{prefix}:{name}>{value}</{prefix}:{name}>" for (prefix, _, name), value in values.items()
    )
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'<rdf:RDF xmlns:rdf="{_RDF}"><rdf:Description rdf:about=""{spaces}>{body}</rdf:Description>'
        '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def _properties(packet: bytes) -> Iterator[tuple[str, str]]:
    """Values are written anew from their text, so that nothing nested in one comes along."""
    root = parse_xml(packet.rstrip(b"\0"))
    for description in () if root is None else next(root.iter(f"{{{_RDF}}}RDF"), ()):
        yield from ((name, escape(text)) for name, text in description.attrib.items() if name in _NAMES)
        yield from ((element.tag, _value(element)) for element in description if element.tag in _NAMES)


def _value(element: Element) -> str:
    if not len(element) or (kind := _LISTS.get(element[0].tag)) is None:
        return escape((element.text or "").strip() or element.get(f"{{{_RDF}}}resource", ""))
    items = ""
    for item in element[0]:
        language = f" xml:lang={quoteattr(item.attrib[_LANGUAGE])}" if _LANGUAGE in item.attrib else ""
        if item.text and not is_geotag(item.text):
            items += f"<rdf:li{language}>{escape(item.text)}</rdf:li>"
    return items and f"<{kind}>{items}</{kind}>"

"""XMP, inside a picture or in a file beside it."""

from lookalike.metadata.markup import parse_xml
from lookalike.metadata.properties import Embedded, Properties, best_of

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_CAPTIONS = (f"{_DC}description", f"{_PHOTOSHOP}Headline", f"{_DC}title")
_DATES = (f"{_PHOTOSHOP}DateCreated", "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal")
_FILE_DATE = "{http://ns.adobe.com/xap/1.0/}CreateDate"


def read_xmp(data: bytes) -> Embedded:
    """Empty where `data` is not XMP."""
    return best_of(xmp_properties(data))


def xmp_properties(data: bytes) -> Properties:
    values: dict[str, list[str]] = {}
    # Writers pad the packet with NULs.
    root = parse_xml(data.rstrip(b"\0")) if data else None
    # Deeper descriptions are about other things, such as the files that this one was made from.
    rdf = next(root.iter(f"{_RDF}RDF"), None) if root is not None else None
    for description in () if rdf is None else rdf:
        values |= {name: [value] for name, value in description.attrib.items()}
        for element in description:
            items = sorted(element.iter(f"{_RDF}li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
            values[element.tag] = [item.text or "" for item in items or [element]]

    def texts(*names: str) -> list[str]:
        return [text for name in names for text in values.get(name, ())]

    return Properties(texts(*_CAPTIONS), texts(f"{_DC}subject"), texts(*_DATES), texts(_FILE_DATE))

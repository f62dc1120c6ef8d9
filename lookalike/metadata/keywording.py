"""Adding keywords to an XMP sidecar, and leaving all else in it as it is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from unicodedata import normalize

from lookalike.errors import UserError
from lookalike.markup import parse_xml

GUESS = "Lookalike guess: "  # how a keyword begins that no person gave

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC, _XMP = "http://purl.org/dc/elements/1.1/", "http://ns.adobe.com/xap/1.0/"
_SUBJECT = f"{{{_DC}}}subject"
# Where a sidecar has its editor's keyword tree, that editor reads no other list. Each has its separator.
_TREES = {
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
}
_BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Lookalike">
 <rdf:RDF xmlns:rdf="{_RDF[1:-1]}">
  <rdf:Description rdf:about="" xmlns:dc="{_DC}" xmlns:xmp="{_XMP}"/>
 </rdf:RDF>
</x:xmpmeta>""".encode()
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def with_keywords(
    sidecar: bytes, keywords: Sequence[str], own: Sequence[str], basics: Mapping[str, object]
) -> bytes:
    """`sidecar` is empty if there is none. Its properties hide the picture's, so the picture's come along:

    its `own` keywords, unless the sidecar has a list, and in a new one its `basics`, such as "Rating".
    """
    from lxml import etree  # which, unlike ElementTree, keeps prefixes, comments and the packet's wrapper

    packet = sidecar if sidecar.startswith((b"\xff\xfe", b"\xfe\xff")) else sidecar.rstrip(b"\0").strip()
    if packet and parse_xml(packet) is None:
        raise UserError("It is damaged or too large")
    try:
        root = etree.fromstring(packet or _BLANK, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise UserError("It is damaged or too large") from error
    if (rdf := next(root.iter(f"{_RDF}RDF"), None)) is None:
        raise UserError("It is not XMP")
    if rdf.find("*") is None:
        etree.SubElement(rdf, f"{_RDF}Description", {f"{_RDF}about": ""})
    if not packet:
        rdf[0].attrib.update({f"{{{_XMP}}}{name}": _NOT_XML.sub("", str(basics[name])) for name in basics})

    if (subjects := _list_of(rdf, _SUBJECT)) is None:
        subjects = _new_list(rdf.find("*"), _SUBJECT)
        _extend(subjects, own)
    _extend(subjects, keywords)
    for name, separator in _TREES.items():
        if (tree := _list_of(rdf, name)) is not None:
            _extend(tree, (keyword for keyword in keywords if separator not in keyword), separator)
    return etree.tostring(root.getroottree(), encoding="utf-8") + b"\n"


def _list_of(rdf: Any, name: str) -> Any:
    """The element that holds a property's items, or None. A plain value becomes a list of one."""
    for description in rdf.iterfind("*"):
        if (element := description.find(name)) is not None:
            if (items := element.find("*")) is not None:
                return items
            description.remove(element)
        elif name not in description.attrib:
            continue
        value = description.attrib.pop(name) if element is None else element.text
        _extend(items := _new_list(description, name), [value or ""])
        return items
    return None


def _new_list(description: Any, name: str) -> Any:
    description.append(element := description.makeelement(name, nsmap={"dc": _DC}))
    element.append(items := element.makeelement(f"{_RDF}Bag"))
    return items


def _extend(items: Any, keywords: Iterable[str], separator: str = "\0") -> None:
    """With those that it lacks, in any spelling and at any level of a tree."""
    present = {_key(step) for item in items for step in (item.text or "").split(separator)}
    for keyword in (_NOT_XML.sub("", keyword).strip() for keyword in keywords):
        if keyword and _key(keyword) not in present:
            present.add(_key(keyword))
            items.append(item := items.makeelement(f"{_RDF}li"))
            item.text = keyword


def _key(keyword: str) -> str:
    return normalize("NFC", keyword.strip().casefold())

"""XML from strangers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_XML_BYTES = 10_000_000


def parse_xml(data: bytes) -> "Element | None":
    """The root, or None for XML that is damaged, oversized or declares entities."""
    from defusedxml.ElementTree import ParseError, fromstring

    try:
        return fromstring(data.lstrip()) if len(data) <= MAX_XML_BYTES else None
    except (ParseError, ValueError, LookupError):
        return None

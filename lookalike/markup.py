"""XML from strangers."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_XML_BYTES = 10_000_000
# A default attribute or a namespace's name is repeated for every element, as an entity is.
_MULTIPLIED = re.compile(rb"""<!ATTLIST|xmlns[^\s=]{0,100}+(?:[^\s=]|\s*+=\s*+(?:"[^"]{300}|'[^']{300}))""")


def parse_xml(data: bytes) -> "Element | None":
    """The root, or None for XML that is damaged, oversized or would grow in memory."""
    from defusedxml.ElementTree import ParseError, fromstring

    if len(data) > MAX_XML_BYTES or _MULTIPLIED.search(data.replace(b"\0", b"")):
        return None
    try:
        return fromstring(data.lstrip())
    except (ParseError, ValueError, LookupError):
        return None

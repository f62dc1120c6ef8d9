"""What IPTC's datasets say (IIM 4.2)."""

from collections import defaultdict
from itertools import islice

from lookalike.location.iptc import datasets_in
from lookalike.metadata.details import Details
from lookalike.metadata.properties import Properties, decode_together

_CHARACTER_SET = (1, 90)
# ISO 2022's escape sequences, by their end: UTF-8, and the right halves of ISO 8859's parts.
_ENCODINGS = {b"%G": "utf-8", b"%/I": "utf-8"} | {
    place + final.encode(): f"iso8859-{part}"
    for final, part in {"B": 2, "C": 3, "D": 4, "L": 5, "G": 6, "F": 7, "H": 8, "M": 9, "b": 15}.items()
    for place in (b"-", b".")
}
_ENCODINGS |= {b"-A": "cp1252", b".A": "cp1252"}
_TITLE, _CATEGORY, _KEYWORD, _DATE, _TIME, _DIGITISED, _DIGITISED_AT, _CREATOR = 5, 20, 25, 55, 60, 62, 63, 80
_TOWN, _SPOT, _REGION, _COUNTRY, _HEADLINE, _CREDIT, _CAPTION, _LOCAL_CAPTION = (
    90,
    92,
    95,
    101,
    105,
    110,
    120,
    121,
)
_LAST_TEXT, _MOST_DATASETS = 122, 2000


def iptc_properties(data: bytes) -> Properties:
    datasets = list(islice(datasets_in(data), _MOST_DATASETS))
    written = [(tag[1], value.rstrip(b"\0")) for tag, value in datasets if (2, 0) < tag <= (2, _LAST_TEXT)]
    values = [value for _, value in written]
    if encoding := _ENCODINGS.get(dict(datasets).get(_CHARACTER_SET, b"").rpartition(b"\x1b")[2]):
        decoded = [value.decode(encoding, "ignore") for value in values]  # a length limit may cut a letter
    else:
        decoded = decode_together(values)
    texts = defaultdict(list)
    for (number, _), text in zip(written, decoded, strict=True):
        texts[number].append(text)

    def first(number: int) -> str:
        return next(iter(texts[number]), "")

    return Properties(
        captions=texts[_CAPTION],
        headlines=texts[_HEADLINE],
        titles=texts[_TITLE],
        notes=texts[_LOCAL_CAPTION] + texts[_CREDIT],
        keywords=texts[_KEYWORD] + texts[_CATEGORY],
        creators=texts[_CREATOR],
        dates=[f"{first(_DATE)} {first(_TIME)}"],
        file_dates=[f"{first(_DIGITISED)} {first(_DIGITISED_AT)}"],
        places=[
            Details(spot=first(_SPOT), town=first(_TOWN), region=first(_REGION), country=first(_COUNTRY))
        ],
    )

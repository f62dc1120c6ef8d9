"""Cameras, lenses and exposures as photographers write them."""

import re
from collections.abc import Sequence

_COMPANY = re.compile(
    r"""[\s,]+(ab|ag|camera|co|company|computer|corp|corporation|digital|electric|electronics?|gmbh|imaging|inc
    |international|ltd|mobile|optical|photo|systems|techwin|technolog\w+)\b.*""",
    re.IGNORECASE | re.VERBOSE,
)
_BRANDS = {
    "eastman kodak": "Kodak",
    "general": "GE",
    "hewlett-packard": "HP",
    "lge": "LG",
    "om": "OM",
    "seiko epson": "Epson",
}
_OWN_BRANDS = ("Pentax", "Ricoh", "Nokia")  # which several companies have made


def camera_name(make: str, model: str) -> str:
    """The make once, without the company's legal form, and the rest of the model as it is written."""
    make, model = _COMPANY.sub("", " ".join(make[:200].split())), " ".join(model[:200].split())
    is_shouted = (make.isupper() or make.islower()) and len(make) > 3
    make = _BRANDS.get(make.lower(), make.title() if is_shouted else make)
    for brand in filter(None, (make, *_OWN_BRANDS)):
        if model.lower().startswith(brand.lower()) and not model[len(brand) :][:1].isalpha():
            return brand + model[len(brand) :]
    return model if make and f" {make} ".lower() in f" {model} ".lower() else f"{make} {model}".strip()


def lens_of_range(numbers: Sequence[float]) -> str:
    """From the shortest and longest focal length, and the widest aperture at each."""

    def span(ends: Sequence[float]) -> str:
        return "-".join(dict.fromkeys(_short(end) for end in ends if _is_known(end)))

    lengths, apertures = span(numbers[:2]), span(numbers[2:4])
    return lengths and f"{lengths}mm{apertures and ' f/'}{apertures}"


def exposure_text(
    *, seconds: float | None, f_number: float | None, iso: float | None, millimetres: float | None
) -> str:
    parts = []
    if seconds and _is_known(seconds):
        parts.append(f"1/{1 / seconds:.0f} s" if seconds < 0.29 else f"{_short(seconds)} s")
    if f_number and _is_known(f_number):
        parts.append(f"f/{round(f_number, 2 if f_number < 1 else 1):g}")
    if iso and _is_known(iso):
        parts.append(f"ISO {iso:.0f}")
    if millimetres and _is_known(millimetres):
        parts.append(f"{_short(millimetres)} mm")
    return ", ".join(parts)


def _is_known(number: float) -> bool:
    return 1e-7 < number < 1e7


def _short(number: float) -> str:
    return f"{round(number, 1):g}"

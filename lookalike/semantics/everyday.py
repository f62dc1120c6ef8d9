"""The built-in concepts that describe a collection without labels."""

from functools import cache
from importlib.resources import files


@cache
def everyday_concepts() -> tuple[str, ...]:
    """Everyday objects and scenes in lower-case English, in a fixed order."""
    lines = files(__package__).joinpath("everyday.txt").read_text(encoding="utf-8").splitlines()
    return tuple(line for line in lines if line and not line.startswith("#"))

"""Keeping back where a picture was taken.

Location hides in many places, some of them undocumented, so nothing here looks for it in a file. A new file
is put together from the old one's compressed pixels and a list of harmless properties, and the rest is left.
"""

from lookalike.location.fields import COORDINATES, is_geotag, is_location, is_location_name, is_position
from lookalike.location.pieces import UncertainError
from lookalike.location.stripping import reencode, without_location

__all__ = [
    "COORDINATES",
    "UncertainError",
    "is_geotag",
    "is_location",
    "is_location_name",
    "is_position",
    "reencode",
    "without_location",
]

"""Turning a GPS position into a town, a region and a country, and a typed name into those names. Offline.

Towns and their names are from GeoNames (geonames.org, CC BY 4.0). Borders and coasts are those of the time
zones, from OpenStreetMap's contributors (ODbL). Other names of countries and regions are from iso-codes.
"""

from lookalike.places.lookup import Place, locate, names_for

__all__ = ["Place", "locate", "names_for"]

"""Which fields of a table, which keywords and which lines of writing tell where a picture was taken."""

import re
from functools import lru_cache

_NAME = re.compile(
    r"""gps | latitud | longitud | [ck]oord[io]nat | coordenad | coordonn | (breiten|l[äa]e?ngen)grad
    | altitude | (?<!al)location | ^(long|ll)$ | country | postcode | (postal|zip|plus)\ ?code | province
    | ^((xmp|iptc).*\ )?(state|region)(\ ?name|\ ?code)?$
    | широт | долгот | координат | [緯纬経經经]度 | 위도 | 경도
    | szerokość\ geo | długość\ geo | (breedte|lengte)graad | geogr\w*\ (breite|länge) | enlem | boylam
    | \b(lat|lon|lng|lat(lon|lng|long)|lonlat|coords?|utm|mgrs|wgs|wkt|easting|northing|grid\ ref\w*
        |geom|geometry|geo(hash|tags?|point|json|data|code|position|names?)?
        |places?|placename|locality|city|town|village|county|address|street
        |(stand|fund|aufnahme)?ort|stadt|land|adresse|stra(ss|ß)e|plz
        |lieu|ville|pays|lugar|ciudad|luogo|plaats|bundesland|provincia|région|región|regione|citt[aà]|cidade
        |pa[ií]s|paese|miasto|kraj|город|страна|регион|место|адрес)\b""",
    re.VERBOSE,
)
# In the syntax that Python and PostgreSQL share, to be matched without regard to case.
COORDINATES = "|".join(
    [
        r"(^|[^0-9.])[0-9]{1,3}\.[0-9]{4,}[° ]*[NSEW]?[,;/ +-]+[NSEW]? ?[0-9]{1,3}\.[0-9]{4}",  # in decimals
        r"[0-9] ?(°|deg) ?[0-9][0-9.,]* ?['′’]",  # 48° 51' 30"
        r"[0-9]°? ?[NS][,;/ ]+[0-9][0-9.,]*°? ?[EW]([^a-z]|$)",  # 48.9 N, 2.3 E
        r"(^|[^a-z])(geo:|point ?\( ?|(m?lat|latitude)[\"']? ?[=:] ?[\"']?)-?[0-9]",  # links, WKT and JSON
    ]
)
_COORDINATES = re.compile(COORDINATES, re.IGNORECASE)
# Cameras stamp a position on a picture in more ways, and its halves may be read as two lines.
_STAMP = re.compile(
    r"""(?i:(?<![a-z])(lat(itude)?|lng|lon(g|gitude)?)) \W{0,3} \d{1,3}[.,]\d{3}
    | \d[.,]\d{4,}\ ?[°º] | \b[NSEW]\ ?\d{1,3}\.\d{5} | \d\.\d{5,}\ ?[NSEW](?![A-Za-z])
    | \b[2-9CFGHJMPQRVWX]{4,8}\+[2-9CFGHJMPQRVWX]{2,3}\b  # a plus code""",
    re.VERBOSE,
)


@lru_cache(1024)
def is_location_name(name: str) -> bool:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return bool(_NAME.search(" ".join(words).lower()))


def is_location(name: str, value: str) -> bool:
    """Whether a field is named for a place, or holds coordinates under any name."""
    return is_location_name(name) or bool(_COORDINATES.search(value))


def is_geotag(keyword: str) -> bool:
    """Flickr and geotagging programs write keywords such as geo:lat=48.8584."""
    return keyword.lower().startswith("geo:") or bool(_COORDINATES.search(keyword))


def is_position(line: str) -> bool:
    """Whether a line that is written in a picture holds coordinates, or one of the two."""
    return bool(_COORDINATES.search(line) or _STAMP.search(line))

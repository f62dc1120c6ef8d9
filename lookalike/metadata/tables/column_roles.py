"""What a column can be for, and the headers by which people say so."""

import re
from enum import StrEnum

from lookalike.accents import folded


class Role(StrEnum):
    path = "path"
    label = "label"
    caption = "caption"
    keywords = "keywords"
    date = "date"
    split = "split"  # type: ignore[assignment]
    field = "field"
    ignore = "ignore"


# Roles that several columns may have at once.
SHARED = (Role.label, Role.caption, Role.keywords)

# Best first within a role.
_HEADERS = {
    Role.path: """path filepath imagepath imgpath relativepath filename imagefilename imagefile imagename file
        sourcefile image img picture photo pfad dateipfad dateiname bilddatei datei bild foto chemin
        nomdufichier nomdefichier fichier ruta nombredearchivo archivo imagen percorso nomefile immagine
        bestandsnaam bestand afbeelding arquivo ficheiro plik soubor файл""",
    Role.label: """label labels class classes classname category categories klasse kategorie kategorien classe
        categorie categoria categorias clase etiqueta etiquetas etiquette etichetta kategoria категория""",
    Role.caption: """caption captions description text title sentence sentences alttext captionabstract
        bildunterschrift
        beschreibung titel legende titre descripcion titulo didascalia descrizione titolo bijschrift
        beschrijving omschrijving legenda descricao opis tytuł popis описание название""",
    Role.keywords: """keywords keyword tags tag subject subjects schlagworte schlagworter schlagwort
        stichworte stichworter motscles motsclefs palabrasclave parolechiave trefwoorden palavraschave
        słowakluczowe ключевыеслова теги""",
    Role.date: """date datetaken datetimeoriginal datecreated createdate capturedate taken created
        aufnahmedatum datum datierung fecha year jahr annee ano anno jaar rok дата год""",
    Role.split: "split datasplit subset partition set",
}
_GROUP = re.compile(r"^(?:(?:XMP[\w-]*|IPTC|EXIF|ExifIFD|IFD0|GPS|Composite|MWG):)+")
_RANKED = {
    name: (role, rank) for role, names in _HEADERS.items() for rank, name in enumerate(folded(names).split())
}


def header_key(header: str) -> str:
    """Without case, accents, punctuation, and the group that ExifTool puts before a tag."""
    return re.sub(r"[\W_]", "", folded(_GROUP.sub("", header[:100])))


def recognise(header: str) -> tuple[Role, int]:
    """The role that `header` names, and how far it is down that role's list: 0 for the role's own name."""
    key = header_key(header)
    unnumbered = _RANKED.get(key.rstrip("0123456789"))
    return unnumbered if unnumbered and unnumbered[0] in SHARED else _RANKED.get(key, (Role.field, 0))

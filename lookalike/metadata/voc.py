"""PASCAL VOC annotations: one XML file per picture."""

import json
from pathlib import Path

from lookalike.errors import UserError
from lookalike.markup import MAX_XML_BYTES, parse_xml
from lookalike.metadata.charsets import clean
from lookalike.metadata.lists import as_cell, distinct
from lookalike.metadata.tables.mapping import ANY_ENDING
from lookalike.metadata.tables.sheet import Sheet


def read_voc(data: bytes) -> tuple[str, ...] | None:
    """The labels of a VOC annotation, or None if `data` is something else."""
    annotation = _annotation(data)
    return annotation[1] if annotation else None


def read_voc_sheet(data: bytes, name: str) -> Sheet:
    annotation = _annotation(data)
    if annotation is None:
        raise UserError("The XML file is damaged or not a PASCAL VOC annotation. Save it as “CSV UTF-8”.")
    picture, labels = annotation
    return Sheet(["path", "label"], [(1, [picture or _picture_for(Path(name)), as_cell(labels)])])


def voc_folder_as_json_lines(folder: Path) -> bytes:
    """Every annotation in and below `folder`, as one table for `read_sheet`."""
    lines = []
    for file in sorted(folder.rglob("*.[xX][mM][lL]")):
        if file.name.startswith(".") or not file.is_file():
            continue
        name = clean(file.name)
        try:
            with file.open("rb") as stream:
                data = stream.read(MAX_XML_BYTES + 1)
        except OSError as error:
            raise UserError(f"{name} cannot be read ({error.strerror}). Check its permissions.") from error
        if annotation := _annotation(data):
            picture, labels = annotation
            lines.append(json.dumps({"path": picture or _picture_for(file), "label": labels}) + "\n")
        elif b"<annotation>" in data and parse_xml(data) is None:
            raise UserError(f"The annotation {name} is damaged. Correct or remove it.")
    if not lines:
        raise UserError("The folder holds no PASCAL VOC annotations. Name the one with the .xml files.")
    return "".join(lines).encode()


def _annotation(data: bytes) -> tuple[str, tuple[str, ...]] | None:
    root = parse_xml(data)
    if root is None or root.tag != "annotation":
        return None
    # An object's parts ("head", "hand") have names too, one level further down.
    labels = distinct(name.text or "" for name in root.iterfind("object/name"))
    return clean(root.findtext("filename", "")), labels


def _picture_for(annotation: Path) -> str:
    return clean(f"{annotation.stem}{ANY_ENDING}")

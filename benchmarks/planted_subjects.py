"""Which real photos plainly show one subject and no other, going by the datasets' human labels alone."""

import csv
import random
import re
from collections import defaultdict
from pathlib import Path

from PIL import Image

from benchmarks.datasets import metadata_rows

# How captions name each subject.
NAMES = {
    "dog": "dog|puppy|puppies|pug|terrier|poodle|chihuahua",
    "cat": "cat|kitten|kitty",
    "horse": "horse|pony|ponies|foal|colt|horseback",
    "cow": "cow|cattle|bull|calf|calves",
    "sheep": "sheep|lamb|ram",
    "bird": "bird|duck|owl|gull|seagull|parrot|swan|goose|geese|hummingbird|eagle|chicken|rooster",
    "boat": "boat|ship|sailboat|yacht|ferry|canoe|kayak",
    "train": "train|locomotive",
    "bus": "bus",
    "plane": "plane|airplane|aeroplane|jet|aircraft|airliner|biplane",
    "motorbike": "motorbike|motorcycle|moped|scooter|dirt bike",
    "sofa": "sofa|couch|loveseat|love seat",
    "cake": "cake|cupcake",
    "pizza": "pizza",
    "skiing": "ski|skier|skiing",
    "turkey": "turkey",
    "parking meter": "parking meter",
    "flower": "flower|daisy|daisies|tulip|rose",
}
PEOPLE = (
    "man|men|woman|women|person|people|girl|boy|child|children|kid|rider|riding|ride|jockey|lady|ladies|guy"
    "|biker|motorcyclist|racer|baby|couple|family|friend|crowd|someone|driver|teenager"
)
MOUNTED = "rider|riding|ride|jockey|on a|atop|astride"
POSED = "smiling|smile|posing|pose|close-up|closeup|close up|headshot|portrait|at the camera"
PASCAL_CLASSES = {"aeroplane": "plane"}
COCO_CLASSES = {"airplane": "plane", "motorcycle": "motorbike", "couch": "sofa", "skis": "skiing"}
FLOWERS = ("sunflower", "daffodil", "pansy", "iris", "daisy", "snowdrop")
ASKED_WITHOUT_PEOPLE = ("horse", "motorbike", "sofa")
AGREEMENT = 4  # mentions in Pascal's five captions
LEAST_SHARE = {"cake": 0.04, "pizza": 0.1, "skiing": 0.0, "parking meter": 0.0}  # of a COCO photo's frame


def mentions(names: str, captions: str) -> int:
    return len(re.findall(rf"\b(?:{names})(?:e?s)?\b", captions, re.IGNORECASE))


def named_subjects(captions: str) -> set[str]:
    return {subject for subject, names in NAMES.items() if mentions(names, captions)}


def pascal_subject(label: str, captions: str) -> str | None:
    named, people = named_subjects(captions), mentions(PEOPLE, captions)
    if "turkey" in named and label == "dining table":
        return "turkey"
    if not named:
        return "portrait" if people >= AGREEMENT and mentions(POSED, captions) >= 2 else None
    subject = PASCAL_CLASSES.get(label, label)
    if named != {subject} or mentions(NAMES[subject], captions) < AGREEMENT:
        return None
    if not people or (people < AGREEMENT and subject not in ASKED_WITHOUT_PEOPLE):
        return subject
    is_with_it = subject == "sofa" or mentions(MOUNTED, captions) >= 3
    return f"{subject}+" if people >= AGREEMENT and is_with_it else None


def coco_subject(file: Path, captions: list[str], boxes: list[dict[str, str]]) -> str | None:
    """Every one of these photos has a person in it."""
    boxed: dict[str, float] = defaultdict(float)
    for box in boxes:
        area = (float(box["right"]) - float(box["left"])) * (float(box["bottom"]) - float(box["top"]))
        boxed[COCO_CLASSES.get(box["label"], box["label"])] += area
    subjects = named_subjects(" ".join(captions)) | (boxed.keys() & NAMES.keys())
    if len(subjects) != 1:
        return None
    (subject,) = subjects
    if subject != "parking meter" and not all(mentions(NAMES[subject], each) for each in captions):
        return None
    if subject not in LEAST_SHARE:
        return "turkey" if subject == "turkey" else None
    with Image.open(file) as picture:
        return (
            f"{subject}+" if boxed[subject] > LEAST_SHARE[subject] * picture.width * picture.height else None
        )


def rows_by_path(table: Path) -> dict[str, list[dict[str, str]]]:
    found = defaultdict(list)
    with table.open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream):
            found[row["path"]].append(row)
    return found


def files_by_subject(datasets: Path) -> dict[str, list[Path]]:
    """Each subject's photos, in a seeded order."""
    subjects: dict[Path, str | None] = {}
    pascal, flowers, coco = (datasets / name for name in ("pascal_sentences", "flowers17", "coco"))
    for row in metadata_rows(pascal):
        subjects[pascal / row["path"]] = pascal_subject(row["label"], row["caption"])
    for row in metadata_rows(flowers):
        subjects[flowers / row["path"]] = row["label"].lower() if row["label"].lower() in FLOWERS else None
    boxes = rows_by_path(coco / "boxes.csv")
    for path, rows in rows_by_path(coco / "captions.csv").items():
        subjects[coco / path] = coco_subject(coco / path, [row["caption"] for row in rows], boxes[path])
    found = defaultdict(list)
    for file, subject in subjects.items():
        if subject:
            found[subject].append(file)
    for subject, files in found.items():
        random.Random(subject).shuffle(files)
    return found

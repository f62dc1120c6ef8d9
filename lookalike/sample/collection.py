"""Choose the sample's scenes, caption them, and write them out as a collection."""

import csv
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import TypeVar

from lookalike.sample.scenery import SETTINGS, Setting, draw_scene
from lookalike.sample.subjects import COLOURS, SUBJECTS, Subject

LABELS = tuple(SUBJECTS)
SIZES = ((640, 428), (640, 480), (640, 384), (428, 640), (480, 600), (560, 560))
TRAIN_SHARE = 0.7

_SENTENCES = (
    "{thing} {verb} {where}.",
    "{thing} {where}.",
    "{where}, {thing} {verb}.",
    "An illustration of {thing} {where}.",
    "{thing} {verb}, seen {where}.",
)

T = TypeVar("T")


def write_sample(folder: Path, *, per_label: int = 20, seed: int = 0) -> Path:
    """Draw `per_label` JPEGs of each of LABELS into `folder`, and return the metadata.csv written there.

    Setting, colour and shape are dealt independently of each other and of the label, so what a picture
    shows says nothing about how it looks.
    """
    random = Random(seed)
    train = round(per_label * TRAIN_SHARE)
    splits = ["train"] * train + ["test"] * (per_label - train)
    scenes = [
        (label, *choices)
        for label in LABELS
        for choices in zip(
            _deal(SETTINGS, per_label, random),
            _deal(list(COLOURS), per_label, random),
            _deal(SIZES, per_label, random),
            splits,
            strict=True,
        )
    ]
    random.shuffle(scenes)

    folder.mkdir(parents=True, exist_ok=True)
    rows = [("path", "label", "caption", "split")]
    for number, (label, setting, colour, size, split) in enumerate(scenes, start=1):
        name = f"scene-{number:03}.jpg"
        image = draw_scene(SUBJECTS[label], COLOURS[colour], setting, size, random)
        # Subsampled chroma smears the edges between flat colours.
        image.save(folder / name, quality=90, subsampling=0)
        rows.append((name, label, _caption(SUBJECTS[label], colour, setting, random), split))
    metadata = folder / "metadata.csv"
    with metadata.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return metadata


def _deal(options: Sequence[T], count: int, random: Random) -> list[T]:
    """`count` of `options` in random order, using all of them before any repeats."""
    dealt: list[T] = []
    while len(dealt) < count:
        dealt += random.sample(options, len(options))
    return dealt[:count]


def _caption(subject: Subject, colour: str, setting: Setting, random: Random) -> str:
    phrase = random.choice(subject.nouns).format(colour)
    article = "an" if phrase[0] in "aeiou" else "a"
    sentence = random.choice(_SENTENCES).format(
        thing=f"{article} {phrase}", verb=random.choice(subject.verbs), where=random.choice(setting.phrases)
    )
    return sentence[0].upper() + sentence[1:]

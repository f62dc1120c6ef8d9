"""What the index knows of one image."""

from dataclasses import dataclass

import numpy as np

from apps.indexing.derive.columns import concept_key
from apps.indexing.generations import Generation
from apps.library.models import Image
from apps.search.query.finding import images_in_order
from lookalike import colour
from lookalike.arrays import Floats

CONCEPTS = 8
LEAST_PROBABILITY = 0.02
NEIGHBOURS = 12
BANDS = ("Top", "Middle", "Bottom")


@dataclass(frozen=True)
class Concept:
    name: str
    probability: float
    given: bool  # by a person, as a label


@dataclass(frozen=True)
class Share:
    name: str
    swatch: str
    start: float  # per cent of the band
    width: float


@dataclass(frozen=True)
class Portrait:
    concepts: list[Concept]
    bands: dict[str, list[Share]]
    by_content: list[Image]
    by_colour: list[Image]


def portrait_of(image: Image, generation: Generation | None) -> Portrait | None:
    if generation is None or image.pk not in generation.index:
        return None
    row = int(generation.index.rows([image.pk])[0])
    probabilities = generation.index.content.at(np.array([row]))[:, 0]
    labels = {concept_key(label) for label in image.training_labels}
    labels |= {concept_key(each.name) for each in image.collection.taught.all() if image.pk in each.positives}
    names = generation.concepts
    concepts = [
        Concept(names[number], float(probabilities[number]), concept_key(names[number]) in labels)
        for place, number in enumerate(np.argsort(-probabilities)[:CONCEPTS])
        if place == 0 or probabilities[number] >= LEAST_PROBABILITY
    ]
    bands = generation.index.colour.at(np.array([row])).reshape(len(BANDS), -1)
    by_content, by_colour = (
        images_in_order(image.collection, generation.neighbours(cue, row)[:NEIGHBOURS].tolist())
        for cue in ("content", "colour")
    )
    return Portrait(concepts, dict(zip(BANDS, map(_shares, bands), strict=True)), by_content, by_colour)


def _shares(band: Floats) -> list[Share]:
    """A band's colour names, largest first. A transparent band has none."""
    if not band.any():
        return []
    order = np.argsort(-band)
    widths = 100 * band[order] / band.sum()
    return [
        Share(colour.NAMES[name], "#{:02x}{:02x}{:02x}".format(*colour.SWATCHES[name]), end - width, width)
        for name, width, end in zip(order, widths.tolist(), widths.cumsum().tolist(), strict=True)
    ]

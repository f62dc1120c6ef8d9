"""Reading index generations: immutable folders of memory-mapped arrays and a manifest."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from django.conf import settings
from numpy.typing import NDArray
from pydantic import TypeAdapter

from apps.indexing.encoders import load_encoder
from apps.indexing.labellers import (
    Features,
    Labeller,
    guess,
    histogram_vectors,
    portmanteau_in,
    zero_shot_for,
)
from apps.indexing.models import LiveIndex
from apps.indexing.shelf import restored
from apps.indexing.visual_words import example_words
from apps.library.models import Collection
from lookalike import colour
from lookalike.arrays import Floats, Integers
from lookalike.encoder import Encoder
from lookalike.errors import UserError
from lookalike.evaluation.labelling import Marksheet
from lookalike.imaging import Picture, decode
from lookalike.ranking.distances import shortfall
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Example
from lookalike.ranking.tables import neighbours_of
from lookalike.semantics.learning import Validation
from lookalike.semantics.posteriors import Classifier
from lookalike.semantics.qbse import directions
from lookalike.words.vocabularies import Vocabularies

FORMAT = 1
CueName = Literal["content", "colour"]
CUES: tuple[CueName, ...] = ("content", "colour")


@dataclass(frozen=True)
class Manifest:
    fingerprint: str  # of everything that went in
    model: str  # blank where the collection uses the papers' features alone
    encoder: str
    labeller: Labeller
    marksheets: dict[str, Marksheet]  # of each labeller that was cross-validated
    validation: Validation | None  # of QBSE and RIS, where the collection supports them
    uses_captions: bool  # in d_s
    concepts: list[str]
    examples: list[int]  # how many training images people gave each concept
    counts: list[int]  # how many images probably show each concept
    arrays: list[str]
    format: int = FORMAT

    def write(self, folder: Path) -> None:
        (folder / "manifest.json").write_text(json.dumps(asdict(self)))


class Generation:
    """All files are mapped on opening, so a generation stays usable after a newer one replaces it."""

    def __init__(self, folder: Path) -> None:
        stored = json.loads((folder / "manifest.json").read_text())
        if stored["format"] != FORMAT:
            raise FileNotFoundError(f"{folder} holds no index of format {FORMAT}")
        self.name = folder.name
        self.manifest = TypeAdapter(Manifest).validate_python(stored)
        self.arrays: dict[str, NDArray] = {
            name: np.load(folder / f"{name}.npy", "r") for name in stored["arrays"]
        }
        content, colours = (Cue(self.arrays[cue], self.arrays.get(f"{cue}-table")) for cue in CUES)
        self.index = Index(
            self.arrays["ids"],
            content,
            colours,
            self.arrays.get("posteriors"),
            self.arrays.get("regularised"),
        )
        # The text and the example stay the same through a search's rounds and slider moves.
        self.phrase_probabilities = lru_cache(32)(self._phrase_probabilities)
        self.example_in = lru_cache(32)(lambda file: self.example(decode(file)))

    def __len__(self) -> int:
        return len(self.index.ids)

    @cached_property
    def concept_numbers(self) -> dict[str, int]:
        return {concept_key(concept): number for number, concept in enumerate(self.manifest.concepts)}

    @property
    def encoder(self) -> Encoder | None:
        if not self.manifest.model:
            return None
        encoder = load_encoder(self.manifest.model, threads=settings.THREADS)
        if encoder.identity != self.manifest.encoder:
            raise UserError("The model has changed since this collection was indexed. Rescan the collection.")
        return encoder

    def _phrase_probabilities(self, text: str) -> Floats | None:
        """How likely each image (n,) is to show what free `text` says. None without an image-text model."""
        if (encoder := self.encoder) is None:
            return None
        zero_shot = zero_shot_for(encoder, self.arrays["background"])
        return zero_shot.query_probabilities(text, self.arrays["embeddings"], self.arrays["baselines"])

    def example(self, picture: Picture) -> Example:
        """The descriptors that `picture` would get as a member of the collection."""
        encoder, labeller = self.encoder, self.manifest.labeller
        embeddings = encoder.embed_image(picture.pixels)[None] if encoder else None
        words = []
        if labeller == Labeller.PORTMANTEAU:
            words.append(example_words(picture, restored(Vocabularies, "vocabularies", self.arrays)))
        content = guess(labeller, self.arrays, encoder, Features(1, embeddings, words))
        vectors = histogram_vectors(portmanteau_in(self.arrays), words) if words else embeddings
        posterior = None
        if vectors is not None and self.manifest.validation:
            posterior = directions(restored(Classifier, "classifier", self.arrays).posteriors(vectors))[0]
        return Example(content[:, 0], colour.bands(colour.layout(picture.pixels, picture.opacity)), posterior)

    def neighbours(self, cue: CueName, row: int) -> Integers:
        """Ids of the images nearest to the one at `row`. A collection that is filling stores none yet."""
        if (stored := self.arrays.get(f"{cue}-neighbours")) is not None:
            return self.index.ids[stored[row]]
        if not len(descriptors := self.arrays[cue]):
            return self.index.ids[:0]
        return self.index.ids[neighbours_of(row, shortfall(descriptors[:, [row]].T, descriptors)[0])]


def concept_key(name: str) -> str:
    """What two spellings of one concept share."""
    return " ".join(name.casefold().replace("_", " ").split())


# One generation for each collection: holding an older one would keep its deleted files on the disk.
_opened: dict[int, Generation] = {}


def live_generation(collection: Collection) -> Generation | None:
    tried = None
    while (pointer := LiveIndex.objects.filter(collection=collection).first()) and pointer.name != tried:
        generation = _opened.get(collection.pk)
        try:
            if generation is None or generation.name != pointer.name or not pointer.folder.exists():
                generation = _opened[collection.pk] = Generation(pointer.folder)
            return generation
        except FileNotFoundError:  # replaced since the pointer was read, or deleted by hand
            tried = pointer.name
    return None

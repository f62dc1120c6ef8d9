"""Reading index generations: immutable folders of memory-mapped arrays and a manifest."""

import json
from dataclasses import asdict, dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from apps.indexing.encoders import load_encoder
from apps.indexing.models import LiveIndex
from apps.library.models import Collection
from lookalike import colour
from lookalike.arrays import Floats, Integers
from lookalike.encoder import Encoder
from lookalike.errors import UserError
from lookalike.imaging import Picture, decode
from lookalike.ranking.distances import shortfall
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Example
from lookalike.ranking.tables import neighbours_of
from lookalike.semantics.given import with_given_labels
from lookalike.semantics.linear import LinearLabeller
from lookalike.semantics.zero_shot import ZeroShot

FORMAT = 1
CueName = Literal["content", "colour"]
CUES: tuple[CueName, ...] = ("content", "colour")


@dataclass(frozen=True)
class Manifest:
    fingerprint: str  # of everything that went in
    model: str
    encoder: str
    labeller: Literal["linear", "zero-shot"]
    concepts: list[str]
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
        self.manifest = Manifest(**stored)
        self.arrays: dict[str, NDArray] = {
            name: np.load(folder / f"{name}.npy", "r") for name in stored["arrays"]
        }
        content, colours = (Cue(self.arrays[cue], self.arrays.get(f"{cue}-table")) for cue in CUES)
        self.index = Index(self.arrays["ids"], content, colours)
        # The text and the example stay the same through a search's rounds and slider moves.
        self.phrase_probabilities = lru_cache(32)(self._phrase_probabilities)
        self.example_in = lru_cache(32)(lambda file: self.example(decode(file)))

    def __len__(self) -> int:
        return len(self.index.ids)

    @cached_property
    def concept_numbers(self) -> dict[str, int]:
        return {concept_key(concept): number for number, concept in enumerate(self.manifest.concepts)}

    @property
    def encoder(self) -> Encoder:
        encoder = load_encoder(self.manifest.model, threads=settings.THREADS)
        if encoder.identity != self.manifest.encoder:
            raise UserError("The model has changed since this collection was indexed. Rescan the collection.")
        return encoder

    def _phrase_probabilities(self, text: str) -> Floats:
        """How likely each image (n,) is to show what free `text` says."""
        zero_shot = zero_shot_for(self.encoder, self.arrays["background"])
        return zero_shot.query_probabilities(text, self.arrays["embeddings"], self.arrays["baselines"])

    def example(self, picture: Picture) -> Example:
        """The descriptors that `picture` would get as a member of the collection."""
        embedding = self.encoder.embed_image(picture.pixels)[None]
        if self.manifest.labeller == "linear":
            labeller = LinearLabeller(*(self.arrays[field.name] for field in fields(LinearLabeller)))
            content = with_given_labels(labeller.probabilities(embedding), False)
        else:
            zero_shot = zero_shot_for(self.encoder, self.arrays["background"])
            content = zero_shot.probabilities(
                self.arrays["vectors"], embedding, zero_shot.baselines(embedding)
            )
        return Example(content[:, 0], colour.bands(colour.layout(picture.pixels, picture.opacity)))

    def neighbours(self, cue: CueName, row: int) -> Integers:
        """Ids of the images nearest to the one at `row`. A collection that is filling stores none yet."""
        if (stored := self.arrays.get(f"{cue}-neighbours")) is not None:
            return self.index.ids[stored[row]]
        descriptors = self.arrays[cue]
        return self.index.ids[neighbours_of(row, shortfall(descriptors[:, [row]].T, descriptors)[0])]


def concept_key(name: str) -> str:
    """What two spellings of one concept share."""
    return " ".join(name.casefold().replace("_", " ").split())


def zero_shot_for(encoder: Encoder, background: Floats) -> ZeroShot:
    return ZeroShot(encoder.embed_texts, background, encoder.logit_scale, encoder.logit_bias)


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

"""Reading index generations: immutable folders of memory-mapped arrays and a manifest."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from apps.indexing.derive.checkpoints import restored
from apps.indexing.extract.encoders import discreetly, search_encoder
from apps.indexing.extract.visual_words import example_words
from apps.indexing.labellers import (
    Features,
    Labeller,
    guess,
    guess_taught,
    histogram_vectors,
    portmanteau_in,
    zero_shot_in,
)
from apps.indexing.models import LiveIndex
from apps.indexing.screens import open_records, open_screen
from apps.library.models import Collection
from lookalike import colour
from lookalike.arrays import Flags, Floats, Integers
from lookalike.encoder import Encoder
from lookalike.encoder.layout import common_identity
from lookalike.errors import UserError
from lookalike.evaluation.marksheets import Marksheet
from lookalike.imaging import Picture, decode
from lookalike.imaging.cropping import cropped
from lookalike.ranking.calibration import Calibration
from lookalike.ranking.distances import shortfall
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.pairwise import neighbours_of
from lookalike.ranking.presence import LIKELY
from lookalike.ranking.query import Example
from lookalike.rows import blocks
from lookalike.semantics.ris.learning import Validation
from lookalike.semantics.ris.posteriors import Classifier
from lookalike.semantics.ris.qbse import directions
from lookalike.semantics.zero_shot import TextMatch
from lookalike.visual_words.vocabularies import Vocabularies

FORMAT = 1
MATCHES_KEPT = 10**7  # pairs of a text and an image, at about 10 bytes each
COVER_SAMPLE = 20_000  # images
MAIN_SHARE = 0.2  # of a picture, for a colour to count as one of its main ones
Array = TypeVar("Array")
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
    taught: list[str]  # the last of the concepts, which people made from their marks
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
        self.folder, self.name = folder, folder.name
        self.manifest = TypeAdapter(Manifest).validate_python(
            stored | {"encoder": common_identity(stored["encoder"])}
        )
        self.arrays: dict[str, NDArray] = {
            name: np.asarray(np.load(folder / f"{name}.npy", "r")) for name in stored["arrays"]
        }
        self._records = open_records(folder, self.arrays)
        content, colours = (
            Cue(self.arrays[cue], self.arrays.get(f"{cue}-table"), self._records.get(f"{cue}-by-image"))
            for cue in CUES
        )
        self.index = Index(
            self.arrays["ids"],
            content,
            colours,
            self.arrays.get("posteriors"),
            self.arrays.get("regularised"),
            vectors=vectors_in(self.arrays),
            layouts=self.arrays["layouts"],
            calibration=restored(Calibration, "calibration", self.arrays),
            screen=open_screen(self.arrays, self._records),
        )
        # The text and the example stay the same through a search's rounds and slider moves.
        self.match = lru_cache(min(32, 1 + MATCHES_KEPT // len(self)))(self._match)
        self.example_in = lru_cache(32)(lambda file, box: self.example(cropped(decode(file), box)))

    def __len__(self) -> int:
        return len(self.index.ids)

    @cached_property
    def concept_numbers(self) -> dict[str, int]:
        return {concept_key(concept): number for number, concept in enumerate(self.manifest.concepts)}

    @property
    def encoder(self) -> Encoder | None:
        if not self.manifest.model:
            return None
        encoder = search_encoder(self.manifest.model)
        if encoder.identity != self.manifest.encoder:
            raise UserError("The model has changed since this collection was indexed. Rescan the collection.")
        return encoder

    @discreetly()
    def _match(self, text: str) -> TextMatch | None:
        """How likely each image (n,) is to show what free `text` says. None without an image-text model."""
        if (encoder := self.encoder) is None:
            return None
        zero_shot, subjects = zero_shot_in(self.arrays, encoder), self.arrays.get("subjects")
        if self.index.screen:
            return zero_shot.estimated_match(text, self.index.estimated_products, subjects)
        return zero_shot.match(text, self.arrays["embeddings"], self.arrays["baselines"], subjects)

    def read(self, name: str, rows: Sequence[int]) -> NDArray:
        """Some rows of the array `name`."""
        return self._records.get(name, self.arrays[name])[np.array(rows, np.intp)]

    @discreetly()
    def example(self, picture: Picture) -> Example:
        """The descriptors that `picture` would get as a member of the collection."""
        encoder, labeller = self.encoder, self.manifest.labeller
        embeddings = encoder.embed_image(picture.pixels)[None] if encoder else None
        words = []
        if labeller == Labeller.PORTMANTEAU:
            words.append(example_words(picture, restored(Vocabularies, "vocabularies", self.arrays)))
        vectors = histogram_vectors(portmanteau_in(self.arrays), words) if words else embeddings
        features = Features(1, embeddings, words, vectors if words else None)
        content, own = guess(labeller, self.arrays, encoder, features), features.vectors
        posterior = None
        if vectors is not None and self.manifest.validation:
            posterior = directions(restored(Classifier, "classifier", self.arrays).posteriors(vectors))[0]
        if "taught.weights" in self.arrays and own is not None:
            content = np.vstack([content, guess_taught(self.arrays, own)])
        layout = colour.layout(picture.pixels, picture.opacity)
        return Example(
            content[:, 0], colour.bands(layout), posterior, None if own is None else own[0], layout.ravel()
        )

    def neighbours(self, cue: CueName, row: int) -> Integers:
        """Ids of the images nearest to the one at `row`. A collection that is filling stores none yet.

        By content that means by embedding, which tells apart much that the concepts do not.
        """
        if (name := f"{cue}-neighbours") in self.arrays:
            return self.index.ids[self.read(name, [row])[0]]
        if cue == "colour":
            distances = shortfall(self.arrays[cue][:, [row]].T, self.arrays[cue])[0]
        elif (vectors := self.index.vectors) is not None:
            distances = -(vectors @ vectors[row])
        else:
            return self.index.ids[:0]
        return self.index.ids[neighbours_of(row, distances)]

    @cached_property
    def colour_shares(self) -> Floats:
        """Each colour name's share (11, n) of each whole picture."""
        shares = np.zeros((len(colour.NAMES), len(self)), np.float32)
        for number in range(len(self.arrays["colour"])):
            shares[number % len(shares)] += self.read("colour", [number])[0]
        return shares

    @cached_property
    def main_colours(self) -> Flags:
        """Which colour names (11, n) are among each picture's main ones."""
        return self.colour_shares >= np.minimum(self.colour_shares.max(axis=0), MAIN_SHARE)

    @cached_property
    def concept_covers(self) -> Integers:
        """The id (c,) of an image that surely shows each concept: a sample's surest, if that will do."""
        sample = np.arange(0, len(self), 1 + len(self) // COVER_SAMPLE)
        chances = self.index.content.at(sample)
        rows = sample[chances.argmax(axis=1)]
        for rare in np.flatnonzero((chances.max(axis=1) <= LIKELY) & (np.array(self.manifest.counts) > 0)):
            rows[rare] = self.read("content", [int(rare)]).argmax()
        return self.index.ids[rows]

    def flagged(self, ids: Iterable[int]) -> Flags:
        """True (n,) at the rows of those of `ids` that are here."""
        flags = np.zeros(len(self), bool)
        flags[self.index.rows(ids)] = True
        return flags

    @cached_property
    def copy_counts(self) -> Integers:
        """How many other files (n,) each picture is."""
        counts = np.zeros(len(self), np.int32)
        if (table := self.arrays.get("copies")) is not None:
            counts[table[:, 1]] = np.bincount(table[:, 0])[table[:, 0]] - 1
        return counts

    def surplus(self, flags: Flags) -> Integers:
        """How many (k,) of the copies that each row of `flags` (k, m) picks out repeat another that it does.

        Its columns stand for `copy_rows`.
        """
        if not self.copies:
            return np.zeros(len(flags), int)
        starts = np.flatnonzero(np.diff(self.arrays["copies"][:, 0], prepend=-1))
        return np.count_nonzero(flags, axis=1) - np.logical_or.reduceat(flags, starts, axis=1).sum(axis=1)

    @cached_property
    def copy_rows(self) -> Integers:
        """The rows (m,) of all pictures that have copies, group by group."""
        return self.arrays["copies"][:, 1] if self.copies else np.empty(0, np.intp)

    @cached_property
    def concept_counts(self) -> list[int]:
        """How many pictures probably show each concept, when copies count once."""
        counts, content = np.array(self.manifest.counts, int), self.index.content
        parts = [content.at(self.copy_rows[block]) > LIKELY for block in blocks(len(self.copy_rows))]
        return (counts - (counts > 0) * self.surplus(np.hstack(parts)) if parts else counts).tolist()

    @cached_property
    def copies(self) -> list[Integers]:
        """The rows of each group of duplicates, best picture first."""
        if (table := self.arrays.get("copies")) is None or not len(table):
            return []
        return np.split(table[:, 1], np.flatnonzero(np.diff(table[:, 0])) + 1)


def vectors_in(arrays: Mapping[str, Array]) -> Array | None:
    """What says best what each image shows: its embedding, or failing that its Portmanteau histogram."""
    return arrays.get("embeddings", arrays.get("histograms"))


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
        except (FileNotFoundError, ValueError, EOFError):  # replaced since the pointer was read, or damaged
            tried = pointer.name
    _opened.pop(collection.pk, None)
    return None

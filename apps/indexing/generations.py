"""A generation: one commit of a collection's index, as searches see it."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from weakref import proxy

import numpy as np

from apps.indexing.derive.columns import (
    Batch,
    Said,
    concept_key,
    identity_columns,
    label_number,
    region_columns,
)
from apps.indexing.derive.concepts import ConceptLayer
from apps.indexing.derive.geometry import Geometry
from apps.indexing.derive.labellers import Labeller
from apps.indexing.derive.layers import models_of
from apps.indexing.derive.samples import label_pairs
from apps.indexing.extract.encoders import discreetly, index_encoder
from apps.indexing.extract.visual_words import example_words
from apps.indexing.facets import Facets
from apps.indexing.ranking_index import index_of
from apps.indexing.store.reader import Snapshot, live_snapshot
from apps.indexing.store.scan_columns import Summary, summary_of
from apps.indexing.writing_index import WritingIndex
from apps.library.models import Collection
from lookalike import colour
from lookalike.arrays import Flags, Floats, Integers
from lookalike.encoder import Encoder
from lookalike.imaging import Picture, decode
from lookalike.imaging.cropping import WHOLE, Box, cropped
from lookalike.ranking.index import Index
from lookalike.ranking.pairwise import nearest_to
from lookalike.ranking.presence import LIKELY, presence
from lookalike.ranking.query import Example
from lookalike.regions.lifts import names_thing
from lookalike.regions.looks import first_look, part_of
from lookalike.rows import EVERY, blocks
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.ris.learning import Validation
from lookalike.semantics.zero_shot import TextMatch, concept_vectors

MATCHES_KEPT = 10**7  # pairs of a text and an image, at about 10 bytes each
MAIN_SHARE = 0.2  # of a picture, for a colour to count as one of its main ones
MOST_NEWER = 2048  # pictures that are compared one by one, beside an image's stored neighbours
SAME_SPACE = 0.98  # the least cosine between two builds' embeddings of a text


class Generation:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.name, self.manifest = snapshot, snapshot.name, snapshot.manifest
        self.models = models_of(snapshot)
        self.labelling: ConceptLayer = self.models["concepts"]
        self._geometry: Geometry = self.models["geometry"]
        self.concepts = self.labelling.names
        self.validation: Validation | None = (
            self.models["semantics"].space.validation if "semantics" in self.models else None
        )
        # The text and the example stay the same through a search's rounds and slider moves.
        weak = proxy(self)  # a cycle would keep an old generation's files open until it is collected
        self.match = lru_cache(min(32, 1 + MATCHES_KEPT // len(self)))(lambda text: weak._match(text))
        self.example_in = lru_cache(32)(lambda file, box: weak.example(decode(file), box))

    def __len__(self) -> int:
        return len(self.snapshot)

    @cached_property
    def index(self) -> Index:
        return index_of(self.snapshot)

    @cached_property
    def facets(self) -> Facets:
        return Facets(self.snapshot)

    @cached_property
    def writing(self) -> WritingIndex:
        return WritingIndex(self.snapshot)

    @cached_property
    def concept_numbers(self) -> dict[str, int]:
        return {concept_key(concept): number for number, concept in enumerate(self.concepts)}

    @property
    def encoder(self) -> Encoder | None:
        return (
            index_encoder(self.manifest.model, self.manifest.encoder, self._agrees)
            if self.manifest.model
            else None
        )

    def _agrees(self, encoder: Encoder) -> bool:
        known = self.models[Labeller.ZERO_SHOT].background[:4]
        fresh = concept_vectors(everyday_concepts()[:4], encoder.embed_texts)
        return fresh.shape == known.shape and bool((fresh * known).sum(axis=1).min() > SAME_SPACE)

    @discreetly()
    def _match(self, text: str) -> TextMatch | None:
        """How likely each image (n,) is to show what free `text` says. None without an image-text model."""
        if (encoder := self.encoder) is None:
            return None
        subjects = self.snapshot.column("subjects", mapped=True)
        scorer = self.models[Labeller.ZERO_SHOT].scorer(encoder)
        return scorer.indexed_match(
            text, self.index.products, subjects if self.index.screen else subjects[EVERY]
        )

    def thing(self, text: str) -> Floats | None:
        """The direction (d,) in which regions were scored for a concept or free text, if they decided it."""
        labelling, number = self.labelling, self.concept_numbers.get(concept_key(text))
        if number is None:
            vector = match.vector if names_thing(text) and (match := self.match(text)) else None
        elif 0 <= (number := number - len(labelling.labels.names)) < len(labelling.named):
            vector = np.asarray(labelling.name_vectors)[number]
        else:
            vector = None
        return None if vector is None else self.models[Labeller.ZERO_SHOT].scorer().direction(vector)

    def probabilities(self, concepts: Sequence[int]) -> Floats:
        """(c, n)."""
        return np.array([self.index.content.descriptors[number] for number in concepts])

    def labelled(self, name: str) -> Flags:
        """The images (n,) that people gave this label, even if no model knows it yet."""
        rows, labels = label_pairs(self.snapshot)
        return np.bincount(rows[labels == label_number(name)], minlength=len(self)) > 0

    @discreetly()
    def example(self, whole: Picture, box: Box = WHOLE) -> Example:
        """The descriptors that what `box` holds would get as a member of the collection."""
        picture = cropped(whole, box)
        layout = colour.layout(picture.pixels, picture.opacity)
        batch = Batch(identity_columns([0], ["00" * 32], [Said([], "")]).__getitem__)
        batch["layouts"] = layout.reshape(1, -1)
        if encoder := self.encoder:
            look = first_look(encoder, picture.pixels)
            batch["embeddings"] = look.embedding[None]
            batch.update(region_columns([look.regions], encoder.dimensions))
        if portmanteau := self.models.get(Labeller.PORTMANTEAU):
            batch["words"] = [example_words(picture, portmanteau.vocabularies)]
        for model in self.models.values():
            batch.update(model.compute(batch))
        posterior, vector = (
            batch[name][0] if name in batch else None for name in ("posteriors", self._geometry.basis)
        )
        part = part_of(encoder, whole.pixels, box) if encoder and tuple(box) != WHOLE else None
        return Example(
            batch["content"][0], colour.bands(layout), posterior, vector, layout.ravel(), part=part
        )

    def neighbours(self, cue: str, row: int) -> Integers:
        """Ids of the images nearest to the one at `row`."""
        links, places, among = self.snapshot.links, self._neighbour_places, None
        newer = np.flatnonzero(places < 0)
        if (
            (table := links.get(f"{cue}-neighbours")) is not None
            and places[row] >= 0
            and len(newer) <= MOST_NEWER
        ):
            stored = self.index.rows(links["neighbours"].mapped["ids"][listed := table[places[row]]])
            if np.count_nonzero(places[stored] >= 0) == len(listed):  # or else nothing says who moves up
                among = np.union1d(stored, newer)
        return self.index.ids[nearest_to(self.index, row, among, by_colour=cue == "colour")]

    @cached_property
    def _neighbour_places(self) -> Integers:
        return self.snapshot.places_in("neighbours")

    @cached_property
    def colour_shares(self) -> Floats:
        """Each colour name's share (11, n) of each whole picture."""
        shares, bands = np.zeros((len(colour.NAMES), len(self)), np.float32), self.index.colour.descriptors
        for number in range(len(bands)):
            shares[number % len(shares)] += bands[number]
        return shares

    @cached_property
    def main_colours(self) -> Flags:
        """Which colour names (11, n) are among each picture's main ones."""
        return self.colour_shares >= np.minimum(self.colour_shares.max(axis=0), MAIN_SHARE)

    @cached_property
    def _summary(self) -> Summary:
        likely, chances, ids = zip(*map(summary_of, self.snapshot.segments), strict=True)
        return Summary(np.sum(likely, axis=0), np.hstack(chances), np.hstack(ids))

    @cached_property
    def counts(self) -> list[int]:
        """How many images probably show each concept: none, if chance explains the few that seem to."""
        likely, chances, _ = self._summary
        return [
            int(count) if count and presence(own[own > LIKELY], len(self)) > LIKELY else 0
            for count, own in zip(likely, chances, strict=True)
        ]

    @cached_property
    def concept_covers(self) -> Integers:
        """The id (c,) of the image that most surely shows each concept."""
        _, chances, ids = self._summary
        return ids[np.arange(len(ids)), chances.argmax(axis=1)]

    def flagged(self, ids: Iterable[int]) -> Flags:
        """True (n,) at the rows of those of `ids` that are here."""
        flags = np.zeros(len(self), bool)
        flags[self.index.rows(ids)] = True
        return flags

    @cached_property
    def copy_table(self) -> tuple[Integers, Integers]:
        """The group (m,) and the row (m,) of each picture that has copies, group by group and best first."""
        if "duplicates" not in self.snapshot.links:
            return np.empty(0, np.intp), np.empty(0, np.intp)
        known = self.snapshot.links["duplicates"].mapped
        rows = np.searchsorted(self.index.ids, known["ids"]).clip(max=len(self) - 1)
        is_there = self.snapshot.column("keys", mapped=True)[rows] == known["keys"]
        groups, rows = np.unique(known["groups"][is_there], return_inverse=True)[1], rows[is_there]
        has_copy = np.bincount(groups)[groups] > 1
        return groups[has_copy], rows[has_copy]

    @property
    def copy_rows(self) -> Integers:
        return self.copy_table[1]

    @cached_property
    def copy_counts(self) -> Integers:
        """How many other files (n,) each picture is."""
        counts, (groups, rows) = np.zeros(len(self), np.int32), self.copy_table
        counts[rows] = np.bincount(groups)[groups] - 1
        return counts

    @cached_property
    def copies(self) -> list[Integers]:
        """The rows of each group of duplicates, best picture first."""
        groups, rows = self.copy_table
        return np.split(rows, np.flatnonzero(np.diff(groups)) + 1) if len(rows) else []

    def surplus(self, flags: Flags) -> Integers:
        """How many (k,) of the copies that each row of `flags` (k, m) picks out repeat another that it does.

        Its columns stand for `copy_rows`.
        """
        if not len(self.copy_rows):
            return np.zeros(len(flags), int)
        starts = np.flatnonzero(np.diff(self.copy_table[0], prepend=-1))
        return np.count_nonzero(flags, axis=1) - np.logical_or.reduceat(flags, starts, axis=1).sum(axis=1)

    @cached_property
    def concept_counts(self) -> list[int]:
        """`counts`, when copies count once."""
        counts, content = np.array(self.counts, int), self.index.content
        parts = [content.at(self.copy_rows[block]) > LIKELY for block in blocks(len(self.copy_rows))]
        return (counts - (counts > 0) * self.surplus(np.hstack(parts)) if parts else counts).tolist()


_opened: dict[int, Generation] = {}


def live_generation(collection: Collection) -> Generation | None:
    if (snapshot := live_snapshot(collection)) is None:
        _opened.pop(collection.pk, None)
        return None
    if (generation := _opened.get(collection.pk)) is None or generation.snapshot is not snapshot:
        generation = _opened[collection.pk] = Generation(snapshot)
    return generation

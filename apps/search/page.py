"""What the search page shows for a state."""

from dataclasses import dataclass
from functools import cached_property

from apps.indexing.generations import Generation, concept_key
from apps.indexing.labellers import NEEDS_LABELS
from apps.library.models import Collection, Image
from apps.search.examples import kept_example
from apps.search.finding import MAX_LIMIT, Results, Search, find, images_in_order
from apps.search.state import PAGE_SIZES, State
from lookalike.ranking.query import Mark, Method, Round

SUGGESTIONS = 14
METHOD_TITLES = {
    Method.CLASSIC: "Concepts and colours (classic)",
    Method.QBSE: "Same kind of picture (QBSE)",
    Method.RIS: "Same kind, using captions (RIS)",
}


@dataclass(frozen=True)
class ConceptChoice:
    name: str
    count: int
    chosen: bool


@dataclass(frozen=True)
class SearchPage:
    collection: Collection
    generation: Generation
    state: State

    methods = METHOD_TITLES
    needs_labels = NEEDS_LABELS

    def results(self, *, last_page_only: bool) -> Results:
        state = self.state
        limit = state.page_size * (1 if last_page_only else min(state.pages, MAX_LIMIT // state.page_size))
        search = Search(
            text=state.text,
            concepts=state.concepts,
            examples=[kept_example(self.collection, self.generation, state.example)] if state.example else [],
            rounds=[Round(marks=dict.fromkeys(picks, Mark.LIKE)) for picks in state.rounds],
            weight=state.weight,
            method=state.method,
            offset=self.reached - limit,
            limit=limit,
        )
        return find(self.collection, self.generation, search)

    @property
    def reached(self) -> int:
        return self.state.page_size * self.state.pages

    @property
    def page_sizes(self) -> list[int]:
        return sorted({*PAGE_SIZES, self.state.page_size})

    @cached_property
    def concepts(self) -> list[ConceptChoice]:
        chosen = {concept_key(name) for name in self.state.concepts}
        counts = zip(self.generation.manifest.concepts, self.generation.manifest.counts, strict=True)
        choices = [ConceptChoice(name, count, concept_key(name) in chosen) for name, count in counts]
        return sorted(choices, key=lambda choice: (not choice.count, choice.name.casefold()))

    @property
    def common_concepts(self) -> list[tuple[str, State]]:
        """Starting points: what the collection holds most of, each with its search."""
        common = sorted(self.concepts, key=lambda choice: -choice.count)[:SUGGESTIONS]
        return [(each.name, self.state.changed(concepts=(each.name,))) for each in common if each.count]

    @property
    def chosen_concepts(self) -> list[tuple[str, State]]:
        """Each with the search that lacks it."""
        return [(name, self.state.without_concept(name)) for name in self.state.concepts]

    @cached_property
    def picks(self) -> list[tuple[Image, State]]:
        """Each with the search that lacks it."""
        images = images_in_order(self.collection, self.state.picks)
        return [(image, self.state.without_pick(image.pk)) for image in images]

    @property
    def without_example(self) -> State:
        return self.state.changed(example="")

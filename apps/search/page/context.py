"""What the search page shows for a state."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

from apps.indexing.derive.columns import concept_key
from apps.indexing.derive.folder_list import OFFERED, listed_folders
from apps.indexing.derive.labellers import NEEDS_LABELS
from apps.indexing.facets import Facet
from apps.indexing.status import CloserLook
from apps.library.files.location import shown_field_names
from apps.library.models import Collection, Image
from apps.search.browsing import commonest
from apps.search.keeping.shortlists import filtering_list, starred_among
from apps.search.models import Entry, Shortlist
from apps.search.page.fallback import Outcome, best_effort
from apps.search.page.outlines import Outlines, outlines_of_hit
from apps.search.page.rounds import parts_in
from apps.search.page.slider_note import SliderNote, slider_note
from apps.search.page.specimens import Specimen
from apps.search.page.state import State
from apps.search.page.timeline import Timeline, timeline_of
from apps.search.query.examples import stored_example
from apps.search.query.filters import NAMED
from apps.search.query.finding import Hit, Results, Search, find_in, lacking_for
from apps.search.query.scope import Scope
from apps.search.query.sorting import Sort, is_ranked, is_steered
from apps.search.query.values import MAX_LIMIT
from lookalike import colour
from lookalike.ranking.explanation import Reason
from lookalike.ranking.query import Goal, Mark, Method

PAGE_SIZES = (15, 30, 60, 120, 240)
SUGGESTIONS = 14
METHOD_TITLES = {
    Method.ADAPTIVE: "Learn from my picks",
    Method.CLASSIC: "By concepts and colours only",
    Method.QBSE: "Same kind of picture",
    Method.RIS: "Same kind, helped by captions",
}
GOAL_TITLES = {
    Goal.AUTO: "Decide for me",
    Goal.ONE: "One particular picture",
    Goal.MANY: "Many of a kind",
}
SORT_TITLES = {Sort.BEST: "Best match", Sort.NEWEST: "Newest first", Sort.OLDEST: "Oldest first"}
ORDERED = {"year": Facet.YEAR, "min_rating": Facet.STARS}
FILTER_TITLES = {
    "orientation": "{}",
    "min_width": "at least {:,} px wide",
    "min_height": "at least {:,} px high",
    "date_from": "from {}",
    "date_to": "until {}",
    "year": "in {}",
    "min_rating": "at least {} ★",
    "place": "in {}",
    "camera": "{}",
    "lens": "{}",
    "person": "with {}",
    "creator": "by {}",
    "colour_label": "{} label",
    "folder": "in {}",
    "label": "only {}",
    "tone": "{} only",
    "main_colour": "mainly {}",
    "not_in_shortlist": "not yet shortlisted",
}


@dataclass(frozen=True)
class ConceptChoice:
    name: str
    count: int
    chosen: bool


@dataclass(frozen=True)
class Tile:
    hit: Hit
    tick: Mark | None
    starred: bool
    first_weak: bool
    heading: str  # of the month or year that it begins
    reason: Reason | None
    closest: str  # the thumbnail of the pick or example that it is most like
    outlines: Outlines


@dataclass(frozen=True)
class Pick:
    """A picture in the dock."""

    image: Image
    mark: Mark
    fresh: bool  # not yet part of a round
    ticked: bool  # nor ranked by, so the dock holds it for the form
    starred: bool
    part: Specimen | None
    face: str  # the address of its thumbnail, or of that of its part


@dataclass(frozen=True)
class Coverage:
    """A collection's part in a search of all."""

    collection: Collection
    left_out: str  # why, if it is
    shortlist: Shortlist | None

    @cached_property
    def closer_look(self) -> CloserLook:
        return CloserLook(self.collection)


def search_of(scope: Scope, state: State) -> Search:
    filters = state.filters
    if filters.not_in_shortlist:
        own = filtering_list(scope, filters.not_in_shortlist, state.shortlist)
        filters = filters.model_copy(update={"not_in_shortlist": own and own.pk})
    # The classic loop only re-ranks, so it goes on showing what was passed over.
    rounds = [turn if state.method == Method.ADAPTIVE else replace(turn, shown=()) for turn in state.rounds]
    if state.trial.marks:
        rounds.append(replace(state.trial, shown=()))
    return Search(
        text=state.text,
        plain=state.plain,
        concepts=state.concepts,
        examples=[stored_example(scope, each.source, each.box, each.mark) for each in state.examples],
        rounds=rounds,
        palette=list(state.palette.items()),
        canvas=state.canvas,
        weight=state.weight,
        method=state.method,
        goal=state.goal,
        filters=filters,
        collapse=True,
        sort=state.sort,
    )


@dataclass(frozen=True)
class SearchPage:
    scope: Scope
    asked: State
    shortlists: list[Shortlist]  # whose pictures have stars
    last_page_only: bool = False

    orientations, tones = ("landscape", "portrait", "square"), ("colour", "monochrome")
    paints, colour_names = list(colour.PAINTS), colour.NAMES
    goals, needs_labels = GOAL_TITLES, NEEDS_LABELS

    @cached_property
    def outcome(self) -> Outcome:
        def rank(state: State) -> Results:
            search = search_of(self.scope, state)
            window = replace(
                search, start=self.asked.start, offset=self.skipped, limit=self.reached - self.skipped
            )
            return find_in(self.scope.corpus, window)

        return best_effort(self.asked, rank, in_detail=self.scope.user.is_staff)

    @property
    def state(self) -> State:
        return self.outcome.state

    @property
    def results(self) -> Results:
        return self.outcome.results

    @property
    def reached(self) -> int:
        return self.asked.page_size * min(
            self.asked.pages, self.scope.corpus.size // self.asked.page_size + 1
        )

    @property
    def skipped(self) -> int:
        size = self.asked.page_size
        return max(0, self.reached - size * (1 if self.last_page_only else MAX_LIMIT // size))

    @property
    def following(self) -> State:
        """One page more. Pictures starred meanwhile keep their places, or that page would skip as many."""
        filters = self.state.filters
        if filters.not_in_shortlist and filters.until_entry is None:
            last = Entry.objects.order_by("pk").values_list("pk", flat=True).last()
            filters = filters.model_copy(update={"until_entry": last or 0})
        return self.state.paged(self.state.pages + 1, filters=filters)

    @property
    def preceding(self) -> State:
        return self.state.paged(self.skipped // self.state.page_size)

    @cached_property
    def tiles(self) -> list[Tile]:
        hits = self.results.hits
        starred = starred_among(self.shortlists, [hit.image.pk for hit in hits])
        ticks = {} if self.last_page_only else self.state.ticks  # the page that it joins knows better
        parts = {} if self.last_page_only else parts_in(self.state.ticked)
        reasons = self.results.reasons if self.state.why else [None] * len(hits)
        return [
            Tile(
                hit,
                ticks.get(hit.image.pk),
                hit.image.pk in starred,
                place == self.weak_from,
                self.timeline.headings.get(place, "") if self.timeline else "",
                reason,
                self._closest(reason),
                outlines_of_hit(hit, parts.get(hit.image.pk)),
            )
            for place, (hit, reason) in enumerate(zip(hits, reasons, strict=True), self.skipped)
        ]

    def _closest(self, reason: Reason | None) -> str:
        if reason and reason.example is not None:
            return self.scope.url("example", self.state.examples[reason.example])
        return next((pick.face for pick in self.picks if reason and pick.image.pk == reason.pick), "")

    @cached_property
    def clear_matches(self) -> int | None:
        """How many results are strong matches, while words alone decide the ranking."""
        return None if is_steered(self.results.query) else self.results.strong_total

    @property
    def weak_from(self) -> int | None:
        """Where the strong matches end. An excluded word mixes them with the rest."""
        is_mixed = self.results.query.excluded or self.results.by_date
        return None if self.clear_matches and is_mixed else self.clear_matches

    @cached_property
    def timeline(self) -> Timeline | None:
        return timeline_of(self.results.by_date)

    @property
    def total(self) -> int:
        """With those that the timeline has jumped over."""
        return self.results.total + (self.timeline.skipped if self.timeline else 0)

    @property
    def sorts(self) -> list[tuple[str, str, bool]]:
        """Each order's value, its title, and whether it is in use. Blank is the search's usual one."""
        usual = Sort.BEST if is_ranked(self.results.query) else Sort.NEWEST
        chosen = self.state.sort or usual
        offered = [sort for sort in Sort if sort != Sort.BEST or sort in (usual, chosen)]
        return [("" if sort == usual else sort, SORT_TITLES[sort], sort == chosen) for sort in offered]

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        """For each filter by name, what the collections have most of."""
        return {name: commonest(self.scope.corpus, facet) for name, facet in (NAMED | ORDERED).items()}

    @property
    def slider_note(self) -> SliderNote | None:
        return slider_note(self.results.query, undone=bool(self.state.undone))

    @property
    def methods(self) -> dict[Method, str]:
        return {
            method: title
            for method, title in METHOD_TITLES.items()
            if not all(lacking_for(method, member.generation) for member in self.scope.corpus)
        }

    @property
    def page_sizes(self) -> list[int]:
        return sorted({*PAGE_SIZES, self.state.page_size})

    @cached_property
    def concepts(self) -> list[ConceptChoice]:
        chosen = {concept_key(name) for name in self.state.concepts}
        counts, names = Counter[str](), self.scope.corpus.concepts
        for generation in (member.generation for member in self.scope.corpus):
            counts.update(
                {key: generation.concept_counts[at] for key, at in generation.concept_numbers.items()}
            )
        choices = [ConceptChoice(name, counts[key], key in chosen) for key, name in names.items()]
        return sorted(choices, key=lambda choice: (not choice.count, choice.name.casefold()))

    def _commonest(self, count: int) -> list[str]:
        choices = sorted(self.concepts, key=lambda choice: -choice.count)[:count]
        return [each.name for each in choices if each.count]

    @property
    def common_concepts(self) -> list[str]:
        """Starting points: what the collections hold most of."""
        return self._commonest(SUGGESTIONS)

    @property
    def labels(self) -> list[str]:
        return sorted(self._commonest(OFFERED), key=str.casefold)

    @property
    def folders(self) -> list[str]:
        """Each collection has its share of the list."""
        lists = [listed_folders(member.collection) for member in self.scope.corpus]
        paths = dict.fromkeys(path for turn in zip_longest(*lists) for path in turn if path)
        return sorted(list(paths)[:OFFERED], key=str.casefold)

    @property
    def coverage(self) -> list[Coverage]:
        reasons = self.scope.left_out(self.results.left_out)
        shortlists = {each.collection_id: each for each in self.shortlists}
        return [
            Coverage(each, reasons.get(each.name, ""), shortlists.get(each.pk))
            for each in self.scope.collections
        ]

    @property
    def palette(self) -> list[tuple[str, int | None]]:
        chosen = self.state.palette
        return [(name, chosen.get(name)) for name in dict.fromkeys([*self.paints, *chosen])]

    @cached_property
    def field_names(self) -> list[str]:
        lists = (
            shown_field_names(member.collection.field_names, with_location=member.with_location)
            for member in self.scope.corpus
        )
        return list(dict.fromkeys(name for names in lists for name in names))

    @property
    def named_filters(self) -> list[tuple[str, str, str]]:
        """The name, title and value of each that is set or has something to offer."""
        values = {name: getattr(self.state.filters, name) or "" for name in NAMED}
        titles = {name: name.replace("_", " ").capitalize() for name in NAMED}
        return [(name, titles[name], value) for name, value in values.items() if value or self.choices[name]]

    @property
    def field_filters(self) -> list[tuple[str, str]]:
        return list(self.state.filters.fields.items())

    @property
    def active_filters(self) -> list[tuple[str, str]]:
        """Each with the action that removes it."""
        values = self.state.filters.model_dump(exclude_none=True, exclude={"fields", "until_entry"})
        titles = [(FILTER_TITLES[name].format(value), f"unfilter:{name}") for name, value in values.items()]
        return titles + [(f"{name}: {text}", f"unfield:{name}") for name, text in self.field_filters]

    @cached_property
    def picks(self) -> list[Pick]:
        """All but the ticks that are on this page's tiles."""
        state, tiles = self.state, {hit.image.pk for hit in self.results.hits}
        ticks = {pk: mark for pk, mark in state.ticks.items() if pk not in tiles}
        marks = {**state.marks, **state.trial.marks, **ticks}
        starred, fresh = starred_among(self.shortlists, list(marks)), {*state.trial.marks, *ticks}
        parts = state.parts
        return [
            Pick(
                image,
                marks[image.pk],
                image.pk in fresh,
                image.pk in ticks,
                image.pk in starred,
                part := parts.get(image.pk),
                self.scope.url("example", part) if part else image.thumbnail_url,
            )
            for image in self.scope.images(list(marks))
        ]

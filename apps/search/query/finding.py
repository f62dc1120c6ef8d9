"""One search, from words, pictures and marks to a page of images. Every interface calls `find_in`."""

import datetime
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from apps.indexing.extract.writing import lines_of
from apps.indexing.generations import Generation
from apps.library.models import Collection, Image
from apps.search.query.boxes import place_of
from apps.search.query.corpus import Corpus, Member, RefusedError
from apps.search.query.federating import ExamplePicture, Group, each_file_once, grouped, rank_groups
from apps.search.query.filters import Filters, NothingPassesError
from apps.search.query.parser import Meaning, UnknownConceptError
from apps.search.query.scope import images_among
from apps.search.query.sentence import Understanding, Wording, read_words
from apps.search.query.sorting import ByDate, Sort, is_ranked
from lookalike.arrays import Flags
from lookalike.colour import paint_named
from lookalike.errors import UserError
from lookalike.imaging.cropping import Box
from lookalike.ranking.explanation import Reason
from lookalike.ranking.federated import gathered
from lookalike.ranking.narrowing import RESULTS, narrowing_concepts
from lookalike.ranking.query import Goal, Method, Query, Round
from lookalike.ranking.rank import Ranking

DEFAULT_METHOD = Method.ADAPTIVE
MOST_RECALLED = 20
MOST_REASONS = 5  # in one message


@dataclass(frozen=True)
class Search:
    text: str = ""
    plain: Sequence[str] = ()  # parts of the text that are to be taken as words
    concepts: Sequence[str] = ()
    examples: Sequence[ExamplePicture] = ()
    rounds: Sequence[Round] = ()
    palette: Sequence[tuple[str, float]] = ()
    canvas: Sequence[str | None] = ()
    weight: float = 0.5
    method: Method = DEFAULT_METHOD
    goal: Goal = Goal.AUTO
    filters: Filters = field(default_factory=Filters)
    collapse: bool = False  # show one picture of each group of duplicates
    rejected: Sequence[int] = ()  # left out with their copies, and otherwise without effect
    sort: Sort | None = Sort.BEST  # None is the newest first while there is nothing to rank by
    start: datetime.date | None = None  # the month at which results by date begin
    offset: int = 0
    limit: int = 30


@dataclass(frozen=True)
class Hit:
    image: Image
    score: float
    copies: int  # how many other files are this picture
    strong: bool | None  # whether there is real evidence for the words, if there are any
    box: Box | None = None  # where it matched, unless it did as a whole
    written: str = ""  # the words in it that matched, if `box` is around some


@dataclass(frozen=True)
class Results:
    corpus: Corpus  # the collections that took part
    left_out: dict[Collection, str]  # and why the others could not
    wanted: Meaning | None
    understanding: Understanding
    groups: list[Group]
    by_date: ByDate | None
    ranking: Ranking
    repeats: Sequence[int] = ()  # left out so far, as files that another collection has shown

    @property
    def total(self) -> int:
        return self.ranking.total

    @property
    def query(self) -> Query:
        """As one of the collections was asked."""
        return self.groups[0].federation.queries[0]

    @cached_property
    def hits(self) -> list[Hit]:
        sought, hits = self.wanted.sought if self.wanted else (), self.plain_hits
        lines = lines_of([hit.image.digest for hit in hits]) if sought else {}
        regions = ChainMap(*(group.sought.boxes(self.ranking.ids.tolist()) for group in self.groups))
        places = (
            place_of(
                lines.get(hit.image.digest, ()), sought, regions[hit.image.pk], is_strong=bool(hit.strong)
            )
            for hit in hits
        )
        return [replace(hit, **place._asdict()) for hit, place in zip(hits, places, strict=True)]

    @cached_property
    def plain_hits(self) -> list[Hit]:
        """Without their boxes, which take a look at each picture's regions and text."""
        scores = dict(zip(self.ranking.ids.tolist(), self.ranking.scores.tolist(), strict=True))
        holders, hits = self.corpus.holders(scores), []
        for image in images_among([member.collection for member in self.corpus], list(scores)):
            member = holders[image.pk]
            row = member.generation.index.rows([image.pk])[0]
            strong = bool(self.corpus.part(self.wanted.strong, member)[row]) if self.wanted else None
            hits.append(Hit(image, scores[image.pk], int(member.generation.copy_counts[row]), strong))
        return hits

    @cached_property
    def reasons(self) -> list[Reason]:
        ids = [hit.image.pk for hit in self.hits]
        reasons = {pk: reason for group in self.groups for pk, reason in group.explain(ids).items()}
        return [replace(reasons[hit.image.pk], written=hit.written or None) for hit in self.hits]

    @cached_property
    def strong_total(self) -> int | None:
        """How many of all the results are strong matches for the words."""
        if self.wanted is None:
            return None
        repeated = np.count_nonzero(self.wanted.strong & self.corpus.flagged(lambda _: self.repeats))
        return sum(group.count(_strong(self.corpus, self.wanted)) for group in self.groups) - int(repeated)

    @property
    def narrowing(self) -> list[str]:
        """Concepts that would narrow these results."""
        ids, names = self.ranking.ids[:RESULTS].tolist(), list(self.corpus.concepts.values())
        numbers = {key: number for number, key in enumerate(self.corpus.concepts)}
        index = gathered([member.source for member in self.corpus], ids, numbers)
        named = [numbers[key] for key in self.wanted.concepts] if self.wanted else []
        return [names[number] for number in narrowing_concepts(index, ids, named)]


def find(collection: Collection, generation: Generation, search: Search) -> Results:
    """In one collection, without regard to where its pictures were taken."""
    return find_in(Corpus([Member(collection, generation)]), search)


def find_in(everything: Corpus, search: Search) -> Results:
    """A collection that cannot take part is left out. Only if none can is the search refused."""
    refusals: dict[Member, UserError] = {}
    search = replace(search, offset=min(search.offset, everything.size))  # a larger one may overflow
    while corpus := Corpus(member for member in everything if member not in refusals):
        try:
            wording, queries = _queries(corpus, search)
            groups = grouped(queries, search.examples, everything, wording.wanted)
        except RefusedError as refused:
            refusals |= refused.reasons
        else:
            wanted = wording.wanted
            rank = partial(rank_groups, groups, _strong(corpus, wanted))
            query, by_date = groups[0].federation.queries[0], None
            if (sort := search.sort or (Sort.BEST if is_ranked(query) else Sort.NEWEST)) != Sort.BEST:
                by_date = ByDate.of(groups, _strong(corpus, wanted), rank, sort, search.start)
                rank = partial(by_date.rank)
            found = partial(
                Results, corpus, _reasons(refusals), wanted, wording.understanding, groups, by_date
            )
            if search.collapse and len(everything) > 1:
                return found(*each_file_once(rank, query, everything, search.offset, search.limit))
            return found(rank(search.offset, search.limit))
    raise _refusal(everything, refusals)


def _queries(corpus: Corpus, search: Search) -> tuple[Wording, dict[Member, Query]]:
    """What the words mean, and each collection's query, but for the examples."""
    corpus.each(lambda member: _check_method(search.method, member.generation))
    wording = read_words(corpus, search.text, search.concepts, search.plain)
    painted = [paint_named(cell) if cell else None for cell in search.canvas]
    wanted, palette = wording.wanted, [(paint_named(name), weight) for name, weight in search.palette]
    heaviest = max((weight for _, weight in palette), default=1.0)
    common = Query(
        rounds=search.rounds,
        palette=palette + [(paint_named(name), heaviest) for name in wording.colours],
        canvas=painted if any(painted) else wording.canvas,
        weight=search.weight,
        method=search.method,
        goal=search.goal,
        recalled=_recalled(corpus, wanted),
    )
    if search.method in (Method.QBSE, Method.RIS) and (common.palette or common.canvas or wording.excluded):
        raise UserError(f"Method “{search.method}” takes no colours or excluded words. Use “adaptive”.")
    could_outweigh_words = search.rounds or search.examples or common.palette or common.canvas

    def query_of(member: Member) -> Query:
        generation, own = member.generation, partial(corpus.part, member=member)
        allowed = search.filters.allowed(member)
        if (passing := own(wording.allowed)) is not None:
            allowed = passing if allowed is None else allowed & passing
        query = replace(common, allowed=allowed, excluded=[own(word) for word in wording.excluded])
        if wanted and wording.is_ranked:
            first = wording.preferred if wanted.identified is None else wanted.identified
            query = replace(
                query, phrase=own(wanted.match), pinned=own(first) if could_outweigh_words else None
            )
        if search.rejected:
            query = replace(query, allowed=_without(generation, query, search.rejected))
        if search.collapse and len(generation.copy_rows):
            merits = (wanted.named, wanted.strong, wanted.identified) if wanted else ()
            query = replace(query, allowed=_one_of_each(generation, query, [own(each) for each in merits]))
        return query

    return wording, dict(zip(corpus, corpus.each(query_of), strict=True))


def _strong(corpus: Corpus, wanted: Meaning | None) -> dict[Member, Flags | None]:
    return {member: corpus.part(wanted and wanted.strong, member) for member in corpus}


def _reasons(refusals: Mapping[Member, UserError]) -> dict[Collection, str]:
    return {
        member.collection: error.complaint if isinstance(error, UnknownConceptError) else str(error)
        for member, error in refusals.items()
    }


def _refusal(corpus: Corpus, refusals: Mapping[Member, UserError]) -> UserError:
    """One error for all the collections."""
    errors = list(refusals.values())
    unknown = [error.text for error in errors if isinstance(error, UnknownConceptError)]
    if len(unknown) == len(errors) > 1 and len(set(unknown)) == 1:
        return UnknownConceptError(unknown[0], corpus.concepts.values(), "No collection has the")
    if len(set(map(str, errors))) == 1:
        return errors[0]
    reasons = [f"{collection}: {reason}" for collection, reason in _reasons(refusals).items()]
    is_empty = any(isinstance(error, NothingPassesError) for error in errors)
    return (NothingPassesError if is_empty else UserError)(" ".join(reasons[:MOST_REASONS]))


def _check_method(method: Method, generation: Generation) -> None:
    if lack := lacking_for(method, generation):
        raise UserError(f"Method “{method}” needs {lack}, which this collection does not have yet.")


def lacking_for(method: Method, generation: Generation) -> str:
    """What a collection would need for `method` to work, if anything."""
    if method == Method.QBSE and generation.index.posteriors is None:
        return "pictures with two or more different labels, or captions"
    if method == Method.RIS and generation.index.regularised is None:
        return "captions on pictures of two or more kinds"
    return ""


def images_in_order(collection: Collection, ids: Sequence[int]) -> list[Image]:
    return images_among([collection], ids)


def _recalled(corpus: Corpus, wanted: Meaning | None) -> list[int]:
    """A name finds its picture even if it has been seen, unless so many bear it that rounds would stall."""
    if wanted is None or wanted.identified is None or np.count_nonzero(wanted.identified) > MOST_RECALLED:
        return []
    return corpus.ids(wanted.identified).tolist()


def _without(generation: Generation, query: Query, ids: Sequence[int]) -> Flags:
    unwanted = generation.flagged(ids)
    if len(generation.copy_rows):
        groups, rows = generation.copy_table
        unwanted[rows[np.isin(groups, groups[unwanted[rows]])]] = True
    return ~unwanted if query.allowed is None else query.allowed & ~unwanted


def _one_of_each(generation: Generation, query: Query, merits: Sequence[Flags | None]) -> Flags:
    """Of each group, allow one copy that passes: the one that the words fit best, and else the best."""
    allowed = np.ones(len(generation), bool) if query.allowed is None else query.allowed.copy()
    groups, rows = generation.copy_table
    seen, recalled = (generation.flagged(ids)[rows] for ids in (query.seen(), query.recalled))
    open_ = allowed[rows] & (recalled | ~np.isin(groups, groups[seen]))
    allowed[rows] = False
    groups, rows = groups[open_], rows[open_]
    order = np.lexsort([np.arange(len(rows)), *(~each[rows] for each in merits if each is not None)])
    allowed[rows[order[np.unique(groups[order], return_index=True)[1]]]] = True
    return allowed

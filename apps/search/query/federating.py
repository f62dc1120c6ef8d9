"""Ranking a corpus: which of its collections are scored together, and how marks reach the others."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from apps.indexing.cache import remembered
from apps.indexing.generations import Generation
from apps.library.batches import batches
from apps.library.files.renditions import rendition
from apps.library.models import Image
from apps.search.query.corpus import Corpus, Member
from apps.search.query.parser import Meaning
from apps.search.query.parts import Sought, boxed_parts
from apps.search.query.scope import images_among
from lookalike.arrays import Flags
from lookalike.errors import UserError
from lookalike.imaging import UnreadableImageError
from lookalike.imaging.cropping import WHOLE
from lookalike.ranking.explanation import Reason
from lookalike.ranking.federated import Federation, example_at, fused, joint_calibration, translated
from lookalike.ranking.query import FOR_COLOUR, FOR_CONTENT, Example, Mark, Method, Query
from lookalike.ranking.rank import Ranking

MOST_DESCRIBED = 10  # of the latest marks, for a collection with another encoder. The rest give their colours


@dataclass(frozen=True)
class ExamplePicture:
    """An example picture, which each encoder describes in its own way."""

    describe: Callable[[Generation], Example]
    mark: Mark = Mark.LIKE


@dataclass(frozen=True, eq=False)
class Group:
    """Collections that are scored together."""

    corpus: Corpus
    federation: Federation
    picks: list[int | None]  # for each example, the marked picture of another group that it stands for
    sought: Sought

    def explain(self, ids: Sequence[int]) -> dict[int, Reason]:
        own = list(self.corpus.holders(ids))
        return dict(zip(own, map(self._with_pick, self.federation.explain(own)), strict=True)) if own else {}

    def count(self, flags: Mapping[Member, Flags | None]) -> int:
        """How many of the results are flagged."""
        return sum(
            int(np.count_nonzero(own & member.generation.index.remaining(query)))
            for member, query in zip(self.corpus, self.federation.queries, strict=True)
            if (own := flags[member]) is not None
        )

    @property
    def pinned(self) -> dict[Member, Flags | None]:
        return dict(zip(self.corpus, (query.pinned for query in self.federation.queries), strict=True))

    @property
    def is_blind(self) -> bool:
        """Whether the marks ask for content alone, of which this group knows nothing."""
        query = self.federation.queries[0]
        by_colour = query.weight < 1 and (query.marked(*FOR_COLOUR) or query.examples_marked(*FOR_COLOUR))
        return not by_colour and self.federation.sources[0].index.vectors is None

    def _with_pick(self, reason: Reason) -> Reason:
        pick = None if reason.example is None else self.picks[reason.example]
        return reason if pick is None else replace(reason, pick=pick, example=None)


def grouped(
    queries: Mapping[Member, Query],
    pictures: Sequence[ExamplePicture],
    everything: Corpus,
    meaning: Meaning | None,
) -> list[Group]:
    """Marks count from `everything`, which includes collections that the search leaves out."""
    query = next(iter(queries.values()))
    marks = query.latest_marks()
    kinds = {*marks.values(), *(picture.mark for picture in pictures)}
    # A box says nothing of the whole picture's colours.
    is_all_colour = query.weight == 0 and kinds & {*FOR_COLOUR, Mark.UNLIKE} and not query.latest_boxes()
    by_classes = query.method in (Method.QBSE, Method.RIS)  # which are each collection's own
    by_content = kinds & {*FOR_CONTENT, Mark.UNLIKE} and not is_all_colour

    def space(member: Member) -> object:
        """Words and colours compare everywhere."""
        return member if kinds and by_classes else member.space if by_content else None

    spaces: dict[object, list[Member]] = {}
    for member in queries:
        spaces.setdefault(space(member), []).append(member)
    holders, groups = everything.holders(marks), []
    boxed = boxed_parts(query, holders) if query.method == Method.ADAPTIVE else {}
    for members in spaces.values():
        first = members[0]
        parts = {pk: part for pk, part in boxed.items() if space(holders[pk]) == space(first)}
        elsewhere = [pk for pk in marks if pk in holders and holders[pk] not in members and pk not in parts]
        strange = [pk for pk in elsewhere if space(holders[pk]) != space(first) and marks[pk] != Mark.COLOUR]
        examples = Corpus([first]).each(partial(_described, pictures))[0]
        examples += [
            _carried(pk, query, holders[pk], first, anew=pk in strange[-MOST_DESCRIBED:]) for pk in elsewhere
        ]
        rounds = [
            replace(turn, boxes={pk: box for pk, box in turn.boxes.items() if pk in parts})
            for turn in query.rounds
        ]
        sought, marked = Sought.by_words(members, meaning), partial(replace, examples=examples, rounds=rounds)
        sought = sought.with_marks(marked(query), list(parts.values())) if by_content else sought
        own = [marked(queries[member], parts=sought.evidence(member)) for member in members]
        picks = [*(None for _ in pictures), *elsewhere]
        groups.append(Group(Corpus(members), _federation(members, own), picks, sought))
    return groups


def rank_groups(
    groups: Sequence[Group], strong: Mapping[Member, Flags | None], offset: int, limit: int
) -> Ranking:
    """Where ranks are fused, a group has an early turn for each of its exact names and `strong` matches."""
    if len(groups) == 1:
        return groups[0].federation.rank(offset=offset, limit=limit)
    leads, stop = [], offset + limit
    for group in groups:
        matches = group.count(strong)
        leads.append((group.count(group.pinned), matches, matches if group.is_blind else group.corpus.size))
    return fused([group.federation.rank(limit=stop) for group in groups], leads, offset, stop)


def each_file_once(
    rank: Callable[[int, int], Ranking], query: Query, everything: Corpus, offset: int, limit: int
) -> tuple[Ranking, list[int]]:
    """A page of `rank` without the files that came earlier, or in a round, from another collection.

    Also returns the ids left out. They are looked for only some way past the page, so the total may be high.
    """
    depth = stop = offset + limit
    seen = set(_digests(everything.holders(query.seen())).values())
    while True:
        ranking = rank(0, depth := 2 * depth)
        digests, places, repeats = _digests(ids := ranking.ids.tolist()), dict[str | int, int](), []
        for place, pk in enumerate(ids):
            digest = digests.get(pk, pk)
            if digest in places or (digest in seen and pk not in query.recalled):
                repeats.append(pk)
            else:
                places[digest] = place
        if len(places) >= stop or depth >= ranking.total:
            page = list(places.values())[offset:stop]
            return Ranking(ranking.ids[page], ranking.scores[page], ranking.total - len(repeats)), repeats


def _digests(ids: Iterable[int]) -> dict[int, str]:
    rows = Image.objects.exclude(digest="").values_list("pk", "digest")
    return {pk: digest for pks in batches(ids) for pk, digest in rows.filter(pk__in=pks)}


def _federation(members: Sequence[Member], queries: Sequence[Query]) -> Federation:
    sources, names = [each.source for each in members], [each.generation.name for each in members]
    same_encoder = len({each.space for each in members}) == 1
    measuring = partial(joint_calibration, sources, with_vectors=same_encoder)
    return Federation(sources, queries, same_encoder, partial(remembered, ("calibration", *names), measuring))


def _described(pictures: Sequence[ExamplePicture], member: Member) -> list[Example]:
    return [replace(picture.describe(member.generation), mark=picture.mark) for picture in pictures]


def _carried(image: int, query: Query, holder: Member, member: Member, *, anew: bool) -> Example:
    """The `holder`'s picture as an example for `member`, which may describe it `anew` from its pixels."""
    mark, box = query.latest_marks()[image], query.latest_boxes().get(image, WHOLE)
    for found in images_among([holder.collection], [image]) if anew else ():
        with suppress(UserError, UnreadableImageError):  # its colours still count
            return replace(member.generation.example_in(rendition("preview", found), box), mark=mark)
    example = example_at(holder.generation.index, image, mark)
    example = example if holder.space == member.space else replace(example, vector=None)
    return translated([example], holder.source.concepts, member.source.concepts)[0]

"""Keeping one of several copies of a picture. It takes over all that people gave the others."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from django.db import transaction
from django.db.models import Count
from django.http import QueryDict

from apps.indexing.generations import live_generation
from apps.indexing.models import TaughtConcept
from apps.library.files.originals import open_original
from apps.library.metadata.precedence import inherit
from apps.library.models import Collection, Image
from apps.library.removal import remove_images
from apps.search.browsing import duplicate_groups
from apps.search.models import Entry, SavedSearch
from apps.search.page.rounds import picks_in, round_of
from apps.search.page.state import State, parse_state
from lookalike.errors import UserError
from lookalike.ranking.query import Round

STALE = "These pictures have changed since the page was shown, so nothing was removed. Look at them again."

Value = TypeVar("Value")


@dataclass(frozen=True)
class Copy:
    """One of a group, and how often people's work refers to it."""

    image: Image
    stars: int
    searches: int
    concepts: list[str]
    can_part: bool  # files with the very same bytes cannot differ

    @property
    def fields(self) -> list[tuple[str, str]]:
        return list(self.image.fields.items())


def described_copies(collection: Collection, groups: Sequence[Sequence[Image]]) -> list[list[Copy]]:
    entries = Entry.objects.filter(image__in=[image for group in groups for image in group])
    stars = dict(entries.filter(shortlist__trashed=None).values_list("image").annotate(Count("pk")))
    states = map(_state_of, collection.saved_searches.all())
    searches, taught = Counter(pk for state in states for pk in _named_in(state)), collection.taught.all()
    return [
        [
            Copy(
                image,
                stars.get(image.pk, 0),
                searches[image.pk],
                [each.name for each in taught if image.pk in each.positives + each.negatives],
                any(other.digest != image.digest for other in group),
            )
            for image in group
        ]
        for group in groups
    ]


def keep_only(collection: Collection, keeper_id: int, shown: Mapping[int, str]) -> list[Image]:
    """Put the other copies in the trash, and return them. `shown` has the digests that the admin saw."""
    if (keeper := collection.images.readable().filter(pk=keeper_id).first()) is None:
        raise UserError(STALE)
    try:
        open_original(keeper).close()
    except OSError as error:
        raise UserError(f"{keeper} cannot be read as it was indexed, so nothing was removed.") from error
    generation = live_generation(collection)
    group = next(
        (each for each in (duplicate_groups(generation) if generation else []) if keeper_id in each), []
    )
    with transaction.atomic():
        images = collection.images.readable().select_for_update().order_by("pk").in_bulk(shown)
        digests = {image.digest for image in images.values()}
        if (
            keeper_id not in images
            or any(
                pk not in group or image.changed or image.digest != shown[pk] for pk, image in images.items()
            )
            or collection.partings.filter(digest__in=digests, other__in=digests).exists()
        ):
            raise UserError(STALE)
        copies = [image for pk, image in images.items() if pk != keeper_id]
        for copy in copies:
            inherit(keeper, copy)
        ids = {copy.pk for copy in copies}
        take_over(collection, keeper_id, ids)
        remove_images(collection, sorted(ids), keeper)
    return copies


def take_over(collection: Collection, keeper: int, copies: set[int]) -> None:
    _take_stars(keeper, copies)
    _take_searches(collection, keeper, copies)
    _take_lessons(collection, keeper, copies)


def _take_stars(keeper: int, copies: set[int]) -> None:
    """The keeper gets a copy's place on each list, and the copy stays on it for when it is brought back."""
    for entry in Entry.objects.filter(image__in=copies).order_by(*Entry.in_order()):
        if not Entry.objects.filter(shortlist=entry.shortlist_id, image=keeper).exists():
            Entry.objects.filter(pk=entry.pk).update(image=keeper)
            Entry.objects.create(shortlist_id=entry.shortlist_id, image_id=entry.image_id, place=entry.place)


def _take_searches(collection: Collection, keeper: int, copies: set[int]) -> None:
    def keyed(values: Mapping[int, Value]) -> dict[int, Value]:
        """The keeper's own mark counts for more than a copy's."""
        kept = {pk: value for pk, value in values.items() if pk not in copies}
        return {keeper if pk in copies else pk: value for pk, value in values.items()} | kept

    def redirected(rounds: Sequence[Round]) -> tuple[Round, ...]:
        return tuple(round_of(keyed(picks_in(turn)), keyed(dict.fromkeys(turn.shown))) for turn in rounds)

    sources = set(map(str, copies))
    for search in SavedSearch.with_trashed.filter(collection=collection):
        state = _state_of(search)
        examples = (
            replace(each, source=str(keeper)) if each.source in sources else each for each in state.examples
        )
        changed = state.ticking(keyed(picks_in(state.ticked))).changed(
            rounds=redirected(state.rounds),
            trial=redirected([state.trial])[0],
            earlier=redirected(state.earlier),
            examples=tuple(examples),
            pages=state.pages,
        )
        if changed.query_string != state.query_string:
            SavedSearch.with_trashed.filter(pk=search.pk).update(query_string=changed.query_string)


def _take_lessons(collection: Collection, keeper: int, copies: set[int]) -> None:
    for concept in TaughtConcept.with_trashed.filter(collection=collection).select_for_update():
        for marked in (concept.positives, concept.negatives):
            if copies & set(marked) and keeper not in concept.positives + concept.negatives:
                marked.append(keeper)
                concept.save(update_fields=["positives", "negatives"])


def _state_of(search: SavedSearch) -> State:
    return parse_state(QueryDict(search.query_string.removeprefix("?")))


def _named_in(state: State) -> set[int]:
    examples = (int(each.source) for each in state.examples if each.source.isdecimal())
    return {*state.marks, *state.fresh, *examples}

"""Doing at start-up what the first search would otherwise wait for."""

import mmap
from contextlib import suppress

from apps.indexing.generations import Generation, live_generation
from apps.library.models import Collection
from apps.search.query.finding import Search, find
from lookalike.errors import UserError
from lookalike.ranking.query import Mark, Round


def warm_up() -> None:
    """One collection loads the text model and the kernels for all. Large ones have their own files to map."""
    warm = False
    for collection in Collection.objects.all():
        if (generation := live_generation(collection)) and (generation.index.screen or not warm):
            with suppress(UserError):  # the search page will say what is wrong
                _rehearse(collection, generation)
                warm = True


def _rehearse(collection: Collection, generation: Generation) -> None:
    shown = generation.index.ids[:2].tolist()
    rounds = [Round(shown, {shown[0]: Mark.LIKE})]
    find(collection, generation, Search(rounds=rounds, palette=[("red", 1)]))
    results = find(collection, generation, Search("a first search", rounds=rounds, collapse=True))
    _ = results.hits, results.narrowing
    if (screen := generation.index.screen) and screen.content_codes:
        for part in screen.content_codes.nibbles.parts:  # every text reads different rows of them
            part.ravel()[:: mmap.PAGESIZE].max()

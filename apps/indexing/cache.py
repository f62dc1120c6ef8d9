"""Answers that take a pass over a collection's rows, kept by each process for the next request."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

from apps.jobs.models import Run
from apps.library.models import Collection

REMEMBERED = 64  # answers, most of them one byte an image

Answer = TypeVar("Answer")


def remembered(question: Hashable, work: Callable[[], Answer]) -> Answer:
    """What `work` gave for this `question` before, or gives now. Callers must not change it."""
    if not (known := _answers_to(question)):
        known.append(work())
    return known[0]


def until_changed(collection: Collection, question: Hashable, work: Callable[[], Answer]) -> Answer:
    """Like `remembered`, for as long as the collection's image rows stay as they are.

    Rows change in a run of the foreground, or by an edit, which then starts such a run.
    """
    # Read first, so that an answer is never filed under a run that starts while it is worked out.
    runs = Run.objects.filter(subject=collection.subject, background=False)
    last = runs.order_by("pk").values_list("pk", flat=True).last()
    if runs.under_way().exists():
        return work()
    return remembered((collection.pk, collection.created, last, question), work)


@lru_cache(REMEMBERED)
def _answers_to(question: Hashable) -> list[Any]:
    return []

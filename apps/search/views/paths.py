"""The paths of a search's picks, or of the pictures that a page shows."""

import re

from django.http import HttpRequest, HttpResponse

from apps.search.keeping.paths import paths_response
from apps.search.page.state import parse_state
from apps.search.query.scope import requested_scope
from lookalike.ranking.query import Mark

WANTED = [mark for mark in Mark if mark != Mark.UNLIKE]


def paths(request: HttpRequest, name: str | None = None) -> HttpResponse:
    """The address is the search form's, in which `listed` names the results so far."""
    if request.GET.get("of") == "picks":
        ids = parse_state(request.GET).marked(*WANTED)
    else:
        ids = [int(pk) for pk in re.findall(r"\b[0-9]{1,18}\b", ".".join(request.GET.getlist("listed")))]
    return paths_response(requested_scope(request, name), ids)

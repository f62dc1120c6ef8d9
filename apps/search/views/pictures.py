"""One picture: its page, its colour-name map, and picking or searching for a part of it."""

from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.indexing.generations import live_generation
from apps.library.access import visible_image
from apps.library.files.location import sees_location, shown_fields, shown_keywords
from apps.library.files.renditions import rendition
from apps.library.models import Image
from apps.library.views import FOR_GOOD, original_file
from apps.search.image_facts import portrait_of
from apps.search.keeping.shortlists import starred_among, starring_lists
from apps.search.page.actions import committed, picked
from apps.search.page.outlines import outlines_of_image
from apps.search.page.specimens import MARKS, SIDES, Specimen
from apps.search.page.state import State, parse_state
from apps.search.query.examples import example_file
from apps.search.query.scope import Scope, requested_scope
from apps.search.views.loop import address_of
from lookalike import colour, imaging
from lookalike.errors import UserError
from lookalike.imaging.cropping import cropped
from lookalike.ranking.query import Mark

MIDDLE = (0.25, 0.25, 0.75, 0.75)  # where a box starts, if nothing suggests one


def image(request: HttpRequest, pk: int, name: str | None = None) -> HttpResponse:
    """Its address may carry the search that it was opened from, for its buttons to go on with."""
    scope, state = requested_scope(request, name), parse_state(request.GET)
    shown = _image_in(scope, pk)
    with_location = sees_location(request.user, shown.collection)
    shortlists = starring_lists(scope, state.shortlist)
    outlines = outlines_of_image(shown, state, request.GET.get("matched", ""), with_location=with_location)
    context = {
        "scope": scope,
        "collection": shown.collection,
        "image": shown,
        # As pairs, because in the template a field called "items" would shadow the method.
        "fields": shown_fields(shown.fields, with_location=with_location).items(),
        "keywords": shown_keywords(shown.keywords, with_location=with_location),
        "about": shown.about.shown(with_location=with_location),
        "portrait": portrait_of(shown, live_generation(shown.collection)),
        "outlines": outlines,
        "part": replace(outlines.picked or outlines.matched or Specimen(str(pk), MIDDLE), mark=Mark.LIKE),
        "state": state,
        "shortlist": shortlists[0] if scope.collection and shortlists else None,
        "starred": bool(starred_among(shortlists, [pk])),
    }
    return render(request, "search/image.html", context)


def more_like(request: HttpRequest, pk: int, name: str | None = None) -> HttpResponse:
    """The search in the address, re-ranked with this picture picked too."""
    scope, state = requested_scope(request, name), parse_state(request.GET)
    part = state.parts.get(_image_in(scope, pk).pk)
    liked = part if part and part.mark == Mark.LIKE else Specimen(str(pk))
    return redirect(address_of(scope, committed(picked(state, pk, liked))))


def pick(request: HttpRequest, key: str, name: str | None = None) -> HttpResponse:
    """The search in the address, with this part of a picture ticked too."""
    return _back_with(requested_scope(request, name), parse_state(request.GET), _specimen(key))


def _back_with(scope: Scope, state: State, part: Specimen) -> HttpResponse:
    if part.pk is None:
        raise Http404
    pk = _image_in(scope, part.pk).pk
    return redirect(f"{address_of(scope, picked(state, pk, part))}#i{pk}")


def _specimen(key: str) -> Specimen:
    try:
        return Specimen.parse(key)
    except ValueError as invalid:
        raise Http404 from invalid


def original(request: HttpRequest, pk: int) -> HttpResponseBase:
    return original_file(request, _image_in(Scope(request.user), pk).collection.name, pk)


def _image_in(scope: Scope, pk: int) -> Image:
    if not (images := scope.images([pk] if pk < 2**63 else [])):
        raise Http404
    return images[0]


def name_map(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    try:
        picture = imaging.decode(rendition("thumbnail", visible_image(request, name, pk)))
    except imaging.UnreadableImageError as error:
        raise Http404 from error
    named = imaging.Picture(colour.name_map(picture.pixels), None, picture.width, picture.height)
    return HttpResponse(imaging.lossless(named), content_type="image/png", headers=FOR_GOOD)


def example(request: HttpRequest, key: str, name: str | None = None) -> HttpResponse:
    try:
        specimen = Specimen.parse(key)
        picture = cropped(
            imaging.decode(example_file(requested_scope(request, name), specimen.source)), specimen.box
        )
    except (ValueError, UserError, imaging.UnreadableImageError) as error:
        raise Http404 from error
    jpeg = imaging.preview(picture) if "large" in request.GET else imaging.thumbnail(picture)
    return HttpResponse(jpeg, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


def crop(request: HttpRequest, key: str, name: str | None = None) -> HttpResponse:
    """The part that is chosen becomes an example, or with a `mark`, a pick."""
    scope, state, error = requested_scope(request, name), parse_state(request.GET), ""
    whole = (specimen := _specimen(key)).whole
    if request.method == "POST":
        try:
            part = Specimen.parse("-".join([str(whole), *(request.POST.get(side, "") for side in SIDES)]))
            if mark := MARKS.get(request.POST.get("mark", "")):
                return _back_with(scope, state, replace(part, mark=mark))
            others = tuple(each for each in state.examples if each != specimen)
            return redirect(address_of(scope, state.changed(examples=(*others, part))))
        except ValueError:
            error = "The box must lie inside the picture, and have some width and height."
    context = {"scope": scope, "collection": scope.collection, "state": state, "part": specimen}
    is_example = specimen.pk is None or specimen in state.examples
    return render(request, "search/crop.html", {**context, "is_example": is_example, "error": error})

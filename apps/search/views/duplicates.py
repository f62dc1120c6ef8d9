"""A collection's groups of copies, and an admin's say on them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.accounts.destinations import destination
from apps.accounts.roles import admin_required
from apps.indexing import pipeline
from apps.indexing.derive.duplicates import grouping
from apps.indexing.generations import live_generation
from apps.library.access import requested_ids, visible_collection
from apps.library.id_arrays import ids_of
from apps.library.models import Collection, Image
from apps.search.browsing import duplicate_groups
from apps.search.keeping.keepers import described_copies, keep_only
from apps.search.query.finding import images_in_order
from lookalike.errors import UserError

GROUPS_A_PAGE = 40


def duplicates(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    generation, wanted = live_generation(collection), set(requested_ids(request.GET))
    gone = set(ids_of(collection.images.absent()).tolist())
    groups = [
        left
        for group in (duplicate_groups(generation) if generation else [])
        if len(left := [pk for pk in group if pk not in gone]) > 1 and (not wanted or wanted & set(group))
    ]
    page = Paginator(groups, GROUPS_A_PAGE).get_page(request.GET.get("page"))
    shown = [images for group in page if len(images := _unparted(collection, group)) > 1]
    context = {
        "collection": collection,
        "page": page,
        "count": len(groups) - len(page) + len(shown),
        "groups": described_copies(collection, shown),
        "parted": grouping.parted(collection) if request.user.is_staff else [],
    }
    return render(request, "search/duplicates.html", context)


@admin_required
@require_POST
def decide(request: HttpRequest, name: str) -> HttpResponse:
    collection, form = visible_collection(request, name), request.POST
    shown = dict(zip(requested_ids(form), form.getlist("digest"), strict=False))
    try:
        if images := images_in_order(collection, requested_ids(form, "part")):
            grouping.part(images[0], images_in_order(collection, list(shown)))
            messages.success(request, f"{images[0]} now counts as a different picture.")
        elif images := images_in_order(collection, requested_ids(form, "rejoin")):
            grouping.rejoin(images[0])
            messages.success(request, f"{images[0]} rejoins its group once the index is updated.")
        elif keepers := requested_ids(form, "keeper"):
            count = len(keep_only(collection, keepers[0], shown))
            messages.success(request, f"{count} cop{pluralize(count, 'y is,ies are')} in the trash.")
        pipeline.start_reindex(collection)
    except UserError as error:
        messages.error(request, str(error))
    return redirect(destination(request, reverse("duplicates", args=[name])))


def _unparted(collection: Collection, group: list[int]) -> list[Image]:
    """The index learns of a parting only with its next update."""
    images = images_in_order(collection, group)
    digests = {image.digest for image in images}
    apart = set(
        collection.partings.filter(digest__in=digests, other__in=digests).values_list("digest", flat=True)
    )
    return [image for image in images if image.digest not in apart]

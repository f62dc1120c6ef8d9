"""Where someone is searching: in one collection, or in every one that they may see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest
from django.urls import reverse

from apps.indexing.generations import live_generation
from apps.library.access import visible_collection
from apps.library.files.location import sees_location
from apps.library.models import Collection, Image
from apps.search.query.corpus import Corpus, Member


@dataclass(frozen=True)
class Scope:
    user: User | AnonymousUser
    collection: Collection | None = None

    def __str__(self) -> str:
        return f"“{self.collection}”" if self.collection else "the collections that you may see"

    def get_absolute_url(self) -> str:
        return self.url("search")

    def url(self, view: str, *arguments: object) -> str:
        if self.collection is None:
            return reverse(f"everywhere:{view}", args=arguments)
        return reverse(view, args=[self.collection.name, *arguments])

    @cached_property
    def collections(self) -> list[Collection]:
        if self.collection:
            return [self.collection]
        return list(Collection.objects.visible_to(self.user).order_by("name"))

    @cached_property
    def corpus(self) -> Corpus:
        """Those that have an index."""
        return Corpus(
            Member(collection, generation, sees_location(self.user, collection))
            for collection in self.collections
            if (generation := live_generation(collection))
        )

    def images(self, ids: Sequence[int]) -> list[Image]:
        return images_among(self.collections, ids)

    def left_out(self, refusals: Mapping[Collection, str]) -> dict[str, str]:
        """By name, why collections took no part: for their `refusals`, or for lack of an index."""
        indexed = {member.collection for member in self.corpus}
        return {
            collection.name: refusals.get(collection, "It has no searchable pictures yet.")
            for collection in self.collections
            if collection in refusals or collection not in indexed
        }


def requested_scope(request: HttpRequest, name: str | None) -> Scope:
    return Scope(request.user, None if name is None else visible_collection(request, name))


def images_among(collections: Sequence[Collection], ids: Sequence[int]) -> list[Image]:
    """In the order given. Leaves out any that have gone since they were indexed."""
    owners = {collection.pk: collection for collection in collections}
    found = Image.objects.readable().defer("embedded", "given", "edits", "former_paths").in_bulk(ids)
    images = [found[pk] for pk in ids if pk in found and found[pk].collection_id in owners]
    for image in images:
        image.collection = owners[image.collection_id]
    return images

"""Which pictures still await a look.

Descriptors say what has been done. `Image.looked` repeats that under a partial index, so that finding what is
left costs nothing for what is not. Whatever deletes or renames one of these kinds must call `reconsider`.
"""

from collections.abc import Sequence

from django.db.models import Case, Q, When

from apps.indexing.extract.descriptors import Kind, embeddings_by, looked_closely_by, regions_by
from apps.indexing.extract.writing import WRITING
from apps.indexing.models import Descriptor
from apps.library.batches import batches
from apps.library.files.originals import any_within_reach, open_original
from apps.library.id_arrays import ids_of
from apps.library.models import UNLOOKED, Collection, Image, ImageQuerySet, Looked, Presence
from lookalike.encoder import Encoder

FAILURE = Kind("closer-look-failure", "u1")  # the reason, as UTF-8


def identity_of(encoder: Encoder | None) -> str:
    return encoder.identity if encoder else ""


def at(collection: Collection, *states: Looked) -> ImageQuerySet:
    """The pictures in these states, of which none is `CLOSER`."""
    return collection.images.filter(UNLOOKED, looked__in=states)


def due(collection: Collection) -> ImageQuerySet:
    """Without the closer look, only those that may lack their regions."""
    return at(collection, Looked.UNKNOWN, *[Looked.FIRST] * collection.looks_closer)


def take_stock(images: ImageQuerySet, identity: str) -> None:
    """Note how far a few pictures have come, by the descriptors of the encoder with this `identity`."""
    first, closer = _marks(identity)
    state = Case(
        When(closer, then=Looked.CLOSER),
        When(FAILURE.stored(), then=Looked.FAILED),
        When(first, then=Looked.FIRST),
        default=Looked.UNKNOWN,
    )
    images.exclude(digest="").update(looked=state)


def overrated(collection: Collection, identity: str) -> ImageQuerySet:
    """Pictures that lack what they are said to have. It takes a pass over the collection."""
    first, closer = _marks(identity)
    lacks = Q(~first, looked=Looked.FIRST) | Q(~closer, looked=Looked.CLOSER)
    held = collection.images.exclude(digest="").exclude(
        presence=Presence.REMOVED, removal=None
    )  # as `forget` has it
    return held.filter(lacks | _hollow(identity))


def reconsider(collection: Collection, identity: str) -> None:
    """After a restore, a repair or a change of encoder: whatever is missing is due again."""
    for pks in batches(ids_of(overrated(collection, identity)).tolist()):
        images = Image.objects.filter(pk__in=pks)
        if identity:
            hollow = images.filter(_hollow(identity)).values("digest")
            Descriptor.objects.filter(kind=looked_closely_by(identity).name, digest__in=hollow).delete()
        images.update(looked=Looked.UNKNOWN)


def postpone(images: Sequence[Image]) -> None:
    """Unless they have been read again since, or have moved."""
    seen = {(image.pk, image.path, image.digest, image.touched) for image in images}
    rows = Image.objects.filter(pk__in=[image.pk for image in images], looked__lte=Looked.FIRST)
    same = [row[0] for row in rows.values_list("pk", "path", "digest", "touched") if row in seen]
    rows.filter(pk__in=same).update(looked=Looked.POSTPONED)


def take_up_postponed(collection: Collection) -> None:
    """If their disk seems to be back."""
    if any_within_reach(postponed := at(collection, Looked.POSTPONED), open_original):
        for pks in batches(ids_of(postponed).tolist()):
            Image.objects.filter(pk__in=pks).update(looked=Looked.UNKNOWN)


def failures(collection: Collection, most: int) -> list[tuple[str, str]]:
    """The paths of pictures on which the closer look has given up, each with the reason."""
    rows = list(at(collection, Looked.FAILED).order_by("pk").values_list("path", "digest")[:most])
    reasons = FAILURE.found([digest for _, digest in rows])
    return [(path, reasons[digest].tobytes().decode()) for path, digest in rows if digest in reasons]


def forgive(collection: Collection) -> None:
    """Give those pictures another try."""
    for pks in batches(ids_of(at(collection, Looked.FAILED)).tolist()):
        digests = list(Image.objects.filter(pk__in=pks).values_list("digest", flat=True))
        Image.objects.filter(digest__in=digests, looked=Looked.FAILED).update(looked=Looked.UNKNOWN)
        Descriptor.objects.filter(kind=FAILURE.name, digest__in=digests).delete()


def _marks(identity: str) -> tuple[Q, Q]:
    """Filters for having had the first look, and for having had the closer one."""
    if not identity:
        return ~Q(digest=""), Q(WRITING.stored())
    first = Q(regions_by(identity).stored())
    return first, Q(looked_closely_by(identity).stored(), WRITING.stored(), first)


def _hollow(identity: str) -> Q:
    """A filter for having the closer look's mark without what it stands for."""
    if not identity:
        return Q()
    whole = Q(embeddings_by(identity).stored(), regions_by(identity).stored())
    return Q(looked_closely_by(identity).stored(), ~whole)

"""Saving searches, and holding their examples for as long as one of them needs them."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import transaction

from apps.library.files.locks import originals_lock
from apps.library.files.writing import write_whole
from apps.library.models import Collection
from apps.search.models import SavedSearch
from apps.search.query import examples

_UPLOAD = re.compile(f"[?&]example=([0-9a-f]{{{examples.KEY_LENGTH}}})-")


def save_search(collection: Collection, user: User, query_string: str, *, name: str, shared: bool) -> bool:
    """Returns whether a different search of that name made way, and is now in the trash."""
    keys = _UPLOAD.findall(query_string)
    with _alone(collection):
        for key in keys:
            if not (file := examples.saved_folder(collection) / f"{key}.png").exists():
                write_whole(file, examples.uploaded_file(collection, key).read_bytes())
        namesakes = collection.saved_searches.filter(owner=user, name=name)
        same = namesakes.filter(query_string=query_string).first()
        for search in (replaced := list(namesakes.exclude(pk=same.pk if same else 0))):
            search.trash()
        search = same or SavedSearch(collection=collection, owner=user, name=name, query_string=query_string)
        search.shared = shared
        search.save()
    for key in keys:
        for cache in examples.CACHES:
            cache.file(collection, key).unlink(missing_ok=True)
    return bool(replaced)


def free_examples(collection: Collection) -> None:
    """Delete those that no saved search holds, in the trash or out of it."""
    with originals_lock(), _alone(collection):
        searches = SavedSearch.with_trashed.filter(collection=collection)
        held = {
            key for text in searches.values_list("query_string", flat=True) for key in _UPLOAD.findall(text)
        }
        for file in examples.saved_folder(collection).glob("*.png"):
            if file.stem not in held:
                file.unlink()


def tidy_examples() -> None:
    for collection in Collection.with_trashed.all():
        if (folder := examples.saved_folder(collection).parent).exists():
            free_examples(collection)
            with originals_lock():
                for file in folder.glob("*.png"):  # where the first release kept the recent ones
                    examples.OF_USERS.folder.mkdir(parents=True, exist_ok=True)
                    shutil.move(file, examples.OF_USERS.file(collection, file.stem))
    for cache in examples.CACHES:
        cache.trim()


@contextmanager
def _alone(collection: Collection) -> Iterator[None]:
    """Or an example could be freed while a search that holds it is being saved."""
    with transaction.atomic():
        list(Collection.with_trashed.select_for_update(no_key=True).filter(pk=collection.pk))
        yield

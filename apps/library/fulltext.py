"""Finding images by the words of their names and metadata, through the database's full-text index.

Words are cut and folded beforehand, so that SQLite's FTS5 and PostgreSQL's tsvector see only plain tokens and
agree. An identifier such as 1923.45.a also becomes one token of its own. Words that only location gives
are indexed as other tokens, which are asked for only on behalf of those who may know it.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from django.db import connection, transaction

from apps.library.batches import batches
from apps.library.files.location import shown_fields, shown_keywords
from apps.library.id_arrays import selected_ids
from apps.library.identifiers import might_identify, numbers_in, pieces_of
from apps.library.models import HELD_OUT, Collection, Image, Presence, Words
from apps.library.word_breaks import asked_terms, in_order, indexed_terms, opening_terms
from lookalike.accents import folded
from lookalike.arrays import Integers
from lookalike.metadata.details import Details

MOST_TOKENS = 20_000  # of one image: PostgreSQL takes 1 MB
MOST_ASKED = 32
MOST_READ = 2000  # rows, to check the order of a phrase's words
MOST_FOUND, MOST_SAMPLED = 1000, 25  # rows for each word, to learn which folders and titles have it
# Such as X100V. A camera's other words would make every picture a match for "pixel" or "zoom".
_MODEL_NUMBER = re.compile(r"(?i)(?<!\S)(?=\S*\d)(?=\S*[a-z])[a-z\d]{4,}(?!\S)")
_PARTED_NUMBER = re.compile(r"\d[./:-]\w|\w[./:-]\d")
_SENTENCE_END = re.compile(r"(?<=\w{3}[.!?])\s|[\n。]")  # but not that of "St. Ives"

_MATCHING = {  # the query, and its words for "and" and "or"
    "sqlite": ("SELECT rowid FROM library_words_index WHERE library_words_index MATCH %s", " AND ", " OR "),
    "postgresql": (
        "SELECT image_id FROM library_words WHERE to_tsvector('simple', text) @@ to_tsquery('simple', %s)",
        " & ",
        " | ",
    ),
}
SOURCES = ("path", "caption", "keywords", "fields", "labels", "split", "details")  # of an image's words


def index_words(collection: Collection, ids: Sequence[int]) -> None:
    """A RAW partner's name is among its picture's words, so that picture is indexed again with it."""
    for own in batches(ids):
        with transaction.atomic():  # so that an edit cannot come between reading and writing
            pks = {*own, *filter(None, Image.objects.filter(pk__in=own).values_list("picture", flat=True))}
            partners, files = defaultdict(list), Image.objects.filter(picture__in=pks).order_by("path")
            for picture, path, presence in files.values_list("picture", "path", "presence"):
                if presence == Presence.PARTNER:
                    partners[picture].append(path)
            rows = collection.images.select_for_update().filter(pk__in=pks).values("pk", *SOURCES)
            words = [
                Words(
                    image_id=row["pk"],
                    text=words_of(row, collection.labels_from_folders, partners[row["pk"]]),
                )
                for row in rows
            ]
            Words.objects.bulk_create(
                words, update_conflicts=True, update_fields=["text"], unique_fields=["image"]
            )


def words_of(row: dict[str, Any], labels_from_folders: bool, partners: Sequence[str] = ()) -> str:
    name, shown, places = _searchable(row, labels_from_folders)
    models = _MODEL_NUMBER.findall(" ".join(row["details"].get(part, "") for part in ("camera", "lens")))
    tokens = [*_tokens(name, shown), *map(_plain, indexed_terms(" ".join(models)) if models else ())]
    for path in partners:
        tokens += map(_identifier, _names_of(_shown_path(path, row, labels_from_folders)))
    return _joined([*tokens, *(token for place in places for token in _private_tokens(place))])


def identified_by(text: str, *, with_location: bool = False) -> Integers:
    """Ids, in any collection, of the images whose file name or identifier is exactly `text`."""
    return _matching([_identifier(text)], with_location)


def numbered(text: str) -> Integers:
    """Ids, in any collection, of the images that have the number `text` in their file name."""
    return _matching([_number(text)] if text.isdecimal() else [], with_location=False)


def containing(text: str, *, with_location: bool = False) -> Integers:
    """Ids, in any collection, of the images that have every word of `text`."""
    return _matching(_asked(text), with_location)


def opening_with(text: str, *, with_location: bool = False) -> Integers:
    """Those of them in which the words of a script without spaces surely start where they do in `text`."""
    openings = list(map(_plain, opening_terms(text)[:MOST_ASKED]))
    return _matching(openings and [*openings, *_asked(text)], with_location)


def saying(phrases: Sequence[str], ids: Integers, *, with_location: bool = False) -> Integers:
    """Those of `ids` that have each phrase's words in order. Beyond MOST_READ, having the words must do."""
    runs = [_run(phrase) for phrase in phrases if len(in_order(phrase)) > 1]
    if not runs:
        return ids
    found = ids[MOST_READ:].tolist()
    for pks in batches(ids[:MOST_READ].tolist()):
        for row in Image.objects.filter(pk__in=pks).values("pk", "collection__labels_from_folders", *SOURCES):
            name, shown, places = _searchable(row, row["collection__labels_from_folders"])
            texts = "|".join(map(_run, [name, *shown, *(places if with_location else ())]))
            if all(run in texts for run in runs):
                found.append(row["pk"])
    return np.array(found, np.int64)


def entitled(text: str, ids: Integers) -> Integers:
    """Those of `ids` that have `text` for their whole title or caption, or a whole sentence of one.

    Several captions of one image are stored end to end. Words that more than MOST_READ images have are too
    common to be taken for a title.
    """
    run, found = _run(text), []
    is_it = cache(lambda value: run in map(_run, [value, *_SENTENCE_END.split(value)]))
    for pks in batches(ids.tolist() if len(ids) <= MOST_READ else []):
        for pk, *values in Image.objects.filter(pk__in=pks).values_list("pk", "caption", "details__title"):
            if any(is_it(str(value)) for value in values if value):
                found.append(pk)
    return np.array(found, np.int64)


def headings_with(words: Iterable[str], collections: Sequence[Collection]) -> tuple[set[str], set[str]]:
    """The folders' names and the titles of a sample of the images that have each word.

    The work has a bound at any size. A folder is missed if all its words are far commoner elsewhere.
    """
    select, both, _ = _MATCHING[connection.vendor]
    own = [collection.pk for collection in collections]
    some = (  # CROSS JOIN makes SQLite start from the word, and so stop at the limit
        f"WITH hits (hit) AS ({select}) SELECT hit FROM hits CROSS JOIN library_image WHERE id = hit "
        f"AND collection_id IN ({', '.join(['%s'] * len(own))}) LIMIT {MOST_FOUND}"
    )
    sample, folders, titles = set[int](), set[str](), set[str]()
    for tokens in filter(None, map(_asked, list(dict.fromkeys(words))[:MOST_ASKED])):
        ids = selected_ids(some, [both.join(tokens), *own])
        sample.update(ids[:: len(ids) // MOST_SAMPLED + 1].tolist())
    for pks in batches(sorted(sample)):
        for row in Image.objects.filter(pk__in=pks).values(
            "path", "split", "details", "collection__labels_from_folders"
        ):
            folders.update(
                _shown_path(row["path"], row, row["collection__labels_from_folders"]).split("/")[:-1]
            )
            titles.add(Details.of(row["details"]).title)
    return folders, titles - {""}


def _searchable(row: dict[str, Any], labels_from_folders: bool) -> tuple[str, list[str], list[str]]:
    """An image's path, what anyone may find it by, and what tells its location."""
    name, is_hidden = _shown_path(row["path"], row, labels_from_folders), row["split"] == HELD_OUT
    about = Details.of(row["details"])
    shown = [
        *shown_keywords(row["keywords"], with_location=False),
        *shown_fields(row["fields"], with_location=False).values(),
    ]
    shown += about.shown(with_location=False).notes
    places = {*row["keywords"], *row["fields"].values(), *about.places, *about.notes} - {*shown}
    shown += [*filter(None, [about.title]), *about.people, *about.creators]
    return name, [row["caption"], *shown, *([] if is_hidden else row["labels"])], sorted(places)


def _shown_path(path: str, row: Mapping[str, Any], labels_from_folders: bool) -> str:
    """A test row's label is hidden, and so is a folder that stands for it."""
    return path.rpartition("/")[2] if row["split"] == HELD_OUT and labels_from_folders else path


def _names_of(path: str) -> list[str]:
    """The path and the file's name, each with its ending and without."""
    name = path.rpartition("/")[2]
    return [path, path.rpartition(".")[0], name, name.rpartition(".")[0]]


def document(path: str, values: list[str]) -> str:
    return _joined(_tokens(path, values))


def _tokens(path: str, values: list[str]) -> list[str]:
    _, stem, _, bare = names = _names_of(path)
    parts = [part.strip(".,;:()[]") for value in values for part in value.split() if not part.isalpha()]
    whole = names if path else []
    whole += [value for value in values if len(value) < 60 and might_identify(value)]
    whole += filter(_PARTED_NUMBER.search, parts)
    terms = dict.fromkeys(indexed_terms(" ".join([*pieces_of(stem), stem, *values])))
    return [*map(_identifier, whole), *map(_number, numbers_in(bare)), *map(_plain, terms)]


@lru_cache(1024)
def _private_tokens(place: str) -> tuple[str, ...]:
    return tuple(map(_private, _tokens("", [place])))


def _joined(tokens: Iterable[str]) -> str:
    return " ".join(list(dict.fromkeys(tokens))[:MOST_TOKENS])


def _asked(text: str) -> list[str]:
    return list(map(_plain, dict.fromkeys(asked_terms(text))))[:MOST_ASKED]


def _run(text: str) -> str:
    return f" {' '.join(in_order(text))} "


def _number(digits: str) -> str:
    return _plain(f"#{digits}")


def _identifier(text: str) -> str:
    return _plain("=" + "".join(folded(text).split()))


def _plain(token: str) -> str:
    """A token that neither database's parser would cut up: small Latin letters, then perhaps digits."""
    if token.isascii() and token.isalpha() and len(token) < 40:
        return token
    return "x" + hashlib.blake2s(token.encode(errors="replace"), digest_size=7).hexdigest()


def _private(token: str) -> str:
    return _plain(f"@{token}")


def _matching(tokens: Sequence[str], with_location: bool) -> Integers:
    select, both, either = _MATCHING[connection.vendor]
    terms = [f"({token}{either}{_private(token)})" if with_location else token for token in tokens]
    return selected_ids(select, [both.join(terms)]) if terms else np.zeros(0, np.int64)

"""Finding images by the words of their names and metadata, through the database's full-text index.

Words are cut and folded here, so that SQLite's FTS5 and PostgreSQL's tsvector see only plain tokens and
agree. An identifier such as 1923.45.a also becomes one token of its own. Words that only location gives
are indexed as other tokens, which are asked for only on behalf of those who may know it.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.db import connection, transaction

from apps.library.batches import batches
from apps.library.files.location import shown_fields, shown_keywords
from apps.library.id_arrays import selected_ids
from apps.library.identifiers import might_identify, numbers_in, pieces_of
from apps.library.models import HELD_OUT, Collection, Image, Words
from lookalike.accents import folded
from lookalike.arrays import Integers

MOST_TOKENS = 5000  # of one image
MOST_ASKED = 32
MOST_READ = 2000  # rows, to check the order of a phrase's words
# Scripts that leave no space between words are indexed a character at a time.
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})  # "Koeln" finds "Köln", as "Koln" does

_MATCHING = {  # the query, and its words for "and" and "or"
    "sqlite": ("SELECT rowid FROM library_words_index WHERE library_words_index MATCH %s", " AND ", " OR "),
    "postgresql": (
        "SELECT image_id FROM library_words WHERE to_tsvector('simple', text) @@ to_tsquery('simple', %s)",
        " & ",
        " | ",
    ),
}
SOURCES = ("path", "caption", "keywords", "fields", "labels", "split")  # of an image's words


def index_words(collection: Collection, ids: Sequence[int]) -> None:
    for pks in batches(ids):
        with transaction.atomic():  # so that an edit cannot come between reading and writing
            rows = collection.images.select_for_update().filter(pk__in=pks).values("pk", *SOURCES)
            words = [
                Words(image_id=row["pk"], text=words_of(row, collection.labels_from_folders)) for row in rows
            ]
            Words.objects.bulk_create(
                words, update_conflicts=True, update_fields=["text"], unique_fields=["image"]
            )


def words_of(row: dict[str, Any], labels_from_folders: bool) -> str:
    name, shown, places = _searchable(row, labels_from_folders)
    return " ".join([document(name, shown), *map(_private, document("", places).split())])


def identified_by(text: str, *, with_location: bool = False) -> Integers:
    """Ids, in any collection, of the images whose file name or identifier is exactly `text`."""
    return _matching([_identifier(text)], with_location)


def numbered(text: str) -> Integers:
    """Ids, in any collection, of the images that have the number `text` in their file name."""
    return _matching([_number(text)] if text.isdecimal() else [], with_location=False)


def containing(text: str, *, with_location: bool = False) -> Integers:
    """Ids, in any collection, of the images that have every word of `text`."""
    return _matching(list(dict.fromkeys(_tokens(text)))[:MOST_ASKED], with_location)


def saying(phrases: Sequence[str], ids: Integers, *, with_location: bool = False) -> Integers:
    """Those of `ids` that have each phrase's words in order. Beyond MOST_READ, having the words must do."""
    runs = [_run(phrase) for phrase in phrases if len(list(_tokens(phrase))) > 1]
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


def _searchable(row: dict[str, Any], labels_from_folders: bool) -> tuple[str, list[str], list[str]]:
    """An image's path, what anyone may find it by, and what tells its location."""
    # A test row's label is hidden, and so is a folder that stands for it.
    is_hidden = row["split"] == HELD_OUT
    name = row["path"].rpartition("/")[2] if is_hidden and labels_from_folders else row["path"]
    shown = [
        *shown_keywords(row["keywords"], with_location=False),
        *shown_fields(row["fields"], with_location=False).values(),
    ]
    places = {*row["keywords"], *row["fields"].values()} - {*shown}
    return name, [row["caption"], *shown, *([] if is_hidden else row["labels"])], sorted(places)


def document(path: str, values: list[str]) -> str:
    stem, name = path.rpartition(".")[0], path.rpartition("/")[2]
    parts = [part.strip(".,;:()[]") for value in values for part in value.split()]
    bare = name.rpartition(".")[0]
    whole = [path, stem, name, bare] if path else []
    whole += [value for value in values if len(value) < 60 and might_identify(value)]
    whole += [part for part in parts if re.search(r"\d[./:-]\w|\w[./:-]\d", part)]
    text = unicodedata.normalize("NFC", " ".join([stem, *values])).lower()
    tokens = [*map(_identifier, whole), *map(_number, numbers_in(bare)), *_tokens(" ".join(pieces_of(stem)))]
    tokens += [*_tokens(text), *([] if text.isascii() else _tokens(text.translate(_UMLAUTS)))]
    return " ".join(list(dict.fromkeys(tokens))[:MOST_TOKENS])


def _run(text: str) -> str:
    return f" {' '.join(_tokens(text))} "


def _number(digits: str) -> str:
    return _plain(f"#{digits}")


def _identifier(text: str) -> str:
    return _plain("=" + "".join(folded(text).split()))


def _tokens(text: str) -> Iterator[str]:
    for word in _TOKEN.findall(folded(text)):
        yield _plain(word[:-1] if len(word) > 3 and word.endswith("s") else word)  # "horses" finds "horse"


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

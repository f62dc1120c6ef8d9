"""Images with their metadata and labels, as exports and the API give them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from apps.indexing.derive.columns import concept_key
from apps.indexing.derive.labellers import Labeller
from apps.indexing.extract.writing import texts_of
from apps.indexing.generations import Generation
from apps.library.batches import batches
from apps.library.files.location import shown_fields, shown_keywords
from apps.library.models import HELD_OUT, Collection
from lookalike.metadata.details import Details
from lookalike.ranking.presence import LIKELY

STORED = ("id", "path", "width", "height", "caption", "keywords", "split", "fields", "date", "labels")
DETAILS = ("title", "camera", "lens", "rating", "place", "people")
MORE_DETAILS = ("notes", "creators", "exposure", "colour_label", "time", "precision", "position")

Record = dict[str, Any]


def records(
    collection: Collection,
    generation: Generation | None,
    ids: Sequence[int],
    scores: Sequence[float | None] = (),
    *,
    with_location: bool = False,
) -> Iterator[Record]:
    """`labels` are people's. `machine_labels` are the other concepts that `machine_model` finds likely."""
    score_of = dict(zip(ids, scores, strict=False))
    taught = [(each.name, set(each.positives)) for each in collection.taught.all()]
    model = _model_of(generation) if generation else ""
    for batch in batches(ids):
        images = collection.images.readable().filter(pk__in=batch)
        stored = {row["id"]: row for row in images.values(*STORED, "details", "digest")}
        texts = texts_of([row["digest"] for row in stored.values()], with_location=with_location)
        likely = _likely_concepts(generation, batch) if generation else {}
        for pk in filter(stored.__contains__, batch):
            row, marked = stored[pk], [name for name, positives in taught if pk in positives]
            given = set(map(concept_key, marked if row["split"] == HELD_OUT else row["labels"] + marked))
            guesses = [
                guess for guess in likely.get(pk, ()) if not given or concept_key(guess[0]) not in given
            ]
            about = Details.of(row["details"]).shown(with_location=with_location)
            yield {
                **{name: row[name] for name in STORED},
                **{name: _plain(getattr(about, name)) for name in (*DETAILS, *MORE_DETAILS)},
                "keywords": shown_keywords(row["keywords"], with_location=with_location),
                "fields": shown_fields(row["fields"], with_location=with_location),
                "score": score_of.get(pk),
                "date": row["date"] and row["date"].isoformat(),
                "labels": row["labels"] + marked,
                "machine_labels": [name for name, _ in guesses],
                "machine_probabilities": [chance for _, chance in guesses],
                "machine_model": model if guesses else "",
                "text": texts.get(row["digest"], ""),
            }


def _plain(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def _likely_concepts(generation: Generation, ids: Sequence[int]) -> dict[int, list[tuple[str, float]]]:
    """Each image's likely concepts with their probabilities, likeliest first."""
    rows, likely = generation.index.rows(ids), defaultdict(list)
    probabilities, pks = generation.index.content.at(rows), generation.index.ids[rows].tolist()
    numbers, places = np.nonzero(probabilities > LIKELY)
    chances = probabilities[numbers, places]
    for at in np.argsort(-chances, kind="stable"):
        likely[pks[places[at]]].append((generation.concepts[numbers[at]], round(float(chances[at]), 3)))
    return likely


def _model_of(generation: Generation) -> str:
    labeller, model = generation.labelling.labeller, generation.manifest.model
    name = "portmanteau" if labeller == Labeller.PORTMANTEAU else f"{labeller} on {model}"
    return name + (", with captions" if generation.labelling.uses_captions else "")

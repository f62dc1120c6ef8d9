"""Concepts that people make from a search's marks, and that the machine then looks for in every image."""

from itertools import chain, count

import numpy as np
from django.contrib.auth.models import User

from apps.indexing.derive.checkpoints import flattened
from apps.indexing.drafts import Draft
from apps.indexing.generations import Generation, concept_key, vectors_in
from apps.indexing.labellers import guess_taught
from apps.indexing.models import TaughtConcept
from apps.library.models import Collection
from lookalike.array_files import ArrayFile
from lookalike.errors import UserError
from lookalike.ranking.calibration import sampled
from lookalike.rows import blocks
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.labellers.familiarity import learn_familiarity
from lookalike.semantics.labellers.given import with_given_labels
from lookalike.semantics.labellers.taught import BACKGROUND, learn_from_marks

FEWEST_EXAMPLES = 2
MOST_CONCEPTS = 200


def teach(
    collection: Collection,
    generation: Generation,
    user: User,
    name: str,
    positives: list[int],
    negatives: list[int],
) -> None:
    """Teaching a name again adds to what it was taught before."""
    key, manifest = concept_key(name), generation.manifest
    if generation.index.vectors is None:
        raise UserError(
            "This collection knows only colours, so it cannot learn a concept. Give it some labels."
        )
    taught = {concept_key(each.name): each for each in collection.taught.all()}
    own = manifest.concepts[: len(manifest.concepts) - len(manifest.taught)]
    if key in map(concept_key, own) or (key not in taught and key in _built_in(collection)):
        raise UserError(
            f"“{name}” already means something to everybody who searches here. "
            f"Choose another name, such as “my {name}”."
        )
    concept = taught.get(key) or TaughtConcept(
        collection=collection, owner=user, name=name, positives=[], negatives=[]
    )
    if concept.owner_id != user.pk and not user.is_staff:
        raise UserError(f"Someone else has taught “{name}”. Choose another name.")
    concept.positives = sorted(
        {*concept.positives, *(pk for pk in positives if pk in generation.index)} - {*negatives}
    )
    concept.negatives = sorted({*concept.negatives, *negatives} - {*positives})
    if not key or len(concept.positives) < FEWEST_EXAMPLES:
        raise UserError(
            f"A concept needs a name, and at least {FEWEST_EXAMPLES} pictures picked for their content."
        )
    if concept.pk is None and len(taught) >= MOST_CONCEPTS:
        raise UserError(f"A collection may be taught {MOST_CONCEPTS} concepts. Delete one first.")
    concept.save()


def free_concept_name(collection: Collection, wish: str) -> str:
    taken = {concept_key(each.name) for each in collection.taught.all()}
    names = chain([wish], (f"{wish[:95]} {number}" for number in count(2)))
    return next(name for name in names if concept_key(name) not in taken)


def _built_in(collection: Collection) -> set[str]:
    return set(map(concept_key, collection.vocabulary or everyday_concepts()))


def write_taught(draft: Draft, taught: list[TaughtConcept], content: ArrayFile) -> None:
    """Fill the last rows of `content` (c, n), which are those of the `taught` concepts."""
    if not taught or (vectors := vectors_in(draft.records)) is None:
        return
    ids, first = draft.arrays["ids"], len(content) - len(taught)
    marks = [(np.isin(ids, each.positives), np.isin(ids, each.negatives)) for each in taught]
    draft.put(flattened("taught", learn_from_marks(vectors, marks)))
    positives = np.column_stack([positive for positive, _ in marks])
    rows = np.union1d(np.flatnonzero(positives.any(axis=1)), sampled(len(ids), BACKGROUND))
    known = learn_familiarity(vectors, rows, positives[rows], draft.arrays.get("background"))
    draft.put(flattened("taught-familiarity", known))
    for block in blocks(len(vectors)):
        content[first:, block] = guess_taught(draft.arrays, vectors[block])
    for row, (positive, negative) in enumerate(marks, first):
        content[row] = with_given_labels(content[row], positive) * ~negative

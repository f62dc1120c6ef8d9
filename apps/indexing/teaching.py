"""Making a concept from a search's marks."""

from itertools import chain, count

from django.contrib.auth.models import User

from apps.indexing.derive.columns import concept_key
from apps.indexing.generations import Generation
from apps.indexing.models import TaughtConcept
from apps.library.models import Collection
from lookalike.errors import UserError
from lookalike.semantics.everyday import everyday_concepts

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
    key, layer = concept_key(name), generation.labelling
    if generation.index.vectors is None:
        raise UserError(
            "This collection knows only colours, so it cannot learn a concept. Give it some labels."
        )
    taught = {concept_key(each.name): each for each in collection.taught.all()}
    own = layer.labels.names + layer.named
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

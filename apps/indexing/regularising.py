"""A generation's QBSE and RIS databases, and what captions add to its semantic descriptors."""

from apps.indexing.derive.checkpoints import flattened
from apps.indexing.drafts import Draft
from apps.indexing.extract.encoders import vectors_of
from apps.indexing.ingredients import Ingredients
from apps.indexing.labellers import Labeller, histogram_vectors, portmanteau_in
from lookalike.array_files import ArrayFile
from lookalike.arrays import Floats
from lookalike.semantics.captions import find_mentions
from lookalike.semantics.ris.blending import blend_mentions, blend_regularised
from lookalike.semantics.ris.learning import Semantics, learn_semantics
from lookalike.semantics.ris.qbse import directions


def write_histograms(draft: Draft, ingredients: Ingredients) -> None:
    """What stands in for embeddings where Portmanteau labels the collection."""
    labeller = portmanteau_in(draft.arrays)
    draft.by_image(
        "histograms",
        len(labeller.cluster_concepts),
        lambda block: histogram_vectors(labeller, ingredients.features(draft, block).words),
    )


def write_semantics(draft: Draft, ingredients: Ingredients, labeller: Labeller) -> Semantics | None:
    names, labels = ingredients.members.classes
    if len(names) < 2 or labeller == Labeller.NONE:
        return None
    encoder = None if labeller == Labeller.PORTMANTEAU else ingredients.encoder
    semantics = learn_semantics(
        draft.records["embeddings" if encoder else "histograms"],
        ingredients.members.captions,
        labels,
        name_vectors=vectors_of(names, encoder) if encoder else None,
    )
    draft.put(flattened("classifier", semantics.classifier))
    _write_database(draft, "posteriors", semantics.plain)
    if semantics.regularised is not None:
        _write_database(draft, "regularised", semantics.regularised)
    return semantics


def _write_database(draft: Draft, name: str, posteriors: Floats) -> None:
    draft.by_image(name, posteriors.shape[1], lambda block: directions(posteriors[block]))


def blend_captions(content: ArrayFile, ingredients: Ingredients, semantics: Semantics | None) -> bool:
    """Let captions inform the machine's d_s, as far as they help. Returns whether they do."""
    members = ingredients.members
    if members.concepts and semantics:
        return blend_regularised(content, semantics, members.given) > 0
    if members.concepts or not any(members.captions) or not len(content):
        return False
    mentions = find_mentions(ingredients.concepts, members.captions)
    blend_mentions(content, mentions)
    return bool(mentions.any())

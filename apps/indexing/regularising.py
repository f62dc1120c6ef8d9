"""A generation's QBSE and RIS databases, and what captions add to its semantic descriptors."""

import numpy as np

from apps.indexing.derive.checkpoints import flattened
from apps.indexing.drafts import Draft
from apps.indexing.extract.encoders import vectors_of
from apps.indexing.ingredients import Ingredients
from apps.indexing.labellers import Labeller, histogram_vectors, portmanteau_in
from lookalike.array_files import ArrayFile
from lookalike.arrays import Floats
from lookalike.rows import blocks
from lookalike.semantics.ris.blending import fit_blend, fit_mentions
from lookalike.semantics.ris.learning import Semantics, Validation, learn_semantics
from lookalike.semantics.ris.qbse import directions


def write_histograms(draft: Draft, ingredients: Ingredients) -> None:
    """What stands in for embeddings where Portmanteau labels the collection."""
    labeller = portmanteau_in(draft.arrays)
    draft.by_image(
        "histograms",
        len(labeller.cluster_concepts),
        lambda block: histogram_vectors(labeller, ingredients.features(draft, block).words),
    )


def write_semantics(
    draft: Draft, ingredients: Ingredients, labeller: Labeller
) -> tuple[Validation | None, Semantics | None]:
    names, labels = ingredients.members.classes
    if len(names) < 2 or labeller == Labeller.NONE:
        return None, None
    encoder = None if labeller == Labeller.PORTMANTEAU else ingredients.encoder
    features, captions = (
        draft.records["embeddings" if encoder else "histograms"],
        ingredients.members.captions,
    )
    space = learn_semantics(
        features, captions, labels, name_vectors=vectors_of(names, encoder) if encoder else None
    )
    semantics = space.apply(features, captions, labels, np.arange(len(labels)))
    draft.put(flattened("classifier", space.classifier))
    _write_database(draft, "posteriors", semantics.plain)
    if semantics.regularised is not None:
        _write_database(draft, "regularised", semantics.regularised)
    return space.validation, semantics


def _write_database(draft: Draft, name: str, posteriors: Floats) -> None:
    draft.by_image(name, posteriors.shape[1], lambda block: directions(posteriors[block]))


def blend_captions(content: ArrayFile, ingredients: Ingredients, semantics: Semantics | None) -> bool:
    """Let captions inform the machine's d_s, as far as they help. Returns whether they do."""
    members = ingredients.members
    if members.concepts and semantics:
        if blend := fit_blend(content, semantics, members.given):
            content[:, :] = blend.apply(content[:, :], semantics)
        return blend is not None
    if members.concepts or not any(members.captions):
        return False
    if not (mentions := fit_mentions(content, ingredients.concepts, members.captions)):
        return False
    for block in blocks(len(members.captions)):
        places = np.arange(block.start, block.stop)
        content[:, block] = mentions.apply(content[:, block], members.captions[block], places)
    return not np.isnan(mentions.seen).all()

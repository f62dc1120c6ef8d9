"""A generation's QBSE and RIS databases, and what captions add to its semantic descriptors."""

import numpy as np

from apps.indexing.drafts import Draft, blocks
from apps.indexing.encoders import vectors_of
from apps.indexing.ingredients import Ingredients
from apps.indexing.labellers import Labeller, histogram_vectors, portmanteau_in
from apps.indexing.shelf import flattened
from lookalike.arrays import Floats
from lookalike.semantics.blending import with_mentions, with_regularised
from lookalike.semantics.captions import find_mentions
from lookalike.semantics.learning import Semantics, learn_semantics
from lookalike.semantics.qbse import directions


def write_histograms(draft: Draft, ingredients: Ingredients) -> None:
    """What stands in for embeddings where Portmanteau labels the collection."""
    images = len(ingredients.members.ids)
    for block in blocks(images):
        vectors = histogram_vectors(portmanteau_in(draft.arrays), ingredients.features(draft, block).words)
        if not block.start:
            draft.blank("histograms", (images, vectors.shape[1]))
        draft.arrays["histograms"][block] = vectors


def write_semantics(draft: Draft, ingredients: Ingredients, labeller: Labeller) -> Semantics | None:
    names, labels = ingredients.members.classes
    if len(names) < 2 or labeller == Labeller.NONE:
        return None
    encoder = None if labeller == Labeller.PORTMANTEAU else ingredients.encoder
    semantics = learn_semantics(
        draft.arrays["embeddings" if encoder else "histograms"],
        ingredients.members.captions,
        labels,
        name_vectors=vectors_of(names, encoder) if encoder else None,
    )
    draft.put({**flattened("classifier", semantics.classifier), "posteriors": directions(semantics.plain)})
    if semantics.regularised is not None:
        draft.put({"regularised": directions(semantics.regularised)})
    return semantics


def blend_captions(content: Floats, ingredients: Ingredients, semantics: Semantics | None) -> bool:
    """Let captions inform the machine's d_s, as far as they help. Returns whether they do."""
    members = ingredients.members
    if members.concepts and semantics:
        content[:], weight = with_regularised(content, semantics, members.classes[1])
        return weight > 0
    if members.concepts or not any(members.captions) or not len(content):
        return False
    mentions = find_mentions(ingredients.concepts, members.captions)
    content[:] = with_mentions(content, mentions, np.array([bool(caption) for caption in members.captions]))
    return bool(mentions.any())

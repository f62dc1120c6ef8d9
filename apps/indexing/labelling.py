"""Choosing a generation's labeller, and labelling every image with it."""

import numpy as np

from apps.indexing.drafts import Draft, blocks
from apps.indexing.encoders import vectors_of
from apps.indexing.ingredients import Ingredients
from apps.indexing.labellers import Labeller, guess
from apps.indexing.shelf import flattened
from lookalike.arrays import Floats
from lookalike.evaluation.labelling import Marksheet, mark_labeller
from lookalike.semantics.given import MACHINE_CEILING, with_given_labels
from lookalike.semantics.linear import train_linear


def write_content(
    draft: Draft, ingredients: Ingredients, in_use: Labeller | None
) -> tuple[Labeller, dict[str, Marksheet]]:
    """Write d_s. Returns the labeller chosen, and how each candidate did in cross-validation."""
    members, encoder, trained = ingredients.members, ingredients.encoder, ingredients.trained
    held_out: dict[Labeller, Floats] = {}
    if encoder:
        draft.put({"vectors": vectors_of(ingredients.concepts, encoder)})
    if encoder and members.concepts:
        embeddings = draft.arrays["embeddings"][members.labelled]
        linear = train_linear(embeddings, members.truth, name_vectors=draft.arrays["vectors"])
        draft.put(flattened("linear", linear))
        held_out[Labeller.LINEAR] = linear.held_out
    if trained:
        numbers = {concept: number for number, concept in enumerate(trained.concepts)}
        draft.put({"portmanteau-rows": np.array([numbers.get(concept, -1) for concept in members.concepts])})
        draft.put(
            flattened("portmanteau", trained.labeller)
            | flattened("vocabularies", trained.lexicon.vocabularies)
        )
        if trained.lesson == members.lesson:
            held_out[Labeller.PORTMANTEAU] = trained.labeller.held_out

    marksheets = {str(name): mark_labeller(scores, members.truth) for name, scores in held_out.items()}
    labeller = _choose(ingredients, marksheets, in_use)
    content = draft.blank("content", (len(ingredients.concepts), len(members.ids)))
    for block in blocks(len(members.ids)):
        content[:, block] = guess(labeller, draft.arrays, encoder, ingredients.features(draft, block))
    if members.concepts:
        # A training image's own guess is flattered by having been trained on.
        guesses = held_out.get(labeller, content[:, members.labelled] / MACHINE_CEILING)
        content[:, members.labelled] = with_given_labels(guesses, members.truth.T)
    return labeller, marksheets


def _choose(ingredients: Ingredients, marksheets: dict[str, Marksheet], in_use: Labeller | None) -> Labeller:
    if ingredients.encoder is None:
        return Labeller.PORTMANTEAU if ingredients.trained else Labeller.NONE
    if not ingredients.members.concepts:
        return Labeller.ZERO_SHOT
    if ingredients.trained is None:
        return Labeller.LINEAR
    if ingredients.collection.labeller:
        return Labeller(ingredients.collection.labeller)
    if Labeller.PORTMANTEAU not in marksheets:  # it is being retrained, so there is nothing to compare yet
        return Labeller.PORTMANTEAU if in_use == Labeller.PORTMANTEAU else Labeller.LINEAR
    return Labeller(
        max(marksheets, key=lambda name: (marksheets[name].accuracy, marksheets[name].mean_precision))
    )

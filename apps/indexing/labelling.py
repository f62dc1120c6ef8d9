"""Choosing a generation's labeller, and labelling every image with it."""

from dataclasses import dataclass

import numpy as np

from apps.indexing.drafts import Draft
from apps.indexing.encoders import vectors_of
from apps.indexing.generations import concept_key
from apps.indexing.ingredients import Ingredients
from apps.indexing.labellers import Labeller, guess
from apps.indexing.regularising import blend_captions, write_histograms, write_semantics
from apps.indexing.shelf import flattened
from apps.indexing.teaching import write_taught
from lookalike.arrays import Floats
from lookalike.evaluation.labelling import Marksheet, mark_labeller
from lookalike.records import Records
from lookalike.semantics.given import with_given_labels
from lookalike.semantics.learning import Validation
from lookalike.semantics.linear import train_linear


@dataclass(frozen=True)
class Labelling:
    labeller: Labeller
    marksheets: dict[str, Marksheet]
    validation: Validation | None
    uses_captions: bool


def write_content(
    draft: Draft, ingredients: Ingredients, in_use: Labeller | None, *, by_example: bool
) -> Labelling:
    """Write d_s and, if `by_example`, the databases of QBSE and RIS."""
    members, encoder, trained = ingredients.members, ingredients.encoder, ingredients.trained
    held_out: dict[Labeller, Floats] = {}
    if encoder:
        draft.put({"names": vectors_of(ingredients.concepts, encoder)})
    if encoder and members.concepts:
        embeddings = draft.records["embeddings"][members.examples]
        linear = train_linear(embeddings, members.truth, name_vectors=draft.arrays["names"])
        draft.put(flattened("linear", linear))
        held_out[Labeller.LINEAR] = linear.held_out
    if trained:
        numbers = {concept_key(concept): number for number, concept in enumerate(trained.concepts)}
        rows = [numbers.get(concept_key(concept), -1) for concept in members.concepts]
        draft.put({"portmanteau-rows": np.array(rows)})
        draft.put(
            flattened("portmanteau", trained.labeller)
            | flattened("vocabularies", trained.lexicon.vocabularies)
        )
        if trained.lesson == members.lesson:
            held_out[Labeller.PORTMANTEAU] = trained.labeller.held_out

    marksheets = {str(name): mark_labeller(scores, members.truth) for name, scores in held_out.items()}
    labeller = _choose(ingredients, marksheets, in_use)
    count, extras = len(ingredients.concepts), ingredients.extras
    if encoder and extras:
        draft.put({"extra-names": vectors_of(extras, encoder)})
    draft.put({"concept-count": np.array([count])})

    def guesses(block: slice) -> Floats:
        known = guess(labeller, draft.arrays, encoder, ingredients.features(draft, block))
        return np.pad(known, [(0, len(ingredients.taught)), (0, 0)])

    everything = draft.by_bin("content", count + len(extras) + len(ingredients.taught), guesses)
    content = everything.first(count)
    if labeller in held_out:  # a training image's own guess is flattered by having been trained on
        content[:, members.examples] = held_out[labeller]
    if labeller == Labeller.PORTMANTEAU:
        write_histograms(draft, ingredients)
    semantics = write_semantics(draft, ingredients, labeller) if by_example else None
    uses_captions = blend_captions(content, ingredients, semantics)
    for concept in range(len(members.concepts)):
        content[concept] = with_given_labels(content[concept], members.given[:, concept])
    write_taught(draft, ingredients.taught, everything)
    return Labelling(labeller, marksheets, semantics.validation if semantics else None, uses_captions)


def likely_counts(content: Records) -> list[int]:
    """How many images probably show each concept of d_s (c, n)."""
    return [int(np.count_nonzero(content[concept] > 0.5)) for concept in range(len(content))]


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

"""Choosing a generation's labeller, and labelling every image with it."""

from dataclasses import dataclass

import numpy as np

from apps.indexing.derive.checkpoints import flattened
from apps.indexing.derive.taught import write_taught
from apps.indexing.drafts import Draft
from apps.indexing.extract.encoders import vectors_of
from apps.indexing.generations import concept_key, vectors_in
from apps.indexing.ingredients import RECIPE, Ingredients
from apps.indexing.labellers import Labeller, guess, zero_shot_in
from apps.indexing.regularising import blend_captions, write_histograms, write_semantics
from lookalike.array_files import ArrayFile
from lookalike.arrays import Floats
from lookalike.encoder import Encoder
from lookalike.evaluation.marksheets import Marksheet, mark_labeller
from lookalike.ranking.presence import likely_count
from lookalike.semantics.labellers.familiarity import learn_familiarity
from lookalike.semantics.labellers.given import with_given_labels
from lookalike.semantics.labellers.linear import train_linear
from lookalike.semantics.ris.learning import Validation
from lookalike.semantics.thesaurus import build_thesaurus
from lookalike.semantics.zero_shot import SUBJECTS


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
        write_subjects(draft, encoder)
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
    draft.put({"concept-count": np.array([count]), "recipe": np.array([RECIPE])})
    if labeller == Labeller.PORTMANTEAU:
        write_histograms(draft, ingredients)
    if members.concepts and (vectors := vectors_in(draft.records)) is not None:
        known = learn_familiarity(vectors, members.examples, members.truth, draft.arrays.get("background"))
        draft.put(flattened("labels-familiarity", known))

    def guesses(block: slice) -> Floats:
        known = guess(labeller, draft.arrays, encoder, ingredients.features(draft, block))
        return np.pad(known, [(0, len(ingredients.taught)), (0, 0)])

    everything = draft.by_bin("content", count + len(extras) + len(ingredients.taught), guesses)
    content = everything.first(count)
    if labeller in held_out:  # a training image's own guess is flattered by having been trained on
        content[:, members.examples] = held_out[labeller]
    validation, semantics = write_semantics(draft, ingredients, labeller) if by_example else (None, None)
    uses_captions = blend_captions(content, ingredients, semantics)
    for concept in range(len(members.concepts)):
        content[concept] = with_given_labels(content[concept], members.given[:, concept])
    write_taught(draft, ingredients.taught, everything)
    return Labelling(labeller, marksheets, validation, uses_captions)


def write_subjects(draft: Draft, encoder: Encoder) -> None:
    """The thesaurus, and each image's best words in it, against which free text has to compete."""
    draft.put(flattened("thesaurus", build_thesaurus(lambda texts: vectors_of(texts, encoder))))
    zero_shot, embeddings = zero_shot_in(draft.arrays, encoder), draft.records["embeddings"]
    draft.by_image("subjects", 2 * SUBJECTS, lambda block: zero_shot.subjects(embeddings[block]))


def likely_counts(content: ArrayFile) -> list[int]:
    """How many images probably show each concept of d_s (c, n)."""
    return [likely_count(content[concept]) for concept in range(len(content))]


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

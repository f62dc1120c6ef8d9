"""What counts as evidence, in a world where each word has an axis of its own."""

import numpy as np
import pytest

from apps.library.identifiers import is_identifier
from lookalike.ranking.ann import estimates
from lookalike.ranking.ann.estimates import Estimate
from lookalike.ranking.presence import LIKELY, presence
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.labellers.familiarity import learn_familiarity
from lookalike.semantics.labellers.linear import train_linear
from lookalike.semantics.thesaurus import NAMES, STYLES, build_thesaurus, thesaurus_texts
from lookalike.semantics.zero_shot import THRESHOLD, TextMatch, ZeroShot

WORDS = [*thesaurus_texts(), "llama", "smith", "blurry", "daffodil"]
AXES = dict(zip(WORDS, np.eye(len(WORDS), dtype=np.float32), strict=True))
TAKES_AFTER = {"llama": ["camel"], "smith": NAMES.split(", "), "blurry": STYLES.split(", ")}


def vectors_of(texts):
    vectors = np.array([AXES[text] for text in texts])
    for row, text in enumerate(texts):
        if others := TAKES_AFTER.get(text):
            vectors[row] = (vectors[row] + vectors_of(others).sum(axis=0) / len(others) ** 0.5) / 2**0.5
    return vectors


MODEL = ZeroShot(vectors_of, vectors_of(everyday_concepts()), 100.0, -10.0, build_thesaurus(vectors_of))


def pictures(*lifts):
    return np.array([np.array([*each.values()]) @ vectors_of([*each]) / 100 for each in lifts], np.float32)


def match(text, *lifts):
    embeddings = pictures(*lifts)
    return MODEL.match(text, embeddings, MODEL.baselines(embeddings), MODEL.subjects(embeddings))


def test_like_concepts_compete_and_a_second_object_costs_nothing():
    embeddings = pictures({"tram": 10}, {"tram": 10, "dog": 14}, {"tram": 10, "bus": 12}, {"tram": 4})
    [chances] = MODEL.probabilities(vectors_of(["tram"]), embeddings, MODEL.baselines(embeddings))
    alone, with_dog, beaten, unlike = chances
    assert with_dog == pytest.approx(alone, abs=0.01)
    assert alone > 0.8 > 0.4 > beaten > unlike


def test_free_text_takes_on_the_rivals_of_its_nearest_word():
    assert match("llama", {"llama": 10}, {"llama": 10, "sheep": 12}).likely.tolist() == [True, False]


def test_a_general_word_gains_from_its_kinds():
    assert match("bird", {"bird": 8, "parrot": 14}, {"owl": 12}, {"dog": 12}).likely.tolist() == [
        True,
        True,
        False,
    ]
    assert match("animals", {"animals": 5, "sheep": 12}, {"animals": 5}).likely.tolist() == [True, False]


def test_names_need_more_than_things_and_people_and_styles_less():
    for text, lift, is_likely in [
        ("smith", 10, 0),
        ("daffodil", 10, 1),
        ("daffodil", 6, 0),
        ("blurry", 6, 1),
        ("people", 5, 1),
    ]:
        assert match(text, {text: lift}).likely[0] == is_likely, text


def test_in_a_collection_of_one_kind_the_rest_do_not_pass_for_it():
    found = match("daffodil", *[{"daffodil": 16}] * 3, *[{"daffodil": 9}] * 9)
    assert found.likely.tolist() == found.shown.tolist() == [True] * 3 + [False] * 9


def test_one_doubtful_picture_is_chance_among_many_but_not_among_few():
    assert presence(np.array([0.7]), 3) > LIKELY
    assert presence(np.array([0.7]), 1000) < LIKELY
    assert presence(np.array([0.95]), 1000) > LIKELY
    assert presence(np.array([0.7] * 3), 1000) > LIKELY


def test_an_exclusion_does_not_trust_doubtful_estimates(monkeypatch):
    monkeypatch.setattr(estimates, "MOST_SETTLED", 2)
    rough, exact = THRESHOLD + np.array([[-7, -2, 1, 5, -7], [-7, 2, -3, 5, -7]], np.float32)
    found = TextMatch(np.ones(1), Estimate(rough, exact.__getitem__))
    assert found.shown.tolist() == [False, True, False, True, False]


@pytest.mark.parametrize("boats", [1, 20])
def test_with_three_labels_a_boat_is_none_of_them(boats):
    kinds = [{"bus": 50}, {"cat": 50}, {"dog": 50}] * 20 + [{"boat": 45, "bus": 20}] * boats
    vectors = pictures(*kinds) + np.random.default_rng(0).normal(0, 0.01, (len(kinds), len(WORDS)))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    labels = np.tile(np.eye(3, dtype=bool), (10, 1))
    buses = train_linear(vectors[:30], labels).probabilities(vectors)[0]
    assert buses[60:].min() > 0.5
    buses *= learn_familiarity(vectors, np.arange(30), labels, MODEL.background).factors(vectors)[0]
    assert buses[60:].max() < 0.2 < 0.8 < buses[30:60:3].min()


def test_identifiers_are_told_from_words_with_digits():
    codes = ["2009_001234", "IMG 0042", "1923.45.a", "000075", "my dog.JPG", "INV-123", "AB-12-C", "1273"]
    words = ["2 dogs", "boeing 747", "1920s car", "1920s", "747", "a380", "4x4", "hot_dog", "1914-1918 war"]
    assert [text for text in codes + words if is_identifier(text)] == codes

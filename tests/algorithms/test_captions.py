import numpy as np
import pytest
from scipy.sparse import csr_array

from lookalike.evaluation.metrics import accuracy
from lookalike.semantics.captions import MOST_CONCEPTS, learn_caption_concepts, named_concepts
from lookalike.semantics.languages import words_of
from lookalike.semantics.ris.lda import learn_topics, topic_proportions
from lookalike.semantics.ris.text_classifier import TextModel, classify_captions


def caption_concepts(captions):
    concepts = learn_caption_concepts(captions)
    return concepts.names, concepts.mentions(captions)


def test_words_in_several_scripts():
    assert words_of("L'été, IMG_0042 https://example.org/a 草原の羊 कुत्ता") == [
        *("l", "été", "img", "草原", "原の", "の羊", "कुत्ता")
    ]


def test_concepts_are_singular_content_words_without_boilerplate():
    texts = ["Two white dogs in a van", "A white dog sitting on a bus", "Buses and a van", "A pony sitting"]
    captions = [f"{text}. Photo by Acme" for text in [*texts, "Ponies with the dog"]]
    names, mentions = caption_concepts([*captions, "", "OLYMPUS PEN", "OLYMPUS PEN"])
    assert names == ["dog", "bus", "pony", "van"]
    assert [np.flatnonzero(column).tolist() for column in mentions.T] == [[0, 1, 4], [1, 2], [3, 4], [0, 2]]


@pytest.mark.parametrize(
    ("captions", "name"),
    [
        (["Die Katzen auf dem Dach", "Eine Katze auf dem Sofa", "Der See"], "katze"),
        (["Des chevaux dans le pré", "Un cheval dans la rue", "La mer"], "cheval"),
        (["Los perros en el parque", "Un perro en el río", "Las olas"], "perro"),
        (["I gatti sul tetto", "Il gatto sul divano", "Il mare"], "gatto"),
        (["De honden van het dorp", "Een hond van het strand", "De zee"], "hond"),
    ],
)
def test_concepts_in_other_languages(captions, name):
    names, mentions = caption_concepts(captions)
    assert names == [name]
    assert mentions[:, 0].tolist() == [True, True, False]


@pytest.mark.parametrize("captions", [[], ["", " "], ["a dog"], ["a dog"] * 5, ["IMG_1.jpg", "IMG_2.jpg"]])
def test_captions_that_tell_nothing_apart_give_no_concepts(captions):
    names, mentions = caption_concepts(captions)
    assert names == []
    assert mentions.shape == (len(captions), 0)


def test_the_number_of_concepts_is_bounded():
    words = [f"x{first}{second}q" for first in "abcdefghijk" for second in "abcdefghijk"]
    assert len(caption_concepts([" ".join(words[i : i + 2]) for i in range(len(words))])[0]) == MOST_CONCEPTS


def test_mentions_match_whole_phrases_and_plurals():
    captions = ["Two Dining tables", "a table for dining", "cattle"]
    mentions = named_concepts(["dining_table", "cat", "the"], captions).mentions(captions)
    assert mentions.tolist() == [[True, False, False], [False] * 3, [False] * 3]


def test_topics_separate_two_vocabularies():
    counts = csr_array(np.kron(np.eye(2), np.full((10, 4), 3)).astype(np.float32))
    topics = learn_topics(counts, 2)
    first = topics[0].argmax()
    np.testing.assert_allclose(topics[:, first], [0.25] * 4 + [0] * 4, atol=0.01)
    mixed = csr_array(np.array([[6, 0, 0, 0, 2, 0, 0, 0]], np.float32))
    assert topic_proportions(mixed, topics)[0, first] == pytest.approx(0.75, abs=0.01)


def test_validation_prefers_character_grams_when_no_word_repeats():
    endings = [first + second for first in "abcde" for second in "fghi"]
    captions = [stem + ending for ending in endings for stem in ("hunde", "katzen")]
    labels = np.tile(np.eye(2, dtype=bool), (len(endings), 1))
    texts = classify_captions(
        [*captions, "Hundehütte", "zebra", ""], np.vstack([labels, np.zeros((3, 2), bool)])
    )
    assert texts.model == TextModel.TF_IDF
    assert accuracy(texts.posteriors[:-3], labels) == 1
    assert texts.posteriors[-3, 0] > 0.9
    assert texts.captioned[-3:].tolist() == [True, False, False]


def test_lda_classifies_captions():
    captions = ["dog lead park", "cat sofa milk", "dog park ball", "cat milk basket"] * 8
    labels = np.tile(np.eye(2, dtype=bool), (16, 1))
    texts = classify_captions(captions, labels, models=[TextModel.LDA])
    assert texts.features.shape == (32, 100)
    assert accuracy(texts.posteriors, labels) == 1

import random
from functools import cache

import numpy as np
import pytest

from lookalike.ranking.ann.estimates import Estimate
from lookalike.ranking.exact_matches import with_gains, with_written_words
from lookalike.writing import matching
from lookalike.writing.comparison import say_different_things
from lookalike.writing.highlights import highlighted, matched_box
from lookalike.writing.letters import APART, JOINED, letters_of
from lookalike.writing.lines import packed, unpacked
from lookalike.writing.matching import EDIT, LOOKALIKE, RAGGED, SPACING, Texts, cheapest, sorted_suffixes
from lookalike.writing.terms import term_of, terms_of
from tests.written_pictures import lines


def texts_of(*texts):
    each = [letters_of(text.split("\n")) for text in texts]
    letters, ends = np.concatenate(each), np.cumsum(list(map(len, each)))
    arrays = letters, ends, sorted_suffixes(letters)
    for array in arrays:
        array.flags.writeable = False
    return Texts(*arrays)


def costs_in(texts, word, most, **options):
    [(rows, costs)] = cheapest(letters_of([word]), most, [texts], **options)
    return dict(zip(rows.tolist(), costs.tolist(), strict=True))


def naive_cost(word, text):
    """Of the best of all stretches, each aligned by itself."""
    term, letters = ([(chr(each >> 2), each & 3) for each in letters_of([own])] for own in (word, text))

    @cache
    def aligned(done, start, stop):
        if done == len(term) or start == stop:
            return EDIT * (len(term) - done + stop - start)
        (wanted, wanted_gap), (letter, gap) = term[done], letters[start]
        cost = 0 if wanted == letter else LOOKALIKE if {wanted, letter} == {"o", "0"} else EDIT
        cost += SPACING * (done > 0 and {wanted_gap, gap} == {JOINED, APART})
        skipping = min(aligned(done + 1, start, stop), aligned(done, start + 1, stop))
        return min(cost + aligned(done + 1, start + 1, stop), EDIT + skipping)

    def ragged(at):
        return RAGGED * (at < len(letters) and letters[at][1] == JOINED)

    stretches = [(start, stop) for stop in range(len(letters) + 1) for start in range(stop)]
    return min(
        (ragged(start) + aligned(0, start, stop) + ragged(stop) for start, stop in stretches), default=999
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_suffix_array_finds_all_that_aligning_every_stretch_does(seed):
    draw, matched = random.Random(seed), 0
    pages = ["".join(draw.choices("aco0é店 ", k=draw.randrange(14))) for _ in range(20)]
    texts = texts_of(*pages)
    for _ in range(8):
        word = "".join(draw.choices("aco0e店", k=draw.randrange(1, 9)))
        most = min(draw.randrange(4 * EDIT), len(word) * EDIT - 1)
        naive = {row: cost for row, page in enumerate(pages) if (cost := naive_cost(word, page)) <= most}
        assert costs_in(texts, word, most) == naive
        matched += len(naive)
    assert matched > 10


@pytest.mark.parametrize(
    ("typed", "written", "cost", "is_clear"),
    [
        ("total", "SUB TOTAL: 9", 0, True),
        ("total", "T0TAL", LOOKALIKE, True),
        ("masking tape", "MASKINGTAPE", SPACING, True),
        ("masking tape", "MASKING\nTAPE", 0, True),
        ("masking", "MASKINGTAPE", RAGGED, True),
        ("cola", "CocaCola", 0, True),
        ("investments", "INVESYMENTS", EDIT, True),
        ("hotel", "MOTEL", EDIT, False),
        ("12.50", "RM12.50", 0, True),
        ("199258579655", "199258579656", EDIT, False),
        ("strasse", "Straße", 0, True),
        ("cafe", "CAFÉ", 0, True),
        ("施工", "文明施工中", 0, True),
        ("ラーメン", "味噌ラーメン店", 0, True),
        ("αθήνα", "AΘHNA", 4 * LOOKALIKE, False),
        ("art", "DEPARTMENT", None, False),
        ("cat", "CAR", None, False),
    ],
)
def test_what_a_misreading_costs(typed, written, cost, is_clear):
    term = term_of(typed)
    found = costs_in(texts_of("before", written, "", "after"), typed, term.most)
    assert found.get(1) == cost
    assert (cost is not None and cost <= term.clear) == is_clear


def test_a_match_does_not_run_from_one_picture_into_the_next():
    assert costs_in(texts_of("a mask", "ing b", "masking"), "masking", 2 * EDIT) == {2: 0}


def test_a_term_that_is_like_too_many_others_must_be_exact(monkeypatch):
    texts = texts_of("hotel", "motel", "hovel", "hotel")
    assert costs_in(texts, "hotel", EDIT) == {0: 0, 1: EDIT, 2: EDIT, 3: 0}
    monkeypatch.setattr(matching, "MOST_PLACES", 1)
    assert costs_in(texts, "hotel", EDIT) == {0: 0, 3: 0}
    monkeypatch.setattr(matching, "MOST_OPTIONAL", 1)
    assert costs_in(texts, "hotel", EDIT, is_optional=True) == {}


def test_codes_numbers_and_quotations_are_literal():
    literal = ["QX7P2L", "47200", "03-9019 9450", '"no entry"', "„Halt“"]
    others = ["coffee", "1920s", "35mm", "2 dogs", "747", "TOTAL"]
    assert [text for text in literal + others if term_of(text).is_literal] == literal
    assert [term.text for term in terms_of('a receipt with "thank you"')[1:]] == ['"thank you"', "receipt"]
    assert terms_of("the") == terms_of("?!") == terms_of("") == ()


def test_highlights_cover_the_words_that_matched():
    own = lines("TAX INVOICE", "SUB T0TAL 12", "NO ENTRY NO", "ENTRY")
    assert unpacked(packed(own)) == own
    assert matched_box(own, terms_of("total")) == pytest.approx((0.18, 0.15, 0.28, 0.2), abs=0.002)
    assert matched_box(own, terms_of("invoice sub")) == pytest.approx((0.1, 0.1, 0.32, 0.2), abs=0.002)
    assert matched_box(own, terms_of("receipt")) is None
    marked = highlighted(own, terms_of("no entry"))
    assert [len(line.matches) for line in marked] == [0, 0, 2, 1]
    assert (marked[0].text, marked[0].box) == ("TAX INVOICE", (0.1, 0.1, 0.32, 0.15))


@pytest.mark.parametrize("seed", range(10))
def test_writing_keeps_strong_matches_first_and_the_unwritten_in_order(seed):
    draw = np.random.default_rng(seed)
    seen, written = draw.random(200), draw.random(200) * (draw.random(200) < 0.2)
    ahead, gains = seen > draw.choice([0.5, 0.9, 1]), 9 * draw.random(200) * (draw.random(200) < 0.2)
    strong, visible, rows = ahead | (written > 0.6), draw.random(), np.arange(0, 200, 7)

    def merged(values):
        return with_written_words(with_gains(values, ahead, gains), ahead, strong, written, visible)

    values, plain = merged(seen), (written == 0) & (gains == 0)
    order = np.argsort(-values)
    assert ahead[order[: ahead.sum()]].all()
    assert strong[order[: strong.sum()]].all()
    assert np.array_equal(np.argsort(values[plain]), np.argsort(seen[plain]))
    assert 0 <= values.min() <= values.max() <= 1
    assert merged(Estimate(seen, seen.__getitem__))[rows] == pytest.approx(values[rows])


@pytest.mark.parametrize(
    ("other", "differs"),
    [
        (lines("INVOICE", "Water 42.75", "Total 488.20"), True),
        (lines("", "", "INVOICE", "Water 42.75", "Total 488.20"), True),  # cropped otherwise
        (lines("INVOICE", "Wafer 42.75", "Total 438.20", confidence=90), False),
        (lines("lNV0ICE", "Water42,75", "Tota 438.2"), False),
        (lines("INVOICE", "", "Total 438.20"), False),
        ([], False),
    ],
)
def test_only_sure_letters_in_one_place_tell_copies_apart(other, differs):
    own = lines("INVOICE", "Water 42.75", "Total 438.20")
    assert say_different_things(own, other) == say_different_things(other, own) == differs


def test_a_near_miss_passes_a_weak_visual_match_only_if_the_words_describe_nothing():
    seen, nearly, none = np.array([0.9, 0.2, 0.01]), np.array([0, 0, 0.67]), np.zeros(3, bool)
    assert np.argsort(-with_written_words(seen, none, none, nearly, 1.0)).tolist() == [0, 1, 2]
    assert np.argsort(-with_written_words(seen, none, none, nearly, 0.0)).tolist() == [2, 0, 1]

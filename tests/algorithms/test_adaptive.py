import json
import math
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lookalike import rows
from lookalike.ranking.calibration import RIDGE, measure
from lookalike.ranking.explanation import Reason, explain
from lookalike.ranking.feedback import choices
from lookalike.ranking.feedback.adaptive import COLOUR_AT_END, adaptive_scores, collecting
from lookalike.ranking.feedback.choices import Choice, choices_by_page
from lookalike.ranking.feedback.classic import colour_distance
from lookalike.ranking.feedback.diversity import RAMP, varied
from lookalike.ranking.feedback.likeness import LAYOUT, REJECTION
from lookalike.ranking.feedback.spaces import colour_space, content_space
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.narrowing import narrowing_concepts
from lookalike.ranking.query import Example, Goal, Mark, Method, Query, Round
from lookalike.ranking.rank import rank
from tests.algorithms.test_searcher import KINDS, clustered_index

INDEX = clustered_index()
IDS = INDEX.ids.tolist()
PAGE = IDS[:15]
ONE_PICK = [Round(PAGE, {IDS[0]: Mark.LIKE})]

ids = st.sampled_from([*IDS, -1])  # an id may have left the collection
rounds = st.builds(Round, st.lists(ids, max_size=20), st.dictionaries(ids, st.sampled_from(Mark), max_size=8))


def adaptive(**fields):
    return Query(method=Method.ADAPTIVE, **fields)


def best_rows(query, limit=10, index=INDEX):
    return index.rows(rank(index, query, limit=limit).ids)


def example_of(row, mark=Mark.LIKE, index=INDEX):
    descriptors = index.content.descriptors[:, row], index.colour.descriptors[:, row]
    return Example(*descriptors, vector=index.vectors[row], layout=index.layouts[:, row], mark=mark)


def cosines_to(space, row):
    return space.cosines(space.directions(np.array([row])), rows.EVERY)[0]


def test_calibration_and_cosines_match_the_naive_ones():
    centred = INDEX.vectors - INDEX.vectors.sum(axis=0) / (len(IDS) + 1)
    units = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    assert cosines_to(content_space(INDEX), 3) == pytest.approx(units @ units[3], abs=1e-5)
    covariance = centred.T @ centred / len(IDS)
    product = INDEX.calibration.content_precision @ (covariance + RIDGE * covariance.trace() * np.eye(24))
    assert product / product[0, 0] == pytest.approx(np.eye(24), abs=1e-4)


@pytest.mark.parametrize(("mark", "sign", "worth"), [(Mark.LIKE, 1, 1), (Mark.UNLIKE, -1, choices.REJECTION)])
def test_a_choice_by_hand(mark, sign, worth):
    gap = sign * 0.4 / (choices.NOISE * math.hypot(0.2, choices.FLATTEST))
    chances = np.array([1 / (1 + math.exp(-gap)), 0.5]) * (1 - choices.LAPSE) + choices.LAPSE / 2
    choice = Choice(mark, np.array([0]), np.array([1]))
    assert choice.log_likelihood(np.array([[0.5, 0.3], [0.1, 0.3]])) == pytest.approx(worth * np.log(chances))


def test_rivals_and_changes_of_mind():
    a, b, c, d, e = IDS[:5]
    first = Round([a, b, c, d], {a: Mark.LIKE, b: Mark.UNLIKE, c: Mark.LIKE})
    (page,) = choices_by_page(INDEX, Query(rounds=[first, Round([e]), Round(marks={c: Mark.COLOUR})]))
    read = {each.mark: (each.chosen.tolist(), each.rivals.tolist()) for each in page}
    assert read == {Mark.LIKE: ([0], [1, 3]), Mark.UNLIKE: ([1], [3])}


def test_the_work_is_bounded_by_the_latest_pages_and_the_nearest_rivals():
    ((long,),) = choices_by_page(INDEX, Query(rounds=[Round(IDS, {IDS[100]: Mark.LIKE})]))
    assert sorted(long.rows) == list(range(85, 116))
    pages = choices_by_page(INDEX, Query(rounds=[Round(IDS, {image: Mark.LIKE}) for image in IDS[:40]]))
    assert [page[0].chosen[0] for page in pages] == list(range(39, 39 - choices.MOST_CHOICES, -1))


def test_variety_matches_the_naive_greedy_choice():
    space, scores = content_space(INDEX), np.random.default_rng(0).random(len(IDS))
    waiting, placed = set(range(30)), {}
    while waiting:
        penalty = 2 * min(len(placed) / RAMP, 1)
        offers = {r: scores[r] - penalty * cosines_to(space, r)[list(placed)].max(initial=0) for r in waiting}
        best = max(offers, key=offers.get)
        placed[best] = offers[best]
        waiting.remove(best)
    result = varied(scores, space, np.arange(len(IDS)) < 30, 2)
    assert result[list(placed)] == pytest.approx(list(placed.values()), abs=1e-5)
    assert np.argsort(-result[:30]).tolist() == list(placed)


@pytest.mark.parametrize("weight", [0, 0.3, 1])
@pytest.mark.parametrize("goal", Goal)
def test_text_without_marks_ranks_exactly_by_the_text(weight, goal):
    phrase = np.random.default_rng(0).random(len(IDS)) ** 8
    query = adaptive(phrase=phrase, weight=weight, goal=goal, rounds=[Round(PAGE)])
    assert best_rows(query, 1000).tolist() == (15 + np.argsort(-phrase[15:])).tolist()


@settings(max_examples=40, deadline=None)
@given(
    st.lists(rounds, max_size=4), st.floats(0, 1), st.integers(20, 90), st.sampled_from(Method), st.booleans()
)
def test_paging_gives_each_allowed_unseen_image_once_in_strict_order(history, weight, limit, method, worded):
    index = replace(INDEX, posteriors=INDEX.vectors, regularised=INDEX.vectors)
    allowed, phrase = np.arange(len(IDS)) % 9 > 0, (np.arange(len(IDS)) % 3 / 2 if worded else None)
    query = Query(rounds=history, weight=weight, method=method, allowed=allowed, phrase=phrase)
    whole = rank(index, query, limit=1000)
    assert set(whole.ids) == set(INDEX.ids[allowed]) - query.seen()
    assert whole.total == len(whole.ids)
    assert np.isfinite(whole.scores).all()
    assert np.lexsort((whole.ids, -whole.scores)).tolist() == list(range(whole.total))
    pages = [rank(index, query, offset=offset, limit=limit).ids for offset in range(0, len(IDS), limit)]
    assert np.concatenate(pages).tolist() == whole.ids.tolist()


def test_blocks_do_not_change_the_scores(monkeypatch):
    query = adaptive(rounds=[Round(PAGE, dict.fromkeys(IDS[:4], Mark.LIKE))], examples=[example_of(50)])
    whole = adaptive_scores(INDEX, query)
    monkeypatch.setattr("lookalike.ranking.feedback.adaptive.blocks", partial(rows.blocks, size=37))
    assert adaptive_scores(INDEX, query) == pytest.approx(whole, abs=1e-3)


@pytest.mark.parametrize("weight", [0, 0.5, 1])
def test_an_example_from_the_collection_finds_itself_first(weight):
    firsts = [best_rows(adaptive(examples=[example_of(row)], weight=weight))[0] for row in range(20)]
    assert firsts == list(range(20))


@pytest.mark.parametrize("shown", [[], PAGE, IDS[:200]])
def test_a_pick_brings_its_kind_and_a_rejection_drives_it_away(shown):
    liking, rejecting = (adaptive(rounds=[Round(shown, {IDS[0]: mark})]) for mark in (Mark.LIKE, Mark.UNLIKE))
    assert (best_rows(liking, 3) % KINDS == 0).all()
    assert (best_rows(rejecting, 20) % KINDS != 0).all()


def test_what_is_passed_over_counts_against_its_kind():
    def standing(shown):
        scores = adaptive_scores(INDEX, adaptive(rounds=[Round(shown, {IDS[0]: Mark.LIKE})]))
        return scores[1::KINDS].mean() - scores[2::KINDS].mean()

    assert standing([IDS[0], IDS[1], IDS[5]]) < 0 < standing([IDS[0], IDS[2], IDS[5]])


@pytest.mark.parametrize("goal", [Goal.ONE, Goal.MANY])
@pytest.mark.parametrize("shown", [0, 15])
def test_the_slider_trades_colour_for_content(goal, shown):
    def closeness(weight):
        for row in range(15):
            history = [Round(IDS[:shown], {IDS[row]: Mark.LIKE})]
            best = best_rows(adaptive(rounds=history, weight=weight, goal=goal))
            yield [cosines_to(space(INDEX), row)[best].mean() for space in (content_space, colour_space)]

    content, colour = np.array([np.mean(list(closeness(weight)), axis=0) for weight in (0, 0.2, 0.5, 1)]).T
    assert (np.diff(colour) < 0).all()
    assert content[0] < content[1] < min(content[2:])


@pytest.mark.parametrize("goal", [Goal.ONE, Goal.MANY])
def test_each_end_of_the_slider_ignores_the_other_side(goal):
    other = clustered_index(seed=1)
    for weight, vectors, layouts in ((1, INDEX.vectors, other.layouts), (0, other.vectors, INDEX.layouts)):
        changed = replace(INDEX, vectors=vectors, layouts=layouts, calibration=measure(vectors, layouts))
        query = adaptive(rounds=ONE_PICK, weight=weight, goal=goal)
        assert adaptive_scores(changed, query).tolist() == adaptive_scores(INDEX, query).tolist()


@pytest.mark.parametrize("method", [Method.ADAPTIVE, Method.CLASSIC])
@pytest.mark.parametrize(("mark", "alone"), [(Mark.CONTENT, 1), (Mark.COLOUR, 0)])
@pytest.mark.parametrize("weight", [0, 0.5, 1])
def test_a_role_uses_its_side_alone(method, mark, alone, weight):
    def ranked(mark, weight):
        asked = {"rounds": [Round(PAGE, {IDS[0]: mark})], "examples": [example_of(30, mark)]}
        return best_rows(Query(method=method, weight=weight, **asked)).tolist()

    assert ranked(mark, weight) == ranked(Mark.LIKE, alone)


@pytest.mark.parametrize("mark", [Mark.LIKE, Mark.COLOUR])
@pytest.mark.parametrize("goal", [Goal.ONE, Goal.MANY])
def test_the_colour_end_gives_the_picks_colours_though_what_was_passed_over_has_them_too(mark, goal):
    for row in range(10):
        page = rank(INDEX, Query(examples=[example_of(row)], weight=0), limit=30).ids.tolist()
        query = adaptive(
            concepts=[row % KINDS], rounds=[Round(page, dict.fromkeys(page[:2], mark))], weight=0
        )
        distances = colour_distance(INDEX, query)
        best = distances[best_rows(replace(query, method=Method.CLASSIC), 15)].mean()
        assert distances[best_rows(replace(query, goal=goal), 15)].mean() < 1.1 * best


def test_the_colour_end_by_hand():
    query = adaptive(rounds=[Round(PAGE, {IDS[0]: Mark.LIKE, IDS[1]: Mark.UNLIKE})], weight=0)
    bands = INDEX.colour.descriptors
    likeness = [
        LAYOUT * cosines_to(colour_space(INDEX), row)
        - (bands[:, [row]] - bands).clip(0).sum(axis=0) / bands[:, row].sum()
        for row in (0, 1)
    ]
    expected = COLOUR_AT_END * (likeness[0] - REJECTION * likeness[1])
    assert adaptive_scores(INDEX, query) == pytest.approx(expected, abs=0.01)


def test_after_words_and_picks_every_step_of_the_slider_trades_colour_for_content():
    def matches(weight):
        for kind in range(KINDS):
            page = rank(INDEX, adaptive(concepts=[kind]), limit=8).ids.tolist()
            for pick in page[:5]:
                query = adaptive(concepts=[kind], rounds=[Round(page, {pick: Mark.LIKE})], weight=weight)
                best = best_rows(query)
                content = cosines_to(content_space(INDEX), IDS.index(pick))
                yield content[best].mean(), colour_distance(INDEX, query)[best].mean()

    steps = np.diff([np.mean(list(matches(weight)), axis=0) for weight in (0, 0.25, 0.5, 0.75, 1)], axis=0)
    assert (steps > 0).all()


def test_the_text_outweighs_a_stray_pick():
    assert (best_rows(adaptive(concepts=[3], rounds=ONE_PICK), 5) % KINDS == 3).all()


def test_choices_among_the_results_for_some_words_do_not_lead_away_from_them():
    fits = np.arange(len(IDS)) % KINDS == 3
    phrase, history = np.where(fits, 0.9, 0.05), []
    for _ in range(2):
        shown = rank(INDEX, adaptive(phrase=phrase, rounds=history), limit=8).ids.tolist()
        history.append(Round(shown, dict.fromkeys(shown[:2], Mark.LIKE)))
        assert fits[best_rows(adaptive(phrase=phrase, rounds=history), 8)].all()


@pytest.mark.parametrize("method", [Method.ADAPTIVE, Method.CLASSIC])
@pytest.mark.parametrize("weight", [0, 0.5, 1])
def test_an_excluded_word_counts_at_any_lambda(method, weight):
    present = np.arange(len(IDS)) % 3 == 0
    query = Query(concepts=[2], excluded=[present.astype(float)], method=method, weight=weight)
    assert not present[best_rows(query)].any()
    assert (best_rows(query) % KINDS == 2).all()
    assert not present[best_rows(replace(query, rounds=ONE_PICK))].any()


@pytest.mark.parametrize(
    ("picks", "goal", "share"),
    [(3, "auto", 0), (4, "auto", 1 / 3), (9, "auto", 1), (9, "one", 0), (1, "many", 1)],
)
def test_many_picks_on_one_page_mean_collecting(picks, goal, share):
    marks = dict.fromkeys(PAGE, Mark.UNLIKE) | dict.fromkeys(PAGE[:picks], Mark.LIKE)
    assert collecting(Query(rounds=[Round(PAGE, marks)], goal=Goal(goal))) == pytest.approx(share)


def test_without_vectors_picks_rank_by_colour():
    plain = replace(INDEX, vectors=None, calibration=measure(None, INDEX.layouts))
    expected = best_rows(adaptive(rounds=ONE_PICK, weight=0)).tolist()
    assert best_rows(adaptive(rounds=ONE_PICK, weight=1), index=plain).tolist() == expected


@pytest.mark.parametrize("images", [1, 2, 3000])
@pytest.mark.parametrize("goal", [Goal.ONE, Goal.MANY])
def test_copies_of_one_picture_get_finite_scores(images, goal):
    same = np.zeros(images, int)
    vectors, layouts = INDEX.vectors[same], INDEX.layouts[:, same]
    cues = Cue(INDEX.content.descriptors[:, same]), Cue(INDEX.colour.descriptors[:, same])
    index = Index(np.arange(images), *cues, None, None, vectors, layouts, measure(vectors, layouts))
    query = adaptive(rounds=[Round([0, 1], {0: Mark.LIKE})], examples=[example_of(5)], goal=goal)
    assert np.isfinite(adaptive_scores(index, query)).all()


@pytest.mark.parametrize("method", [Method.ADAPTIVE, Method.CLASSIC])
def test_reasons_name_the_closest_pick_or_example(method):
    examples = [example_of(1, Mark.UNLIKE), example_of(2)]
    query = Query(concepts=[0], rounds=ONE_PICK, examples=examples, method=method, weight=0.9)
    near_pick, near_example, itself = explain(INDEX, query, [IDS[KINDS], IDS[KINDS + 2], IDS[2]])
    assert (near_pick.pick, near_pick.example) == (IDS[0], None)
    assert (near_example.pick, near_example.example) == (None, 1)
    assert near_pick.text == INDEX.content.descriptors[0, KINDS]
    assert (itself.content, itself.colour) == pytest.approx((1, 1), abs=1e-5)
    assert json.loads(json.dumps(asdict(near_pick))) == asdict(near_pick)


def test_reasons_leave_out_absent_terms():
    assert explain(INDEX, adaptive(), IDS[:2]) == [Reason(), Reason()]
    (coloured,) = explain(INDEX, adaptive(examples=[example_of(4, Mark.COLOUR)]), [IDS[4]])
    assert coloured == Reason(colour=pytest.approx(1, abs=1e-5), example=0)
    index = replace(INDEX, posteriors=INDEX.vectors)
    (by_example,) = explain(index, Query(rounds=ONE_PICK, method=Method.QBSE), [IDS[0]])
    assert by_example == Reason(content=pytest.approx(1, abs=1e-5), pick=IDS[0])


def test_narrowing_offers_even_splits_without_synonyms():
    patterns = ["11111111", "00000011", "11110000", "11100000", "00000001", "10101010"]
    content = Cue(np.array([[int(bit) for bit in pattern] for pattern in patterns], np.float32))
    index = Index(np.arange(8), content, content)
    assert narrowing_concepts(index, list(range(8)), [0]) == [2, 5, 1]
    assert narrowing_concepts(index, list(range(8)), [2]) == [5, 1]
    assert narrowing_concepts(index, [], []) == []

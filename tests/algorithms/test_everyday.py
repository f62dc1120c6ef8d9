import re

from lookalike.semantics.everyday import everyday_concepts


def test_concepts_are_plain_lower_case_words():
    assert [name for name in everyday_concepts() if not re.fullmatch(r"[a-z]+( [a-z]+)*", name)] == []


def test_there_are_about_three_hundred_and_none_repeats():
    assert 250 <= len(set(everyday_concepts())) == len(everyday_concepts()) <= 350


def test_personal_editorial_and_museum_subjects_are_covered():
    assert {"baby", "beach", "dog", "protest", "flood", "sculpture", "manuscript"} <= set(everyday_concepts())

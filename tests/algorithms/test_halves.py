import pytest

from lookalike.halves import in_halves


@pytest.mark.parametrize(("count", "expected"), [(3, [(0, 3)]), (9, [(0, 4), (4, 9)])])
def test_the_cut_is_the_same_whether_or_not_the_second_core_is_taken(count, expected):
    def cut():
        parts = []
        in_halves(lambda part: parts.append((part.start, part.stop)), count, worth_it_from=4)
        return sorted(parts)

    while_taken = []
    in_halves(lambda part: while_taken.append(cut()), 2, worth_it_from=0)
    assert [cut(), *while_taken] == [expected] * 3


def test_an_error_in_the_second_half_is_raised():
    with pytest.raises(ZeroDivisionError):
        in_halves(lambda part: 1 / (part.stop - 10), 10, worth_it_from=0)

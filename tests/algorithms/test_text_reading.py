from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lookalike.writing import reading
from lookalike.writing.highlights import matched_box
from lookalike.writing.reading import read_lines, reading_size
from lookalike.writing.terms import terms_of
from tests.drawings import photo
from tests.written_pictures import page

TICKET = np.asarray(page({(10, 10): "Booking QX7P2L", (10, 60): "Total 12.50"}, (200, 100)))


def test_text_is_read_in_any_turn_and_on_any_thread_without_a_word_of_logging(capfd):
    with ThreadPoolExecutor(2) as pool:
        upright, sideways, inverted = pool.map(read_lines, [np.rot90(TICKET, turns) for turns in (0, 1, 2)])
    assert [line.text for line in upright] == ["Booking QX7P2L", "Total 12.50"]
    left, top, right, bottom = matched_box(upright, terms_of("qx7p2l"))
    assert (left, top, right, bottom) == pytest.approx((0.52, 0.1, 0.98, 0.4), abs=0.06)
    assert matched_box(sideways, terms_of("qx7p2l")) == pytest.approx(
        (top, 1 - right, bottom, 1 - left), abs=0.06
    )
    assert matched_box(inverted, terms_of("qx7p2l")) == pytest.approx(
        (1 - right, 1 - bottom, 1 - left, 1 - top), abs=0.06
    )
    assert capfd.readouterr() == ("", "")


def test_a_line_is_read_whole_across_tiles(monkeypatch):
    monkeypatch.setattr(reading, "MOST_AT_ONCE", 100_000)
    assert [line.text for line in read_lines(TICKET)] == ["Booking QX7P2L", "Total 12.50"]


@pytest.mark.parametrize("size", [(1, 1), (300, 2), (2, 300), (160, 120)])
def test_a_picture_without_text_gives_no_lines(size):
    assert read_lines(np.asarray(photo(1).resize(size))) == []


def test_a_long_screenshot_keeps_its_width():
    assert reading_size((1170, 4000)) == (1170, 4000)
    assert reading_size((6000, 4000)) == (2739, 1826)


def test_small_print_alone_on_a_large_screen_is_read():
    screen = page({(1220, 715): "Booking code QX7P2L"}, (2560, 1440), letters=14)
    assert [line.text for line in read_lines(np.asarray(screen))] == ["Booking code QX7P2L"]

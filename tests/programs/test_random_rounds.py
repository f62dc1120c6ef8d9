"""A searcher who clicks at random, checked after each step against a model of the search.

LOOKALIKE_SEEDS=0-40 runs more seeds.
"""

import os
import random
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import pytest
from playwright.sync_api import Error

from tests.programs.search_page import docked, ranked, rounds_of, settled, shown

FIRST, LAST = map(int, os.environ.get("LOOKALIKE_SEEDS", "0-1").split("-"))
STEPS, PAGE_SIZE = 30, 5
MARKS = ["like", "like", "content", "colour", "unlike"]


@dataclass(frozen=True)
class Model:
    rounds: tuple = ()  # each one's marks, and the pictures that were on screen to be passed over
    fresh: dict = field(default_factory=dict)
    tried: dict = field(default_factory=dict)  # the fresh marks that the slider has ranked by
    undone: frozenset = frozenset()
    seen: frozenset = frozenset()  # the pages on which the tried marks were made
    weight: float = 0.5

    def picked(self, pk, mark):
        fresh = {**self.fresh, pk: mark}
        if self.fresh.get(pk) == mark:
            del fresh[pk]
        return replace(self, fresh=fresh, undone=self.undone - {pk})

    def slid(self, weight, page):
        tried = {pk: mark for pk, mark in self.fresh.items() if pk not in self.undone}
        seen = self.seen | set(page if tried != self.tried else ())
        return replace(self, weight=weight, tried=tried, seen=seen)

    def reranked(self, page):
        seen = self.seen | set(page if self.fresh != self.tried else ())
        return Model((*self.rounds, (self.fresh, seen | set(self.fresh))), weight=self.weight)

    def undid(self):
        last = self.rounds[-1][0]
        undone = self.undone | (set(last) - set(self.fresh))
        return Model(self.rounds[:-1], last | self.fresh, undone=undone, weight=self.weight)

    def without(self, pk):
        def rest(marks):
            return {each: mark for each, mark in marks.items() if each != pk}

        rounds = tuple((rest(marks), seen) for marks, seen in self.rounds if rest(marks))
        return replace(
            self, rounds=rounds, fresh=rest(self.fresh), tried=rest(self.tried), undone=self.undone - {pk}
        )


class Searcher:
    def __init__(self, site, page, seed):
        self.site, self.page, self.dice = site, page, random.Random(seed)
        self.model, self.history = Model(), []
        page.goto(f"{site.url}/c/s/?q=a+boat&n={PAGE_SIZE}")

    def check(self):
        page, model = self.page, self.model
        settled(page, "^[^#]*$")
        rounds = rounds_of(page)
        assert [turn.marks for turn in rounds] == [marks for marks, _ in model.rounds]
        assert all(set(turn.shown) <= seen for turn, (_, seen) in zip(rounds, model.rounds, strict=True))
        assert docked(page) == sorted({*model.fresh, *(pk for turn in rounds for pk in turn.marks)})
        assert float(page.input_value("#lambda")) == model.weight
        body = {"text": "a boat", "lambda": model.weight, "limit": PAGE_SIZE}
        assert (tiles := shown(page)) == ranked(self.site, page, model.tried, **body)
        ticked = page.locator(".tile :checked").evaluate_all("all => all.map(box => [+box.value, box.name])")
        assert dict(ticked) == {pk: mark for pk, mark in model.fresh.items() if pk in tiles}

    def go(self, model):
        self.history.append(self.model)
        self.model = model

    @contextmanager
    def slow_answers(self):
        """Requests are held, and then answered newest first."""
        held = []
        self.page.route("**/c/s/?*", lambda route: held.append(route))
        yield
        self.page.wait_for_timeout(60)
        for route in reversed(held):
            with suppress(Error):  # the page has given up on it
                route.continue_()
        self.page.unroute("**/c/s/?*")

    def move_slider(self):
        weight = self.dice.choice([each / 4 for each in range(5) if each / 4 != self.model.weight])
        self.page.locator("#lambda").fill(f"{weight:g}")
        return weight

    def pick(self):
        if tiles := shown(self.page):
            pk, mark = self.dice.choice(tiles), self.dice.choice(MARKS)
            self.page.locator(f"#i{pk} [name={mark}]").click()
            self.model = self.model.picked(pk, mark)

    def pick_in_the_viewer(self):
        if tiles := shown(self.page):
            pk, mark = self.dice.choice(tiles), self.dice.choice(MARKS)
            self.page.click(f"#i{pk} .open")
            self.page.click(f"#viewer [data-mark={mark}]")
            self.page.keyboard.press("Escape")
            self.model = self.model.picked(pk, mark)

    def rerank(self, press=None):
        tiles = shown(self.page)
        (press or self.page.click)("#rerank")
        if self.model.fresh:
            self.go(self.model.reranked(tiles))

    def double_click_rerank(self):
        self.rerank(self.page.dblclick)

    def rerank_again_on_landing(self):
        self.rerank()
        settled(self.page)
        self.page.click("#rerank")

    def hold_enter_on_rerank(self):
        def hold(button):
            self.page.focus(button)
            for _ in range(3):
                self.page.keyboard.down("Enter")
                settled(self.page)
            self.page.keyboard.up("Enter")

        self.rerank(hold)

    def slide(self):
        tiles = shown(self.page)
        self.model = self.model.slid(self.move_slider(), tiles)

    def slide_twice_slowly(self):
        with self.slow_answers():
            self.slide()
            self.slide()

    def pick_during_a_slide(self):
        tiles = shown(self.page)
        with self.slow_answers():
            weight = self.move_slider()
            self.pick()
        self.model = self.model.slid(weight, tiles)

    def slide_during_rerank(self):
        if self.model.fresh:
            with self.slow_answers():
                self.rerank()
                self.model = replace(self.model, weight=self.move_slider())

    def undo(self):
        if self.model.rounds:
            self.page.click("#undo-round")
            self.go(self.model.undid())

    def double_click_undo(self):
        """The second click comes after the answer to the first."""
        if self.model.rounds:
            self.undo()
            settled(self.page)
            self.page.mouse.down(click_count=2)
            self.page.mouse.up(click_count=2)

    def remove_a_pick(self):
        if picks := self.page.locator("[value^=unpick]:visible").all():
            pk = int((button := self.dice.choice(picks)).get_attribute("value").partition(":")[2])
            button.click()
            self.go(self.model.without(pk))

    def start_back(self):
        self.page.evaluate("""new Promise((resolve) => {
            document.getElementById("main").id = "gone";
            addEventListener("popstate", () => resolve());
            history.back();
        })""")
        self.model = self.history.pop()

    def back(self):
        if self.history:
            self.start_back()
            self.page.wait_for_selector("#main")

    def back_during_rerank(self):
        if self.history and self.model.fresh:
            with self.slow_answers():
                self.page.click("#rerank")
                self.start_back()
            self.page.wait_for_selector("#main")

    def reload(self):
        self.page.reload()


ACTIONS = [
    *[Searcher.pick] * 6,
    *[Searcher.slide, Searcher.undo, Searcher.back] * 2,
    Searcher.pick_in_the_viewer,
    Searcher.rerank,
    Searcher.double_click_rerank,
    Searcher.rerank_again_on_landing,
    Searcher.hold_enter_on_rerank,
    Searcher.slide_twice_slowly,
    Searcher.pick_during_a_slide,
    Searcher.slide_during_rerank,
    Searcher.double_click_undo,
    Searcher.remove_a_pick,
    Searcher.back_during_rerank,
    Searcher.reload,
]


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_the_page_does_what_was_asked_and_no_more(site, page, seed):
    searcher = Searcher(site, page, seed)
    for action in searcher.dice.choices(ACTIONS, k=STEPS):
        print(action.__name__, page.url)  # shown if the test fails
        action(searcher)
        searcher.check()

"""Passes over a collection's rows are made once, and again after any change."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.jobs.runner import work

PAGES = ["/c/scenes/browse/", "/c/scenes/files/", "/api/v1/collections/scenes/images?limit=1"]


def queries_of_images(admin, page):
    with CaptureQueriesContext(connection) as queries:
        assert admin.get(page).status_code == 200
    return sum("library_image" in query["sql"] for query in queries)


@pytest.mark.parametrize("page", [*PAGES, "/c/scenes/?field=place&value=x"])
def test_a_second_visit_asks_the_database_less(unlabelled, admin, page):
    assert queries_of_images(admin, page) > queries_of_images(admin, page)


def test_dates_and_sizes_are_filtered_without_the_database(unlabelled, admin):
    plain = [queries_of_images(admin, "/c/scenes/") for _ in range(2)][1]
    for address in ("?date_from=2001-01-01", "?min_width=9", "?tone=colour"):
        assert queries_of_images(admin, f"/c/scenes/{address}") <= plain


def test_a_removal_shows_before_and_after_the_worker_runs(unlabelled, admin):
    def seen():
        return admin.get(PAGES[2]).json()["total"], admin.get(PAGES[1]).context["counts"]["skipped"]

    total, skipped = seen()
    for removed in (1, 2):  # the second shares the first one's run
        admin.post(f"/c/scenes/remove?image={unlabelled.images.readable().first().pk}")
        assert seen() == (total - removed, skipped + removed)
    work(until_idle=True)
    assert seen() == (total - 2, skipped + 2)


def test_filters_follow_metadata_that_needs_no_new_generation(add, sync, scenes, tmp_path, ask):
    def totals():
        places = [{"fields": {"place": text}} for text in ("KÖLN", "BONN", "%")]
        return [ask({"filters": each}).json()["total"] for each in ({"date_from": "2001-01-01"}, *places)]

    (table := tmp_path / "table.csv").write_text("path,date,place\nscene-001.jpg,2000-05-01,Köln\n", "utf-8")
    collection = add(scenes, metadata=table, shows_location=True)
    assert totals() == [0, 1, 0, 0]
    table.write_text("path,date,place\nscene-001.jpg,2002-05-01,Bonn\n")
    sync(collection)
    assert totals() == [1, 0, 1, 0]

import re
import shutil

import pytest
from playwright.sync_api import expect

from lookalike.sample import write_sample
from tests.programs.cluster import cluster_like


def rankings(site, name, text):
    first = site.search(name, {"limit": 1})["results"][0]["id"]
    liked = [{"marks": {first: "like"}}]
    asked = [
        {"text": text},
        {"rounds": liked},
        *({"rounds": liked, "method": each} for each in ("classic", "ris")),
    ]
    answers = [site.search(name, {"limit": 100, **body})["results"] for body in asked]
    return [{result["path"]: result["score"] for result in results} for results in answers]


def check_upload_to_a_cluster(lookalike, page, archive, text):
    lookalike.run("add", archive, "--name", archive.stem, "--public")
    with lookalike.serve() as site:
        expected = rankings(site, archive.stem, text)

    with cluster_like(lookalike) as cluster:
        site, workers = cluster.start_web(), cluster.start_workers()
        page.goto(site.link)
        page.set_input_files("#files", archive)
        page.get_by_text("Name, labels and access").click()
        page.get_by_label("Public").check()
        page.get_by_role("button", name="Add and index").click()
        expect(page.locator("#status progress")).to_be_visible()
        expect(page.locator("#status progress")).to_have_count(0, timeout=600_000)
        [(error, shares), (error_in_learning, _)] = cluster.finished_runs()
        assert (error, error_in_learning, len(shares)) == ("", "", len(workers))

        page.goto(f"{site.url}/c/{archive.stem}/?q={text}")
        expect(page.locator(".tile img").first).to_have_attribute("alt", re.compile(text))
        for found, wanted in zip(rankings(site, archive.stem, text), expected, strict=True):
            assert list(found) == list(wanted)
            assert found == pytest.approx(wanted, abs=1e-4)
        return shares


@pytest.mark.usefixtures("migrated")
@pytest.mark.slow
def test_a_zip_uploaded_to_celery_workers_gives_the_embedded_results(lookalike, page, tmp_path):
    write_sample(tmp_path / "scenes", per_label=10)
    shutil.make_archive(tmp_path / "Trip", "zip", tmp_path / "scenes")
    check_upload_to_a_cluster(lookalike, page, tmp_path / "Trip.zip", "lighthouse")


@pytest.mark.usefixtures("migrated")
def test_a_folder_upload_survives_a_dropped_connection_and_a_reload(lookalike, page, scenes):
    (scenes / "metadata.csv").unlink()
    sent = []

    def connection(route):
        if len(sent) >= allowed:
            return route.abort()
        sent.append(route.request.url)
        return route.continue_()

    page.route(re.compile(r"/uploads/\d+/"), connection)
    with lookalike.serve() as site:
        page.goto(site.link)
        for allowed in (10, 25):
            page.set_input_files("[webkitdirectory]", scenes)
            page.get_by_role("button", name="Add and index").click()
            expect(page.get_by_text("The connection is down")).to_be_visible()
            if allowed == 10:
                page.once("dialog", lambda dialog: dialog.accept())
                page.reload()
                expect(page.get_by_text("uploads are unfinished")).to_be_visible()
        allowed = 100
        expect(page.get_by_text("40 pictures", exact=True)).to_be_visible()
    assert 40 <= len(sent) <= 44  # only chunks that the reload cut off are sent twice

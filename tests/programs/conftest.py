import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.installation import Installation

expect.set_options(timeout=60_000)


@pytest.fixture
def lookalike(tmp_path, tiny_model, model_cache):
    environment = {"LOOKALIKE_MODEL": str(tiny_model), "LOOKALIKE_CACHE": str(model_cache)}
    return Installation(tmp_path / "data", environment)


@pytest.fixture(scope="session")
def empty_data(tmp_path_factory):
    Installation(data := tmp_path_factory.mktemp("empty") / "data").run("verify")
    return data


@pytest.fixture
def migrated(lookalike, empty_data):
    """Spares `lookalike` its first migrations, where a new data folder is not the point."""
    shutil.copytree(empty_data, lookalike.data)


@pytest.fixture(scope="session")
def site(tmp_path_factory, drawn_scenes, tiny_model, model_cache):
    """A server with the public collection "s", shared by the tests that only search."""
    environment = {"LOOKALIKE_MODEL": str(tiny_model), "LOOKALIKE_CACHE": str(model_cache)}
    lookalike = Installation(tmp_path_factory.mktemp("data"), environment)
    lookalike.run("add", drawn_scenes, "--name", "s", "--metadata", drawn_scenes / "metadata.csv", "--public")
    with lookalike.serve() as site:
        yield site


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("LOOKALIKE_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("needs Chromium: install it, or name it in LOOKALIKE_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A tab in which any script error or breach of the content policy fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        yield page
    assert not faults

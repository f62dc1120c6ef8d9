import shutil
from collections import Counter

import pytest
from PIL import Image

from benchmarks.datasets import metadata_rows
from benchmarks.installation import Installation
from benchmarks.retrieval import measure
from benchmarks.strong_matches import results


@pytest.mark.slow
def test_text_search_on_pascal_sentences_without_labels(datasets, tmp_path):
    lookalike = Installation(tmp_path)
    lookalike.run("add", datasets / "pascal_sentences", "--name", "pascal", "--public", "--quick")
    with lookalike.serve() as site:
        figures = measure(site, "pascal", rows := metadata_rows(datasets / "pascal_sentences"), step=4)
        texts = (
            "animal -dog",
            "horse",
            "horse -person",
            "teddy",
            "tram",
            "goat",
            "Hoffmann",
            "blurry photos",
        )
        found = {text: results(site, "pascal", text) for text in texts}
    strong = {text: sum(each.values()) for text, each in found.items()}
    kept = Counter(row["label"] for row in rows if row["path"] in found["animal -dog"])
    assert kept["dog"] <= 4 < 42 <= min(kept["cat"], kept["sheep"])
    assert 10 < strong["horse -person"] < 0.6 * strong["horse"]
    assert max(strong["teddy"], strong["tram"], strong["goat"]) < 10 < strong["blurry photos"]
    assert strong["Hoffmann"] == 0
    assert figures["class-name mAP"] >= 0.77
    assert figures["caption in the top 10"] >= 0.95


@pytest.mark.usefixtures("migrated")
def test_every_format_is_added(datasets, lookalike):
    assert "65 added, 0 duplicate, 1 skipped, 0 failed" in lookalike.run(
        "add", datasets / "formats", "--name", "formats"
    )


def test_no_two_scans_or_street_photos_are_copies_but_a_reduced_scan_is(datasets, tmp_path):
    lookalike, words = Installation(tmp_path / "data"), tmp_path / "words"
    shutil.copytree(datasets / "written_words", words, copy_function=shutil.copyfile)
    words.chmod(0o755)
    Image.open(words / "receipts" / "041.jpg").reduce(2).save(words / "reduced.jpg", quality=70)
    assert "171 added" in lookalike.run("add", words, "--name", "words")
    assert lookalike.run("duplicates", "words").split() == ["receipts/041.jpg", "reduced.jpg"]

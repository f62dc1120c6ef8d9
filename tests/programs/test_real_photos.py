from benchmarks.datasets import metadata_rows
from benchmarks.installation import Installation
from benchmarks.retrieval import measure


def test_text_search_on_pascal_sentences_without_labels(datasets, tmp_path):
    lookalike = Installation(tmp_path)
    lookalike.run("add", datasets / "pascal_sentences", "--name", "pascal", "--public")
    with lookalike.serve() as site:
        figures = measure(site, "pascal", metadata_rows(datasets / "pascal_sentences"))
    assert figures["class-name mAP"] >= 0.77
    assert figures["caption in the top 10"] >= 0.95


def test_every_format_is_added(datasets, lookalike):
    assert "65 added, 0 duplicate, 1 skipped, 0 failed" in lookalike.run(
        "add", datasets / "formats", "--name", "formats"
    )


def test_no_two_scans_or_street_photos_are_copies(datasets, tmp_path):
    lookalike = Installation(tmp_path)
    assert "170 added" in lookalike.run("add", datasets / "written_words", "--name", "words")
    assert lookalike.run("duplicates", "words").strip() == "No duplicates."

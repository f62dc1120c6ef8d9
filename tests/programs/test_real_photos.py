import shutil

from PIL import Image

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


def test_no_two_scans_or_street_photos_are_copies_but_a_reduced_scan_is(datasets, tmp_path):
    lookalike, words = Installation(tmp_path / "data"), tmp_path / "words"
    shutil.copytree(datasets / "written_words", words, copy_function=shutil.copyfile)
    words.chmod(0o755)
    Image.open(words / "receipts" / "041.jpg").reduce(2).save(words / "reduced.jpg", quality=70)
    assert "171 added" in lookalike.run("add", words, "--name", "words")
    assert lookalike.run("duplicates", "words").split() == ["receipts/041.jpg", "reduced.jpg"]

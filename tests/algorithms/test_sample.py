import csv
import re
from collections import Counter

import numpy as np
import pytest

from lookalike.colour import layout
from lookalike.imaging import decode
from lookalike.sample import LABELS, write_sample
from lookalike.sample.subjects import COLOURS


@pytest.fixture(scope="module")
def metadata(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample") / "new folder", per_label=10)


@pytest.fixture(scope="module")
def rows(metadata):
    return list(csv.DictReader(metadata.read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def pictures(metadata, rows):
    return [decode(metadata.parent / row["path"]) for row in rows]


def test_the_metadata_lists_every_file(metadata, rows):
    assert list(rows[0]) == ["path", "label", "caption", "split"]
    assert {path.name for path in metadata.parent.iterdir()} == {
        "metadata.csv",
        *(row["path"] for row in rows),
    }


def test_each_label_is_split_seventy_to_thirty(rows):
    expected = {(label, split): count for label in LABELS for split, count in (("train", 7), ("test", 3))}
    assert Counter((row["label"], row["split"]) for row in rows) == expected


def test_neither_names_nor_their_order_reveal_the_label(rows):
    assert all(re.fullmatch(r"scene-\d+\.jpg", row["path"]) for row in rows)
    assert len({row["label"] for row in rows[:10]}) > 3


def test_captions_are_varied_sentences_that_name_a_colour(rows):
    captions = [row["caption"] for row in rows]
    assert len(set(captions)) > 0.95 * len(captions)
    for caption in captions:
        assert re.fullmatch(r"[A-Z][a-z, ]+\.", caption)
        assert not re.search(r"\b(a [aeiou]|an [^aeiou])", caption.lower())
        assert set(caption.split()) & set(COLOURS)


def test_shapes_are_mixed(pictures):
    assert {np.sign(picture.width - picture.height) for picture in pictures} == {-1, 0, 1}
    assert all(560 <= max(picture.width, picture.height) <= 640 for picture in pictures)


def test_colour_says_little_about_the_label(rows, pictures):
    layouts = np.array([layout(picture.pixels).ravel() for picture in pictures])
    distances = np.abs(layouts[:, None] - layouts).sum(axis=2)
    np.fill_diagonal(distances, np.inf)
    labels = np.array([row["label"] for row in rows])
    assert np.mean(labels[distances.argmin(axis=1)] == labels) < 2 / len(LABELS)


def test_the_seed_decides_every_byte(tmp_path):
    def files(name, seed):
        folder = write_sample(tmp_path / name, per_label=1, seed=seed).parent
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    first = files("first", 3)
    assert files("again", 3) == first
    assert not set(files("other", 4).values()) & set(first.values())

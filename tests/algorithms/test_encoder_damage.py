"""A build whose files have changed on the disk is never used."""

import shutil

import numpy as np
import pytest

from lookalike import encoder
from lookalike.encoder import Encoder, prepare, prepared
from tests.tiny_model import zero_half

PICTURE = np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)


@pytest.fixture
def built(tiny_model, model_cache, tmp_path):
    """A copy of the build, in a cache of the test's own."""
    folder = prepare(str(tiny_model), model_cache)
    return shutil.copytree(folder, tmp_path / folder.name)


def embeddings(folder):
    return [Encoder(folder).embed_image(PICTURE).tolist(), Encoder(folder).embed_texts(["cat"]).tolist()]


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("image.weights", zero_half),
        ("text.weights", flip_a_bit),
        ("tokens.npy", flip_a_bit),
        ("manifest.json", flip_a_bit),
        ("image.onnx", lambda file: file.unlink()),
    ],
)
def test_a_damaged_file_is_named_and_built_again(tiny_model, built, name, damage):
    model, cache, before = str(tiny_model), built.parent, embeddings(built)
    assert prepared(model, cache) == built
    damage(built / name)
    assert prepared(model, cache) is None
    assert encoder.damaged_files(model, cache) == [built / name]
    assert embeddings(prepare(model, cache)) == before
    assert encoder.damaged_files(model, cache) == []


def test_a_build_without_checksums_is_kept_and_gets_them(tiny_model, built):
    recorded = (built / "checksums.json").read_bytes()
    (built / "checksums.json").unlink()
    assert prepared(str(tiny_model), built.parent) == built
    assert (built / "checksums.json").read_bytes() == recorded


@pytest.mark.parametrize(
    ("name", "damage"),
    [("image.weights", zero_half), ("text.weights", lambda file: file.write_bytes(b"cut short"))],
)
def test_damage_is_noticed_in_a_build_without_checksums(tiny_model, built, name, damage):
    (built / "checksums.json").unlink(missing_ok=True)
    damage(built / name)
    assert prepared(str(tiny_model), built.parent) is None


def test_a_discarded_build_takes_its_prompts_with_it(tiny_model, built):
    prompts = built.parent / "prompts" / Encoder(built).identity
    prompts.mkdir(parents=True)
    encoder.discard(str(tiny_model), built.parent)
    assert not built.exists()
    assert not prompts.exists()
    assert encoder.damaged_files(str(tiny_model), built.parent) == []

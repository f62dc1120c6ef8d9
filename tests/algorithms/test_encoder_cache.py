"""Building a model from a local folder: reuse, staleness and bad files."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file, save_file

from lookalike.encoder import Encoder, EncoderError, prepare, prepared
from lookalike.encoder.building.linear_layers import Precision
from lookalike.encoder.building.pretrained import Checkpoint
from lookalike.encoder.building.towers import write_image_tower, write_text_tower
from lookalike.encoder.cache import built_as
from lookalike.encoder.layout import PUBLISHED_FILES, RECIPE, REGION_FILES
from tests.tiny_model import write_tiny_model


@pytest.fixture
def model(tmp_path):
    return write_tiny_model(tmp_path / "model")


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def edit_weights(model, edit):
    weights = load_file(model / "model.safetensors")
    edit(weights)
    save_file(weights, model / "model.safetensors")


def refusal(model, cache):
    with pytest.raises(EncoderError) as caught:
        prepare(str(model), cache)
    assert "\n" not in str(caught.value)
    assert not [path for path in cache.iterdir() if path.is_dir()]
    return str(caught.value)


def test_callers_at_the_same_time_share_one_build(model, cache):
    reports = []
    assert prepared(str(model), cache) is None
    with ThreadPoolExecutor(3) as pool:
        calls = [
            pool.submit(prepare, str(model), cache, progress=lambda *r: reports.append(r)) for _ in range(3)
        ]
    assert {call.result() for call in calls} == {prepared(str(model), cache)}
    assert reports == [("Preparing the model", step, 4) for step in range(5)]


def test_a_build_without_regions_serves_only_while_there_is_no_other(model, cache):
    identity = Encoder(built := prepare(str(model), cache)).identity
    older = shutil.copytree(built, cache / "0", ignore=shutil.ignore_patterns(*REGION_FILES))
    assert built_as(identity, cache) == built
    shutil.rmtree(built)
    assert built_as(identity, cache) == older


def test_an_unfinished_build_is_invisible_and_its_remains_are_cleared(model, cache):
    def interrupt(stage, step, steps):
        if step == steps:
            assert prepared(str(model), cache) is None
            shutil.copytree(next(cache.glob("*.draft")), cache.parent / "remains")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepare(str(model), cache, progress=interrupt)
    folder = prepare(str(model), cache)
    shutil.rmtree(folder)
    (cache.parent / "remains").rename(f"{folder}.draft")
    assert prepare(str(model), cache) == folder
    assert [path for path in cache.iterdir() if path.is_dir()] == [folder]


def test_identity_follows_the_weights_and_not_their_place(model, cache, tmp_path):
    first = Encoder(prepare(str(model), cache))
    assert Encoder(prepare(str(write_tiny_model(tmp_path / "twin")), cache)).identity == first.identity
    edit_weights(model, lambda weights: weights["logit_bias"].fill(-7))
    assert prepared(str(model), cache) is None
    second = Encoder(prepare(str(model), cache))
    assert second.logit_bias == -7
    assert second.identity != first.identity


def test_a_change_to_the_graphs_comes_with_a_new_recipe_number(model, tmp_path):
    """Or else with proof that no embedding has changed."""
    write_image_tower(Checkpoint(model), tmp_path / "image.onnx", Precision.INT8, {}, {0: 4})
    write_text_tower(Checkpoint(model), tmp_path / "text.onnx", Precision.BLOCKS)
    graphs = [onnx.load(tmp_path / name).graph for name in ("image.onnx", "text.onnx")]
    wiring = [(node.op_type, list(node.input)) for graph in graphs for node in graph.node]
    assert (RECIPE, hashlib.sha256(repr(wiring).encode()).hexdigest()[:8]) == (5, "301077c6")


def test_bfloat16_weights_are_read(model, cache):
    before = Encoder(prepare(str(model), cache)).embed_texts(["cat"])[0]
    edit_weights(model, lambda w: w.update({k: v.astype(ml_dtypes.bfloat16) for k, v in w.items()}))
    assert Encoder(prepare(str(model), cache)).embed_texts(["cat"])[0] @ before > 0.99


@pytest.mark.parametrize("name", PUBLISHED_FILES)
def test_a_damaged_or_missing_file_is_named(model, cache, name):
    content = (model / name).read_bytes()
    (model / name).write_bytes(content[: len(content) // 2])
    assert f"{name} are corrupt" in refusal(model, cache).replace(" is ", " are ")
    (model / name).unlink()
    assert f"lacks the file {name}" in refusal(model, cache)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda weights: weights.pop("vision_model.head.probe"), "vision_model.head.probe"),
        (lambda weights: weights["text_model.head.bias"].fill(np.nan), "text_model.head.bias is not finite"),
        (lambda weights: weights.update({"text_model.head.bias": np.ones(3, "f")}), "do not make a SigLIP"),
    ],
)
def test_unusable_weights_are_refused(model, cache, edit, message):
    edit_weights(model, edit)
    assert message in refusal(model, cache)


def test_another_kind_of_model_is_refused(model, cache):
    (model / "config.json").write_text(json.dumps({"model_type": "clip"}))
    assert "not a SigLIP model" in refusal(model, cache)


def test_a_mistyped_folder_is_not_looked_up_online(tmp_path, cache):
    assert "neither a folder nor a Hugging Face name" in refusal(tmp_path / "absent", cache)


def test_a_cache_that_cannot_be_written_is_reported(model, cache):
    cache.write_text("a file is in the way")
    with pytest.raises(EncoderError, match="Cannot prepare the model in"):
        prepare(str(model), cache)


def test_a_damaged_build_says_how_to_recover_and_spares_the_other_tower(model, cache):
    encoder = Encoder(prepare(str(model), cache))
    (encoder.folder / "image.onnx").write_bytes(b"damaged")
    assert encoder.embed_texts(["cat"]).shape == (1, 32)
    with pytest.raises(EncoderError, match="to have it built again"):
        encoder.embed_image(np.zeros((4, 4, 3), dtype=np.uint8))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_reported(model, cache):
    def fill_the_disk(stage, step, steps):
        if step == 2:
            (next(cache.glob("*.draft")) / "image.weights").symlink_to("/dev/full")

    with pytest.raises(EncoderError, match="The disk is full"):
        prepare(str(model), cache, progress=fill_the_disk)
    assert not list(cache.glob("*.draft"))

"""The encoder's arithmetic, on the tiny model."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL.Image import Resampling
from safetensors.numpy import load_file

from benchmarks.float32_encoder import float32_build
from lookalike.encoder import Encoder, prepare, prepared
from lookalike.encoder.building import build
from lookalike.encoder.building.build import write_fastest
from lookalike.encoder.building.graph import writing
from lookalike.encoder.building.linear_layers import Precision, linear
from lookalike.encoder.building.pretrained import Checkpoint
from lookalike.encoder.building.smoothing import measure_channels
from lookalike.encoder.building.towers import write_image_norms, write_image_tower
from lookalike.encoder.layout import REGION_FILES
from lookalike.encoder.runtime import embed, open_session, squash
from lookalike.encoder.testcards import draw_card
from lookalike.regions.looks import first_look
from tests.tiny_model import HEADS, IMAGE_SIZE, LAYERS, PATCH, TEXT_LENGTH, VOCABULARY, write_tiny_model

CARDS = [draw_card(seed, IMAGE_SIZE) for seed in range(30, 36)]


class NaiveSiglip:
    """The forward pass as it is defined, in float64, with nothing folded or fused."""

    def __init__(self, folder, merges=()):
        self.merges = dict(merges)
        self.weights = {k: v.astype(float) for k, v in load_file(folder / "model.safetensors").items()}

    def linear(self, x, name):
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def mlp(self, x, name):
        x = self.linear(x, f"{name}.mlp.fc1")
        x = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
        return self.linear(x, f"{name}.mlp.fc2")

    def attend(self, sizes, *parts):
        """The result, and the attention averaged over the heads."""
        queries, keys, values = (np.hsplit(part, HEADS) for part in parts)
        odds = [np.exp(q @ k.T / np.sqrt(q.shape[1])) * sizes for q, k in zip(queries, keys, strict=True)]
        attention = [each / each.sum(axis=1, keepdims=True) for each in odds]
        return np.hstack([a @ v for a, v in zip(attention, values, strict=True)]), np.mean(attention, axis=0)

    def merge(self, x, sizes, normed, weights, fewer):
        def cost(a, b):
            return (1 - unit(normed[a]) @ unit(normed[b])) ** 2 / (1 / weights[a] + 1 / weights[b])

        groups = {b: [b] for b in range(1, len(x), 2)}
        pairs = sorted(min((cost(a, b), a, b) for b in groups) for a in range(0, len(x), 2))
        for place, (_, a, b) in enumerate(pairs):
            groups.setdefault(b if place < fewer else a, []).append(a)
        means = [np.average(x[group], 0, weights[group]) for group in groups.values()]
        return np.array(means), np.array([sizes[group].sum() for group in groups.values()])

    def layers(self, x, tower):
        x, sizes = x + self.weights[f"{tower}.embeddings.position_embedding.weight"], np.ones(len(x))
        for layer in range(LAYERS):
            name = f"{tower}.encoder.layers.{layer}"
            y = self.norm(x, f"{name}.layer_norm1")
            y, attention = self.attend(sizes, *(self.linear(y, f"{name}.self_attn.{p}_proj") for p in "qkv"))
            x = x + self.linear(y, f"{name}.self_attn.out_proj")
            if fewer := self.merges.get(layer):
                x, sizes = self.merge(x, sizes, self.norm(x, f"{name}.layer_norm2"), sizes @ attention, fewer)
            x = x + self.mlp(self.norm(x, f"{name}.layer_norm2"), name)
        return x, sizes

    def image(self, pixels):
        name, starts = "vision_model.embeddings.patch_embedding", range(0, IMAGE_SIZE, PATCH)
        patches = [pixels[y : y + PATCH, x : x + PATCH] / 127.5 - 1 for y in starts for x in starts]
        x = np.einsum("nyxc,wcyx->nw", patches, self.weights[f"{name}.weight"]) + self.weights[f"{name}.bias"]
        x, sizes = self.layers(x, "vision_model")
        x = self.norm(x, "vision_model.post_layernorm")
        name = "vision_model.head"
        weights = np.split(self.weights[f"{name}.attention.in_proj_weight"], 3)
        biases = np.split(self.weights[f"{name}.attention.in_proj_bias"], 3)
        inputs = [self.weights[f"{name}.probe"][0], x, x]
        x, _ = self.attend(sizes, *(x @ w.T + b for x, w, b in zip(inputs, weights, biases, strict=True)))
        x = self.linear(x, f"{name}.attention.out_proj")
        return unit((x + self.mlp(self.norm(x, f"{name}.layernorm"), name))[0])

    def text(self, text):
        tokens = [*text, "<eos>", *["<pad>"] * TEXT_LENGTH][:TEXT_LENGTH]
        x = self.weights["text_model.embeddings.token_embedding.weight"][list(map(VOCABULARY.index, tokens))]
        x = self.norm(self.layers(x, "text_model")[0], "text_model.final_layer_norm")
        return unit(self.linear(x[-1], "text_model.head"))


def unit(vector):
    return vector / np.linalg.norm(vector)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_tiny_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def encoder(model, tmp_path_factory):
    return Encoder(prepare(str(model), tmp_path_factory.mktemp("cache")))


def test_float32_graphs_match_the_naive_forward_pass(model, tmp_path):
    naive = NaiveSiglip(model)
    with float32_build(str(model), tmp_path) as folder:
        exact = Encoder(folder)
        for card in CARDS:
            assert exact.embed_image(card) == pytest.approx(naive.image(card), abs=1e-5)
        # The token table holds 16-bit floats.
        assert exact.embed_texts(["a red boat"])[0] == pytest.approx(naive.text("a red boat"), abs=1e-3)


@pytest.mark.parametrize("merges", [{0: 5}, {1: 8}, {0: 3, 1: 4}])
def test_merging_tokens_matches_the_naive_forward_pass(model, tmp_path, merges):
    write_image_tower(Checkpoint(model), tmp_path / "merged.onnx", Precision.FLOAT32, {}, merges)
    tower = open_session(tmp_path / "merged.onnx", threads=1)
    for card in CARDS:
        assert embed(tower, card) == pytest.approx(NaiveSiglip(model, merges).image(card), abs=1e-5)
        assert embed(tower, card) != pytest.approx(NaiveSiglip(model).image(card), abs=1e-4)


def test_a_group_of_all_tokens_pools_to_the_embedding(model, encoder, tmp_path):
    write_image_tower(Checkpoint(model), tmp_path / "merged.onnx", Precision.FLOAT32, {}, {0: 3, 1: 4})
    vector, tokens, patches = open_session(tmp_path / "merged.onnx", threads=1).run(None, {"input": CARDS[0]})
    assert (patches.shape, set(patches.sum(axis=0))) == ((9, 16), {1})
    members = np.vstack([patches.sum(axis=1), np.eye(9)[:2], np.eye(9)[0] * 5], dtype=np.float32)
    everything, first, second, again = encoder.pooled(tokens, members)
    assert everything @ vector[0] / np.linalg.norm(vector) > 0.9999
    assert first @ second < 0.999 < first @ again


def test_a_build_keeps_its_tokens_if_merging_costs_too_much(model, tmp_path, monkeypatch):
    monkeypatch.setitem(build.MERGES, (2, 16), {0: 4})
    for bar, tokens in ((0.5, 12), (0.99999, 16)):
        monkeypatch.setattr(build, "MERGED_AGREEMENT", bar)
        built = Encoder(prepare(str(model), tmp_path / str(bar)))
        assert [len(built.view(CARDS[0], merging=each).tokens) for each in (True, False)] == [tokens, 16]


def test_a_build_from_before_regions_serves_searches_until_it_is_replaced(model, tmp_path):
    folder = prepare(str(model), tmp_path)
    identity, expected = Encoder(folder).identity, first_look(Encoder(folder), CARDS[0])
    for name in REGION_FILES:
        (folder / name).unlink()
    look = first_look(Encoder(prepared(str(model), tmp_path)), CARDS[0])
    assert (np.array_equal(look.embedding, expected.embedding), len(look.regions)) == (True, 0)
    again = Encoder(prepare(str(model), tmp_path))
    assert (again.identity, first_look(again, CARDS[0]).regions.tolist()) == (
        identity,
        expected.regions.tolist(),
    )


def test_the_build_stays_close_to_the_naive_forward_pass(model, encoder):
    naive = NaiveSiglip(model)
    assert min(encoder.embed_image(card) @ naive.image(card) for card in CARDS) > 0.995
    assert encoder.embed_texts(["a red boat"])[0] @ naive.text("a red boat") > 0.999
    assert (encoder.dimensions, encoder.logit_scale, encoder.logit_bias) == pytest.approx((32, 10, -5))


def test_smoothing_alone_changes_nothing(model, tmp_path):
    checkpoint = Checkpoint(model)
    write_image_norms(checkpoint, tmp_path / "norms.onnx")
    channels = measure_channels(tmp_path / "norms.onnx", CARDS[1:])
    write_image_tower(checkpoint, tmp_path / "smooth.onnx", Precision.FLOAT32, channels, {})
    smooth = embed(open_session(tmp_path / "smooth.onnx", threads=1), CARDS[0])
    assert len(channels) == 2 * LAYERS
    assert smooth == pytest.approx(NaiveSiglip(model).image(CARDS[0]), abs=1e-5)


@pytest.mark.parametrize("precision", [Precision.FLOAT32, Precision.UINT8, Precision.BLOCKS])
def test_products_that_cannot_saturate_match_numpy(precision, tmp_path):
    random = np.random.default_rng(0)
    x, weight, bias = (random.uniform(-1, 1, shape).astype(np.float32) for shape in [(5, 200), (200, 7), 7])
    with writing(tmp_path / "product.onnx") as graph:
        graph.output("y", linear(graph, graph.input("x", np.float32, x.shape), weight, bias, precision))
    (y,) = open_session(tmp_path / "product.onnx", threads=1).run(None, {"x": x})
    assert y == pytest.approx(x @ weight + bias, abs=0.1)


@pytest.mark.parametrize(
    ("faulty", "chosen"),
    [
        ([], Precision.INT8),
        ([Precision.INT8], Precision.UINT8),
        ([Precision.INT8, Precision.UINT8], Precision.FLOAT32),
    ],
)
def test_a_form_that_disagrees_with_float32_is_passed_over(faulty, chosen, tmp_path):
    path, sample = tmp_path / "graph.onnx", np.array([[3, 4]], dtype=np.float32)

    def write(precision):
        weight = np.diag([1, -1 if precision in faulty else 1]).astype(np.float32)
        with writing(path) as graph:
            x = graph.input("input", np.float32, sample.shape)
            graph.output("embedding", linear(graph, x, weight, np.zeros(2, np.float32), precision))

    assert write_fastest(path, write, [Precision.INT8, Precision.UINT8], [sample], 0.99)[0] is chosen
    assert embed(open_session(path, threads=1), sample) == pytest.approx([0.6, 0.8], abs=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (1, 1600), (1600, 3), (1200, 1600)])
def test_a_flat_picture_embeds_alike_at_any_size(encoder, shape):
    vector = encoder.embed_image(np.full((*shape, 3), (200, 40, 90), dtype=np.uint8))
    assert vector.dtype == np.float32
    assert np.linalg.norm(vector) == pytest.approx(1)
    assert np.array_equal(vector, encoder.embed_image(np.full((32, 32, 3), (200, 40, 90), dtype=np.uint8)))


def test_squashing_averages_fine_detail_instead_of_sampling_it():
    stripes = np.zeros((700, 700, 3), dtype=np.uint8)
    stripes[:, ::2] = 255
    assert squash(stripes, 100, Resampling.BILINEAR) == pytest.approx(127.5, abs=8)


def test_a_view_embeds_like_its_copy(encoder):
    view = CARDS[3][::-1, 5:20]
    assert np.array_equal(encoder.embed_image(view), encoder.embed_image(view.copy()))


def test_different_inputs_get_different_embeddings(encoder):
    images = np.array([encoder.embed_image(card) for card in CARDS])
    for vectors in (images, encoder.embed_texts(["horse", "red", "a photo of a cat", "a photo of a dog"])):
        assert np.triu(vectors @ vectors.T, 1).max() < 0.97


def test_an_embedding_does_not_depend_on_company_or_threads(encoder):
    fresh = Encoder(encoder.folder, threads=2)
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(fresh.embed_image, CARDS * 4))
    assert np.array_equal(together, [encoder.embed_image(card) for card in CARDS] * 4)
    assert np.array_equal(fresh.embed_texts(["a long other text", "cat"])[1], encoder.embed_texts(["cat"])[0])


@pytest.mark.parametrize(("text", "same"), [(" Red\n BOAT ", "red boat"), ("ab" * 500, "ab" * 31 + "a")])
def test_case_spacing_and_excess_length_are_ignored(encoder, text, same):
    assert np.array_equal(*encoder.embed_texts([text, same]))


def test_any_string_gets_a_unit_vector(encoder):
    vectors = encoder.embed_texts(["", "富士山", "\x00", "\ud83d", "🙂" * 1000])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert encoder.embed_texts([]).shape == (0, encoder.dimensions)


def test_using_a_finished_build_imports_no_build_tools(model, encoder):
    script = f"""
import sys, pathlib
from lookalike.encoder import Encoder, prepare
Encoder(prepare({str(model)!r}, pathlib.Path({str(encoder.folder.parent)!r}))).embed_texts(["cat"])
assert not {{"onnx", "huggingface_hub", "safetensors", "django"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)

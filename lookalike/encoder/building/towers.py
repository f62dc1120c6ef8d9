"""SigLIP's two transformers as ONNX graphs, for one picture or one text at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from onnx import TensorProto

from lookalike.arrays import Floats
from lookalike.encoder.building.graph import Graph, writing
from lookalike.encoder.building.linear_layers import ONE_SCALE, Precision, linear, linear_by_token
from lookalike.encoder.building.pretrained import Checkpoint, TowerConfig
from lookalike.encoder.building.smoothing import Channels
from lookalike.encoder.building.token_merging import Tokens, merged

TEXT_POSITIONS = "text_model.embeddings.position_embedding.weight"

# GELU's minimum is -0.17, and this many of the 256 levels lie below 0.
_GELU_DIP, _GELU_ZERO = 0.17, 32
# Its inputs differ so much between tokens that one 8-bit scale for all would cause a third of the error.
_FIRST_OUTPUT = "vision_model.encoder.layers.0.self_attn.out_proj"


def write_image_tower(
    checkpoint: Checkpoint,
    path: Path,
    precision: Precision,
    channels: Mapping[str, Channels],
    merges: Mapping[int, int],
) -> None:
    """A graph from a squashed picture, uint8 (size, size, 3), to its embedding.

    For regions it also gives the last `tokens` (n, width), and the `patches` (n, p) that each stands for.
    The layer norms named in `channels` are smoothed. `merges` says how many tokens go in which layers.
    """
    with writing(path) as graph:
        tower = _Tower(graph, checkpoint, checkpoint.image, precision, channels, merges)
        tokens = tower.layers(tower.patches(), "vision_model")
        x = tower.norm(tokens.values, "vision_model.post_layernorm")
        x = graph.op("Reshape", x, [tokens.count, -1])
        graph.output("embedding", tower.pool(x, graph.op("Log", tokens.sizes) if tokens.sizes else None))
        graph.output("tokens", x)
        graph.output(
            "patches", tokens.patches or graph.op("Identity", np.eye(tokens.count, dtype=np.float32))
        )


def write_region_head(checkpoint: Checkpoint, path: Path, precision: Precision) -> None:
    """A graph from `tokens` (n, width) to the `embedding` (r, d) of each of r groups of them.

    `members` (r, 1, n) says how many patches each token brings to each group.
    """
    with writing(path) as graph:
        tower = _Tower(graph, checkpoint, checkpoint.image, precision)
        x = graph.input("tokens", np.float32, ["n", checkpoint.image.hidden_size])
        members = graph.input("members", np.float32, ["r", 1, "n"])
        graph.output("embedding", tower.pool(x, graph.op("Log", members)))


def write_image_norms(checkpoint: Checkpoint, path: Path) -> None:
    """The float32 image tower, with the results of its layer norms as outputs."""
    with writing(path) as graph:
        tower = _Tower(graph, checkpoint, checkpoint.image, Precision.FLOAT32)
        tower.layers(tower.patches(), "vision_model")
        for name, value in tower.normed.items():
            graph.output(name, value)


def write_text_tower(checkpoint: Checkpoint, path: Path, precision: Precision) -> None:
    """A graph from a text's rows of the token table, float32 (length, width), to its embedding."""
    with writing(path) as graph:
        tower = _Tower(graph, checkpoint, checkpoint.text, precision)
        positions = checkpoint.tensor(TEXT_POSITIONS)
        x = graph.op("Add", graph.input("input", np.float32, positions.shape), positions[None])
        last = graph.op("Gather", tower.layers(Tokens(x, len(positions)), "text_model").values, [-1], axis=1)
        last = tower.norm(last, "text_model.final_layer_norm")
        graph.output("embedding", linear(graph, last, *checkpoint.linear("text_model.head")))


@dataclass(frozen=True)
class _Tower:
    """Each method adds nodes and returns the name of their result. Tokens have the shape (1, n, width)."""

    graph: Graph
    checkpoint: Checkpoint
    config: TowerConfig
    precision: Precision
    channels: Mapping[str, Channels] = field(default_factory=dict)
    merges: Mapping[int, int] = field(default_factory=dict)
    normed: dict[str, str] = field(default_factory=dict)

    def patches(self) -> Tokens:
        op, name, size = self.graph.op, "vision_model.embeddings", self.config.image_size
        kernel = self.checkpoint.tensor(f"{name}.patch_embedding.weight")
        width, _, patch, _ = kernel.shape
        side = size // patch
        x = op("Slice", self.graph.input("input", np.uint8, [size, size, 3]), [0, 0], [side * patch] * 2)
        x = op("Transpose", op("Reshape", x, [side, patch, side, patch * 3]), perm=[0, 2, 1, 3])
        x = op("Cast", op("Reshape", x, [1, side * side, -1]), to=TensorProto.FLOAT)
        weight = kernel.transpose(2, 3, 1, 0).reshape(-1, width)
        bias = self.checkpoint.tensor(f"{name}.patch_embedding.bias")
        positions = self.checkpoint.tensor(f"{name}.position_embedding.weight")
        # The scaling of bytes to [-1, 1] is folded into the weight and the bias.
        x = linear(self.graph, x, weight / 127.5, bias - weight.sum(axis=0) + positions)
        return Tokens(x, side * side)

    def layers(self, tokens: Tokens, tower: str) -> Tokens:
        for layer in range(self.config.num_hidden_layers):
            name = f"{tower}.encoder.layers.{layer}"
            tokens = self.attend(tokens, name, self.merges.get(layer, 0))
            change = self.perceptron(tokens.values, name)
            tokens = replace(tokens, values=self.graph.op("Add", tokens.values, change))
        return tokens

    def attend(self, tokens: Tokens, name: str, fewer: int) -> Tokens:
        op, out = self.graph.op, f"{name}.self_attn.out_proj"
        readers = [f"{name}.self_attn.{part}_proj" for part in "qkv"]
        x, attention = self.attention(tokens, self.project(tokens.values, f"{name}.layer_norm1", readers))
        if out == _FIRST_OUTPUT and self.precision in ONE_SCALE:
            x = self.by_token(x, op("Abs", x), out, zero=128)
        else:
            x = linear(self.graph, x, *self.checkpoint.linear(out), self.precision)
        tokens = replace(tokens, values=op("Add", tokens.values, x))
        if not fewer:
            return tokens
        return merged(self.graph, tokens, self.norm(tokens.values, f"{name}.layer_norm2"), attention, fewer)

    def attention(self, tokens: Tokens, parts: str) -> tuple[str, str]:
        """The result for the queries, keys and values in `parts`, and the attention (1, heads, n, n)."""
        op, heads = self.graph.op, self.config.num_attention_heads
        by_head = op("Transpose", op("Reshape", parts, [tokens.count, 3, heads, -1]), perm=[1, 2, 0, 3])
        query, key, value = (op("Gather", by_head, [part]) for part in range(3))
        scale = (self.config.hidden_size / heads) ** -0.5
        attention = self.softmax(self.graph.fused("FusedMatMul", query, key, transB=1, alpha=scale), tokens)
        mixed = op("Transpose", op("MatMul", attention, value), perm=[0, 2, 1, 3])
        return op("Reshape", mixed, [1, tokens.count, -1]), attention

    def softmax(self, logits: str, tokens: Tokens) -> str:
        """A merged token draws the attention of all its patches."""
        op = self.graph.op
        return op("Softmax", op("Add", logits, op("Log", tokens.sizes)) if tokens.sizes else logits)

    def perceptron(self, x: str, name: str) -> str:
        x = self.graph.fused("FastGelu", self.project(x, f"{name}.layer_norm2", [f"{name}.mlp.fc1"]))
        if self.precision in ONE_SCALE:
            # A few tokens reach hundreds of times the others, and would erase them.
            return self.by_token(x, x, f"{name}.mlp.fc2", zero=_GELU_ZERO, dip=_GELU_DIP)
        return linear(self.graph, x, *self.checkpoint.linear(f"{name}.mlp.fc2"), self.precision)

    def by_token(self, x: str, sizes: str, name: str, *, zero: int, dip: float = 1e-6) -> str:
        """The layer `name`, with levels from -`dip` to each token's greatest of `sizes`."""
        op = self.graph.op
        rising = op("Div", op("ReduceMax", sizes, [-1]), np.array(255 - zero, np.float32))
        steps = op("Max", rising, np.array(dip / zero, np.float32))
        return linear_by_token(self.graph, x, steps, zero, *self.checkpoint.linear(name), self.precision)

    def project(self, x: str, norm: str, readers: Sequence[str]) -> str:
        """A layer norm and the layers that read it, side by side. Smoothed if its channels are known."""
        scaling = self.checkpoint.linear(norm)
        weight, bias = map(np.hstack, zip(*map(self.checkpoint.linear, readers), strict=True))
        if channels := self.channels.get(norm):
            scaling, (weight, bias) = channels.smoothed(scaling, (weight, bias))
        self.normed[norm] = self.scaled_norm(x, *scaling)
        return linear(self.graph, self.normed[norm], weight, bias, self.precision)

    def pool(self, x: str, weights: str | None) -> str:
        """The attention (r, d) of one learnt query over `x` (n, width), with log `weights` (r, 1, n).

        The query is constant, so it is multiplied into the key weights here, and tokens are averaged
        before the value weights apply. Neither projection then runs once per token.
        """
        graph, op, checkpoint, name = self.graph, self.graph.op, self.checkpoint, "vision_model.head"
        probe = checkpoint.tensor(f"{name}.probe").ravel()
        heads, width = self.config.num_attention_heads, probe.size
        query, key, value = checkpoint.tensor(f"{name}.attention.in_proj_weight").reshape(3, heads, -1, width)
        query_bias, _, value_bias = checkpoint.tensor(f"{name}.attention.in_proj_bias").reshape(3, heads, -1)
        seeker = np.einsum("hd,hdw->hw", query @ probe + query_bias, key) / key.shape[1] ** 0.5
        # With the constant on the left, the last bits would depend on the number of threads.
        logits = op("Transpose", op("MatMul", x, seeker.T))
        x = op("MatMul", op("Softmax", op("Add", logits, weights) if weights else logits), x)
        x = op("Transpose", op("Reshape", x, [-1, heads, width]), perm=[1, 0, 2])
        x = op("Transpose", linear(graph, x, value.transpose(0, 2, 1), value_bias[:, None]), perm=[1, 0, 2])
        x = linear(graph, op("Reshape", x, [-1, width]), *checkpoint.linear(f"{name}.attention.out_proj"))
        # For a lone token the time goes into reading the weights, which blocks make a quarter of the size.
        precision = Precision.FLOAT32 if self.precision == Precision.FLOAT32 else Precision.BLOCKS
        hidden = linear(
            graph, self.norm(x, f"{name}.layernorm"), *checkpoint.linear(f"{name}.mlp.fc1"), precision
        )
        change = linear(
            graph, graph.fused("FastGelu", hidden), *checkpoint.linear(f"{name}.mlp.fc2"), precision
        )
        return op("Add", x, change)

    def norm(self, x: str, name: str) -> str:
        return self.scaled_norm(x, *self.checkpoint.linear(name))

    def scaled_norm(self, x: str, gain: Floats, shift: Floats) -> str:
        return self.graph.op("LayerNormalization", x, gain, shift, epsilon=self.config.layer_norm_eps)

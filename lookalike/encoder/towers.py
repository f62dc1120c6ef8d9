"""SigLIP's two transformers as ONNX graphs, for one picture or one text at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from onnx import TensorProto

from lookalike.arrays import Floats
from lookalike.encoder.checkpoint import Checkpoint, TowerConfig
from lookalike.encoder.graph import Graph, writing
from lookalike.encoder.products import Precision, linear
from lookalike.encoder.smoothing import Channels

TEXT_POSITIONS = "text_model.embeddings.position_embedding.weight"

# GELU's minimum is -0.17, so a token's largest magnitude is the greater of this and its maximum.
_GELU_DIP = np.array(0.17, dtype=np.float32)


def write_image_tower(
    checkpoint: Checkpoint, path: Path, precision: Precision, channels: Mapping[str, Channels]
) -> None:
    """A graph from a squashed picture, uint8 (size, size, 3), to its embedding.

    The layer norms named in `channels` are smoothed.
    """
    with writing(path) as graph:
        tower = _Tower(graph, checkpoint, checkpoint.image, precision, channels)
        x = tower.layers(tower.patches(), "vision_model")
        graph.output("embedding", tower.pool(tower.norm(x, "vision_model.post_layernorm")))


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
        last = graph.op("Gather", tower.layers(x, "text_model"), [-1], axis=1)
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
    normed: dict[str, str] = field(default_factory=dict)

    def patches(self) -> str:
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
        return linear(self.graph, x, weight / 127.5, bias - weight.sum(axis=0) + positions)

    def layers(self, x: str, tower: str) -> str:
        for layer in range(self.config.num_hidden_layers):
            name = f"{tower}.encoder.layers.{layer}"
            x = self.graph.op("Add", x, self.attention(x, name))
            x = self.graph.op("Add", x, self.perceptron(x, name))
        return x

    def attention(self, x: str, name: str) -> str:
        parts = self.project(x, f"{name}.layer_norm1", [f"{name}.self_attn.{part}_proj" for part in "qkv"])
        x = self.graph.fused("MultiHeadAttention", *parts, num_heads=self.config.num_attention_heads)
        return linear(self.graph, x, *self.checkpoint.linear(f"{name}.self_attn.out_proj"), self.precision)

    def perceptron(self, x: str, name: str) -> str:
        op = self.graph.op
        x = self.graph.fused("FastGelu", *self.project(x, f"{name}.layer_norm2", [f"{name}.mlp.fc1"]))
        weight, bias = self.checkpoint.linear(f"{name}.mlp.fc2")
        if self.precision in (Precision.FLOAT32, Precision.BLOCKS):
            return linear(self.graph, x, weight, bias, self.precision)
        # A few tokens reach hundreds of times the others, and one 8-bit scale for all would erase the rest.
        peak = op("Max", op("ReduceMax", x, [-1]), _GELU_DIP)
        x = op("Mul", x, op("Reciprocal", peak))
        return op(
            "Add", op("Mul", linear(self.graph, x, weight, np.zeros_like(bias), self.precision), peak), bias
        )

    def project(self, x: str, norm: str, readers: Sequence[str]) -> list[str]:
        """A layer norm and the linear layers that read it, smoothed if its channels are known."""
        gain, shift = self.checkpoint.linear(norm)
        layers = [self.checkpoint.linear(name) for name in readers]
        if channels := self.channels.get(norm):
            factors = channels.factors(np.hstack([weight for weight, _ in layers]))
            gain, shift = gain / factors, (shift - channels.mean) / factors
            layers = [(weight * factors[:, None], bias + channels.mean @ weight) for weight, bias in layers]
        self.normed[norm] = self.scaled_norm(x, gain, shift)
        return [linear(self.graph, self.normed[norm], *layer, self.precision) for layer in layers]

    def pool(self, x: str) -> str:
        """The attention of one learnt query over all tokens, in float32.

        The query is constant, so it is multiplied into the key weights here, and tokens are averaged
        before the value weights apply. Neither projection then runs once per token.
        """
        graph, op, checkpoint, name = self.graph, self.graph.op, self.checkpoint, "vision_model.head"
        probe = checkpoint.tensor(f"{name}.probe").ravel()
        heads, width = self.config.num_attention_heads, probe.size
        query, key, value = checkpoint.tensor(f"{name}.attention.in_proj_weight").reshape(3, heads, -1, width)
        query_bias, _, value_bias = checkpoint.tensor(f"{name}.attention.in_proj_bias").reshape(3, heads, -1)
        seeker = np.einsum("hd,hdw->hw", query @ probe + query_bias, key) / key.shape[1] ** 0.5
        x = op("Reshape", x, [-1, width])
        x = op("MatMul", op("Softmax", op("Gemm", seeker, x, transB=1)), x)
        x = linear(graph, op("Unsqueeze", x, [1]), value.transpose(0, 2, 1), value_bias[:, None])
        x = linear(graph, op("Reshape", x, [1, -1]), *checkpoint.linear(f"{name}.attention.out_proj"))
        hidden = linear(graph, self.norm(x, f"{name}.layernorm"), *checkpoint.linear(f"{name}.mlp.fc1"))
        return op(
            "Add", x, linear(graph, graph.fused("FastGelu", hidden), *checkpoint.linear(f"{name}.mlp.fc2"))
        )

    def norm(self, x: str, name: str) -> str:
        return self.scaled_norm(x, *self.checkpoint.linear(name))

    def scaled_norm(self, x: str, gain: Floats, shift: Floats) -> str:
        return self.graph.op("LayerNormalization", x, gain, shift, epsilon=self.config.layer_norm_eps)

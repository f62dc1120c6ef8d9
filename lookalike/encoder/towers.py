"""SigLIP's two transformers as ONNX graphs (Zhai et al. 2023), for one picture or one text at a time."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from onnx import TensorProto

from lookalike.arrays import Floats
from lookalike.encoder.checkpoint import Checkpoint, TowerConfig
from lookalike.encoder.graph import Graph, writing

# GELU's minimum is -0.17, so a token's largest magnitude is the greater of this and its maximum.
_GELU_DIP = np.array(0.17, dtype=np.float32)


class Precision(StrEnum):
    """How the transformer layers multiply, fastest first."""

    INT8 = "int8"
    # Without VNNI, x86 adds pairs of byte products in 16 bits: 2 * 255 * 63 fits and 2 * 255 * 127 does not.
    INT7 = "int7"
    FLOAT32 = "float32"


def write_image_tower(checkpoint: Checkpoint, path: Path, precision: Precision) -> None:
    """A graph from a squashed picture, uint8 (size, size, 3), to its embedding."""
    with writing(path) as graph:
        tower = _Tower(graph, checkpoint, checkpoint.image, precision)
        size = checkpoint.image.image_size
        x = tower.patches(graph.input("input", np.uint8, [size, size, 3]), "vision_model.embeddings")
        x = tower.layers(x, "vision_model.encoder.layers")
        graph.output(
            "embedding", tower.pool(tower.norm(x, "vision_model.post_layernorm"), "vision_model.head")
        )


def write_text_tower(checkpoint: Checkpoint, path: Path) -> None:
    """A graph from a text's rows of the token table, float32 (length, width), to its embedding."""
    with writing(path) as graph:
        tower = _Tower(graph, checkpoint, checkpoint.text, Precision.FLOAT32)
        positions = checkpoint.tensor("text_model.embeddings.position_embedding.weight")
        x = graph.op("Add", graph.input("input", np.float32, positions.shape), positions[None])
        last = graph.op("Gather", tower.layers(x, "text_model.encoder.layers"), [-1], axis=1)
        last = tower.norm(last, "text_model.final_layer_norm")
        graph.output("embedding", tower.exact(last, *checkpoint.linear("text_model.head")))


@dataclass(frozen=True)
class _Tower:
    """Each method adds nodes and returns the name of their result. Tokens have the shape (1, n, width)."""

    graph: Graph
    checkpoint: Checkpoint
    config: TowerConfig
    precision: Precision

    def patches(self, pixels: str, name: str) -> str:
        op = self.graph.op
        kernel = self.checkpoint.tensor(f"{name}.patch_embedding.weight")
        width, _, patch, _ = kernel.shape
        side = self.config.image_size // patch
        x = op("Slice", pixels, [0, 0], [side * patch, side * patch])
        x = op("Transpose", op("Reshape", x, [side, patch, side, patch * 3]), perm=[0, 2, 1, 3])
        x = op("Cast", op("Reshape", x, [1, side * side, -1]), to=TensorProto.FLOAT)
        weight = kernel.transpose(2, 3, 1, 0).reshape(-1, width)
        bias = self.checkpoint.tensor(f"{name}.patch_embedding.bias")
        positions = self.checkpoint.tensor(f"{name}.position_embedding.weight")
        # The scaling of bytes to [-1, 1] is folded into the weight and the bias.
        return self.exact(x, weight / 127.5, bias - weight.sum(axis=0) + positions)

    def layers(self, x: str, name: str) -> str:
        for layer in range(self.config.num_hidden_layers):
            x = self.graph.op("Add", x, self.attention(x, f"{name}.{layer}"))
            x = self.graph.op("Add", x, self.perceptron(x, f"{name}.{layer}"))
        return x

    def attention(self, x: str, name: str) -> str:
        x = self.norm(x, f"{name}.layer_norm1")
        parts = [self.linear(x, *self.checkpoint.linear(f"{name}.self_attn.{part}_proj")) for part in "qkv"]
        x = self.graph.fused("MultiHeadAttention", *parts, num_heads=self.config.num_attention_heads)
        return self.linear(x, *self.checkpoint.linear(f"{name}.self_attn.out_proj"))

    def perceptron(self, x: str, name: str) -> str:
        op = self.graph.op
        x = self.linear(self.norm(x, f"{name}.layer_norm2"), *self.checkpoint.linear(f"{name}.mlp.fc1"))
        x = self.graph.fused("FastGelu", x)
        weight, bias = self.checkpoint.linear(f"{name}.mlp.fc2")
        if self.precision is Precision.FLOAT32:
            return self.exact(x, weight, bias)
        # A few tokens reach a thousand times the others, and one 8-bit scale for all would erase the rest.
        peak = op("Max", op("ReduceMax", x, [-1]), _GELU_DIP)
        x = self.linear(op("Mul", x, op("Reciprocal", peak)), weight, np.zeros_like(bias))
        return op("Add", op("Mul", x, peak), bias)

    def pool(self, x: str, name: str) -> str:
        """The attention of one learnt query over all tokens.

        The query is constant, so it is multiplied into the key weights here, and tokens are averaged
        before the value weights apply. Neither projection then runs once per token.
        """
        op, tensor, linear = self.graph.op, self.checkpoint.tensor, self.checkpoint.linear
        heads = self.config.num_attention_heads
        probe = tensor(f"{name}.probe").ravel()
        query, key, value = tensor(f"{name}.attention.in_proj_weight").reshape(3, heads, -1, probe.size)
        query_bias, _, value_bias = tensor(f"{name}.attention.in_proj_bias").reshape(3, heads, -1)
        seeker = np.einsum("hd,hdw->hw", query @ probe + query_bias, key) / key.shape[1] ** 0.5
        x = op("Reshape", x, [-1, probe.size])
        x = op("MatMul", op("Softmax", op("Gemm", seeker, x, transB=1)), x)
        x = self.exact(op("Unsqueeze", x, [1]), value.transpose(0, 2, 1), value_bias[:, None])
        x = self.exact(op("Reshape", x, [1, -1]), *linear(f"{name}.attention.out_proj"))
        hidden = self.exact(self.norm(x, f"{name}.layernorm"), *linear(f"{name}.mlp.fc1"))
        return op("Add", x, self.exact(self.graph.fused("FastGelu", hidden), *linear(f"{name}.mlp.fc2")))

    def norm(self, x: str, name: str) -> str:
        gain, shift = self.checkpoint.linear(name)
        return self.graph.op("LayerNormalization", x, gain, shift, epsilon=self.config.layer_norm_eps)

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        if self.precision is Precision.FLOAT32:
            return self.exact(x, weight, bias)
        largest = 127 if self.precision is Precision.INT8 else 63
        step = np.maximum(np.abs(weight).max(axis=0), 1e-12) / largest
        levels = np.rint(weight / step).astype(np.int8)
        return self.graph.fused("DynamicQuantizeMatMul", x, levels, step, "", bias)

    def exact(self, x: str, weight: Floats, bias: Floats) -> str:
        return self.graph.op("Add", self.graph.op("MatMul", x, weight), bias)

"""Merging similar tokens, so that later layers have fewer to work on.

This is the bipartite matching of Bolya et al., "Token Merging: Your ViT but Faster", 2023, with another cost:
(1 - cosine)^2 * a * b / (a + b), for tokens that receive attention a and b. As in Ward's clustering, what
weighs little merges first, so background goes long before a small subject does.
"""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from lookalike.encoder.building.graph import Graph

# How many tokens go in which layers, by a tower's layers and patches. Merging earlier costs far more.
# A tower of another size has not been measured, and keeps all its tokens.
MERGES = {(12, 196): {4: 48, 9: 48}}

_ONE = np.ones(1, np.float32)
_LEAST_WEIGHT = np.full(1, 1e-6, np.float32)


@dataclass(frozen=True)
class Tokens:
    """The names of `count` tokens (1, n, width), and of how many patches (1, n) each stands for."""

    values: str
    count: int
    sizes: str | None = None  # before any merge, one each
    patches: str | None = None  # (n, p): 1 where a token stands for a patch. Before any merge, its own


def merged(graph: Graph, tokens: Tokens, normed: str, attention: str, fewer: int) -> Tokens:
    """`tokens` less `fewer`, by their layer norm `normed` and the `attention` (1, heads, n, n) among them.

    Each even token has one odd partner, the cheapest. The cheapest pairs merge into their weighted mean.
    """
    op, count = graph.op, tokens.count
    even, odd = np.arange(0, count, 2), np.arange(1, count, 2)
    sizes = tokens.sizes or np.ones((1, count), np.float32)
    received = op("MatMul", sizes, op("ReduceMean", attention, [0, 1], keepdims=0))
    weights = op("Max", received, _LEAST_WEIGHT)

    units = op("LpNormalization", op("Reshape", normed, [count, -1]))
    cosines = op("Gemm", op("Gather", units, even), op("Gather", units, odd), transB=1)
    lightness = op("Reshape", op("Reciprocal", weights), [count])
    pair_lightness = op("Add", op("Gather", lightness, even[:, None]), op("Gather", lightness, odd))
    gaps = op("Sub", _ONE, cosines)
    costs = op("Div", op("Mul", gaps, gaps), pair_lightness)
    partners = op("Gather", odd, op("ArgMin", costs, axis=1, keepdims=0))
    order = graph.ranking(op("ReduceMin", costs, [1], keepdims=0), len(even))
    leaving, staying = op("Slice", order, [0], [fewer]), op("Slice", order, [fewer], [count])

    homes = op(
        "ScatterElements", np.arange(count), op("Gather", even, leaving), op("Gather", partners, leaving)
    )
    survivors = op("Unsqueeze", op("Concat", odd, op("Gather", even, staying), axis=0), [1])
    members = op("Cast", op("Equal", survivors, homes), to=TensorProto.FLOAT)
    shares = op("LpNormalization", op("Mul", members, weights), p=1)
    return Tokens(
        op("MatMul", shares, tokens.values),
        count - fewer,
        op("Gemm", sizes, members, transB=1),
        op("MatMul", members, tokens.patches) if tokens.patches else members,
    )

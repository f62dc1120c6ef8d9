"""The ways to compute `x @ weight + bias`, which is nearly all of a transformer's work."""

from enum import StrEnum

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.encoder.building.graph import Graph, Operand

_BLOCK = 128


class Precision(StrEnum):
    FLOAT32 = "float32"
    # The fastest. Without VNNI, x86 adds pairs of its products in 16 bits, which can saturate.
    INT8 = "int8"
    # The same weights plus 128, which ONNX Runtime multiplies by a slower route that cannot saturate.
    UINT8 = "uint8"
    # Eight bits with a scale for every 128 weights and inputs: slower, and much closer to float32.
    BLOCKS = "blocks"


ONE_SCALE = (Precision.INT8, Precision.UINT8)  # these round all of a product's inputs by the same step


def linear(
    graph: Graph, x: str, weight: Floats, bias: Floats, precision: Precision = Precision.FLOAT32
) -> str:
    """Add the product with `weight` (inputs, outputs) to `graph` and return the name of its result."""
    match precision:
        case Precision.FLOAT32:
            return graph.op("Add", graph.op("MatMul", x, weight), bias)
        case Precision.INT8 | Precision.UINT8:
            return graph.fused("DynamicQuantizeMatMul", x, *_eight_bit(weight, precision), bias)
        case Precision.BLOCKS:
            inputs, outputs = weight.shape
            levels, steps = _round(
                np.pad(weight.T, [(0, 0), (0, -inputs % _BLOCK)]).reshape(outputs, -1, _BLOCK)
            )
            layout = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK}
            # Accuracy level 4 asks for 8-bit inputs too.
            x = graph.fused(
                "MatMulNBits", x, (levels + 128).astype(np.uint8), steps, accuracy_level=4, **layout
            )
            return graph.op("Add", x, bias)


def linear_by_token(
    graph: Graph, x: str, steps: str, zero: int, weight: Floats, bias: Floats, precision: Precision
) -> str:
    """`linear` for tokens (1, n, inputs) that round by their own `steps` (1, n, 1). Level `zero` is 0."""
    op, origin = graph.op, np.array(zero, np.uint8)
    flat = op("Reshape", steps, [-1])
    rounded = op("QuantizeLinear", x, flat, op("Expand", origin, op("Shape", flat)), axis=1)
    levels, scales, origins = _eight_bit(weight, precision)
    x = graph.fused("MatMulIntegerToFloat", rounded, levels, np.array(1, np.float32), scales, origin, origins)
    return op("Add", op("Mul", x, steps), bias)


def _eight_bit(weight: Floats, precision: Precision) -> tuple[Operand, Operand, Operand]:
    """The levels of `weight` (inputs, outputs), each output's step, and the level that stands for 0."""
    levels, steps = _round(weight.T)
    if precision == Precision.INT8:
        return levels.T.astype(np.int8), steps, ""
    return (levels.T + 128).astype(np.uint8), steps, np.full(steps.shape, 128, np.uint8)


def _round(weights: Floats) -> tuple[Integers, Floats]:
    """Levels in [-127, 127], and the step between levels, which the last axis shares."""
    steps = np.maximum(np.abs(weights).max(axis=-1), 1e-12) / 127
    return np.rint(weights / steps[..., None]).astype(np.int16), steps

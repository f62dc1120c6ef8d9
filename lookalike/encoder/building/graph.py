"""Writing an ONNX graph node by node."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from lookalike.encoder.layout import PAGE

# The name of a value in the graph, or a constant.
Operand = str | NDArray[Any] | list[int]

_FUSED = "com.microsoft"


class Graph:
    """Large constants go straight to a side file, which keeps them out of memory while the graph grows."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: list[ValueInfoProto] = []
        self.outputs: list[ValueInfoProto] = []

    def input(self, name: str, dtype: type, shape: Sequence[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """Add a standard operator and return the name of its result."""
        name = f"{kind}_{len(self.nodes)}"
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def fused(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """Add one of ONNX Runtime's own operators and return the name of its result."""
        return self.op(kind, *operands, domain=_FUSED, **attributes)

    def ranking(self, values: str, count: int) -> str:
        """Add the positions of the `count` least of `values` (n,), least first."""
        name = self.op("TopK", values, [count], largest=0)
        self.nodes[-1].output.insert(0, f"{name}_values")
        return name

    def _constant(self, values: NDArray[Any] | list[int]) -> str:
        name = f"constant_{len(self.constants)}"
        array = np.asarray(values, dtype=np.int64) if isinstance(values, list) else values
        if array.nbytes < PAGE:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        # ONNX Runtime memory-maps constants that start on a page.
        self._weights.write(bytes(-self._weights.tell() % PAGE))
        place = {"location": Path(self._weights.name).name, "offset": self._weights.tell()}
        for key, value in (place | {"length": array.nbytes}).items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(array.tobytes())
        self.constants.append(tensor)
        return name


@contextmanager
def writing(path: Path) -> Iterator[Graph]:
    """An empty graph that is saved at `path`, with its weights beside it, when the block ends."""
    with path.with_suffix(".weights").open("wb") as weights:
        graph = Graph(weights)
        yield graph
    model = helper.make_model(
        helper.make_graph(graph.nodes, path.stem, graph.inputs, graph.outputs, graph.constants),
        # Fixed, because the onnx library's defaults run ahead of what ONNX Runtime reads.
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)],
        ir_version=9,
    )
    path.write_bytes(model.SerializeToString())

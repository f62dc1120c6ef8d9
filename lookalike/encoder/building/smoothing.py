"""Evening out a layer's input channels before they share one 8-bit scale, after SmoothQuant.

With c a channel's mean and s a factor of our choice, x @ W = ((x - c) / s) @ (s W) + c @ W. The shift and
the division fold into the layer norm that produces x, so they cost nothing at run time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.encoder.runtime import open_session

# The share of the unevenness that moves from the inputs into the weights.
_STRENGTH = 0.7
_FLOOR = 1e-5

Layer = tuple[Floats, Floats]  # a weight (inputs, outputs) or a layer norm's gain (outputs,), and a bias


@dataclass(frozen=True)
class Channels:
    """Each channel's mean (width,) and its greatest distance from that mean (width,)."""

    mean: Floats
    reach: Floats

    def smoothed(self, norm: Layer, reader: Layer) -> tuple[Layer, Layer]:
        """The norm that writes these channels and the layer that reads them, with the same joint effect."""
        (gain, shift), (weight, bias) = norm, reader
        size = np.sqrt(np.square(weight).mean(axis=1))
        factors = (self.reach + _FLOOR) ** _STRENGTH / (size + _FLOOR) ** (1 - _STRENGTH)
        return (gain / factors, (shift - self.mean) / factors), (
            weight * factors[:, None],
            bias + self.mean @ weight,
        )


def measure_channels(graph: Path, pictures: Sequence[Pixels]) -> dict[str, Channels]:
    """The channels of every output of `graph`, by name, over all tokens of `pictures`."""
    tower = open_session(graph, threads=2)
    names = [output.name for output in tower.get_outputs()]
    runs = [tower.run(names, {"input": picture}) for picture in pictures]
    channels = {}
    for name, outputs in zip(names, zip(*runs, strict=True), strict=True):
        tokens = np.concatenate(outputs).reshape(-1, outputs[0].shape[-1])
        mean = tokens.mean(axis=0)
        channels[name] = Channels(mean, np.abs(tokens - mean).max(axis=0))
    return channels

"""Where pictures lie in their collection: `Calibration`'s statistics, and in a large one the 4-bit codes."""

from dataclasses import dataclass, replace

import numpy as np

from apps.indexing.derive.columns import Batch
from apps.indexing.derive.samples import Sample
from apps.indexing.store.format import Columns
from lookalike.arrays import Floats
from lookalike.ranking.ann import screen
from lookalike.ranking.ann.codes import Quantiser
from lookalike.ranking.calibration import Calibration, measure, radii
from lookalike.regions.cells import Cells

OUTGROWN = 4  # times as many pictures


@dataclass(frozen=True, eq=False)
class Geometry:
    basis: str  # the column of the content space's points, if there is one
    source: str  # what made that column
    calibration: Calibration  # of the sample
    images: int  # in the collection then
    content_quantiser: Quantiser | None = None
    colour_quantiser: Quantiser | None = None

    @classmethod
    def fitted(cls, sample: Sample, source: str) -> "Geometry":
        batch = sample.batch(sample.background)
        known = measure(batch[sample.basis] if sample.basis else None, batch["layouts"].T)
        plain = cls(sample.basis, source, known, len(sample.snapshot))
        quantisers = {
            f"{space}_quantiser": Quantiser.fitted(centred / radii(centred)[:, None])
            for space, centred in (
                plain._centred(batch).items() if plain.images >= screen.SCREENED_FROM else ()
            )
        }
        return replace(plain, **quantisers)  # type: ignore[arg-type]

    def is_outgrown(self, images: int, *, filling: bool = False) -> bool:
        """Whether a new one cannot wait for the background, which starts only when an import has ended."""
        return self.images < screen.SCREENED_FROM <= images or (filling and images >= OUTGROWN * self.images)

    def compute(self, batch: Batch) -> Columns:
        columns: Columns = {}
        for space, centred in self._centred(batch).items():
            columns[f"{space}-radii"] = lengths = radii(centred).astype(np.float32)
            if quantiser := getattr(self, f"{space}_quantiser"):
                columns[f"{space}-codes"] = quantiser.encode(centred / lengths[:, None])
        return columns

    def _centred(self, batch: Batch) -> dict[str, Floats]:
        content = {"content": batch[self.basis] - self.calibration.content_mean} if self.basis else {}
        return content | {"colour": np.sqrt(batch["layouts"]) - self.calibration.colour_mean}


@dataclass(frozen=True, eq=False)
class CellLayer:
    """Where a large collection's regions lie."""

    cells: Cells

    @classmethod
    def fitted(cls, sample: Sample) -> "CellLayer":
        codes = sample.snapshot.ragged("regions", sample.background).values
        return cls(Cells.fitted(codes, sample.snapshot.column("embeddings").shape[1]))

    def compute(self, batch: Batch) -> Columns:
        return {"cells": self.cells.numbers(batch.regions)}

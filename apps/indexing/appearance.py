"""The arrays of a generation that come from pixels alone."""

import numpy as np

from apps.indexing.derive.checkpoints import flattened
from apps.indexing.drafts import Compute, Draft
from apps.indexing.extract.encoders import vectors_of
from apps.indexing.generations import vectors_in
from apps.indexing.labellers import zero_shot_for
from apps.indexing.screens import write_screen
from lookalike import colour
from lookalike.arrays import Floats
from lookalike.encoder import Encoder
from lookalike.ranking.calibration import measure
from lookalike.rows import blocks
from lookalike.semantics.everyday import everyday_concepts


def write_colours(draft: Draft, layouts_of: Compute) -> None:
    """`layouts_of` gives a block's flat layouts (m, 99)."""

    def bands_of(block: slice) -> Floats:
        return colour.bands(layouts[block].reshape(-1, 3, 3, len(colour.NAMES)))

    layouts = draft.by_image("layouts-by-image", 9 * len(colour.NAMES), layouts_of)
    bands = draft.by_image("colour-by-image", 3 * len(colour.NAMES), bands_of)
    draft.by_bin("layouts", layouts.shape[1], lambda block: layouts[block].T)
    draft.by_bin("colour", bands.shape[1], lambda block: bands[block].T)


def write_embeddings(draft: Draft, encoder: Encoder, embeddings_of: Compute) -> None:
    draft.put({"background": vectors_of(everyday_concepts(), encoder)})
    zero_shot = zero_shot_for(encoder, draft.arrays["background"])
    embeddings = draft.by_image("embeddings", encoder.dimensions, embeddings_of)
    baselines = [zero_shot.baselines(embeddings[block]) for block in blocks(draft.images)]
    draft.put({"baselines": np.concatenate(baselines)})


def write_comparable(draft: Draft) -> None:
    """What ranking needs to compare the images: their calibration, and for many a screen."""
    vectors = vectors_in(draft.records)
    draft.put(flattened("calibration", measure(vectors, draft.records["layouts"])))
    write_screen(draft, vectors)

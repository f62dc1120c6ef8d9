"""Turning published weights into the folder that `Encoder` loads."""

import math
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidGraph, RuntimeException

from lookalike.arrays import Floats, Pixels
from lookalike.encoder.building.linear_layers import Precision
from lookalike.encoder.building.pretrained import Checkpoint
from lookalike.encoder.building.smoothing import measure_channels
from lookalike.encoder.building.token_merging import MERGES
from lookalike.encoder.building.towers import (
    TEXT_POSITIONS,
    write_image_norms,
    write_image_tower,
    write_region_head,
    write_text_tower,
)
from lookalike.encoder.errors import EncoderError
from lookalike.encoder.layout import (
    HEAD_GRAPH,
    IMAGE_GRAPH,
    TEXT_GRAPH,
    TOKEN_TABLE,
    TOKENIZER,
    UNMERGED_GRAPH,
    Manifest,
    identity_of,
)
from lookalike.encoder.runtime import embed, open_session, open_tokenizer
from lookalike.encoder.testcards import draw_card
from lookalike.progress import OnStage
from lookalike.rows import blocks

# The mean cosines to float32 that 8-bit graphs must reach on this machine.
IMAGE_AGREEMENT = 0.99
MERGED_AGREEMENT = 0.98
TEXT_AGREEMENT = 0.999

_TEST_TEXTS = ("horse", "a lone cyclist in the rain", "ein Stillleben mit Zitronen", "two red boats, at dusk")
_IMAGE_POSITIONS = "vision_model.embeddings.position_embedding.weight"
_TABLE = "text_model.embeddings.token_embedding.weight"
_TABLE_ROWS_AT_ONCE = 16384
_STEPS = 4


def build(source: Path, folder: Path, progress: OnStage) -> None:
    """Fill the empty `folder` from the published model in `source`."""
    checkpoint = Checkpoint(source)

    def report(step: int) -> None:
        progress("Preparing the model", step, _STEPS)

    try:
        report(0)
        _write_token_table(checkpoint, folder / TOKEN_TABLE)
        report(1)
        text_precision = _build_text_tower(checkpoint, folder)
        report(2)
        image_precision = _build_image_towers(checkpoint, folder)
    except (IndexError, ValueError, Fail, InvalidArgument, InvalidGraph, RuntimeException) as error:
        raise EncoderError(f"The files in {source} do not make a SigLIP model: {error}") from error
    report(3)
    Manifest(
        identity=identity_of(checkpoint.digest()),
        image_precision=image_precision,
        text_precision=text_precision,
        dimensions=checkpoint.shape("text_model.head.bias")[0],
        image_size=checkpoint.image.image_size,
        resample=checkpoint.resample,
        text_length=checkpoint.shape(TEXT_POSITIONS)[0],
        pad_token=checkpoint.pad_token,
        logit_scale=math.exp(checkpoint.tensor("logit_scale").item()),
        logit_bias=checkpoint.tensor("logit_bias").item(),
    ).write(folder)
    report(4)


def write_fastest(
    graph: Path,
    write: Callable[[Precision], None],
    precisions: Sequence[Precision],
    samples: Sequence[Pixels | Floats],
    agreement: float,
) -> tuple[Precision, Floats]:
    """Leave at `graph` the first of `precisions` that agrees with float32 on this processor, else float32.

    Also returns the embeddings of `samples` in float32.
    """
    write(Precision.FLOAT32)
    exact = _embedded(graph, samples)
    for precision in precisions:
        write(precision)
        if _agreement(graph, samples, exact) >= agreement:
            return precision, exact
    write(Precision.FLOAT32)
    return Precision.FLOAT32, exact


def _build_image_towers(checkpoint: Checkpoint, folder: Path) -> Precision:
    """Each tower is tried as it will run. The merging one keeps its tokens if merging costs too much."""
    cards = [draw_card(seed, checkpoint.image.image_size) for seed in range(20)]
    unmerged, merging, trials = folder / UNMERGED_GRAPH, folder / IMAGE_GRAPH, cards[10:]
    write_image_norms(checkpoint, unmerged)
    channels = measure_channels(unmerged, cards[:10])

    def write(precision: Precision) -> None:
        write_image_tower(checkpoint, unmerged, precision, channels, {})

    precision, exact = write_fastest(
        unmerged, write, [Precision.INT8, Precision.UINT8], trials, IMAGE_AGREEMENT
    )
    merges = MERGES.get((checkpoint.image.num_hidden_layers, checkpoint.shape(_IMAGE_POSITIONS)[0]), {})
    write_image_tower(checkpoint, merging, precision, channels, merges)
    if merges and _agreement(merging, trials, exact) < MERGED_AGREEMENT:
        write_image_tower(checkpoint, merging, precision, channels, {})
    write_region_head(checkpoint, folder / HEAD_GRAPH, precision)
    return precision


def _embedded(graph: Path, samples: Sequence[Pixels | Floats]) -> Floats:
    # The session maps its weights, and ends with this call, before the file is written again.
    tower = open_session(graph, threads=2)
    return np.array([embed(tower, sample) for sample in samples])


def _agreement(graph: Path, samples: Sequence[Pixels | Floats], exact: Floats) -> float:
    return float((_embedded(graph, samples) * exact).sum(axis=1).mean())


def _build_text_tower(checkpoint: Checkpoint, folder: Path) -> Precision:
    table = np.load(folder / TOKEN_TABLE, mmap_mode="r")
    samples = [table[ids].astype(np.float32) for ids in _tokenize_test_texts(checkpoint)]
    # A mapped file cannot be moved or deleted on Windows, and a traceback would keep this one alive.
    del table
    shutil.copyfile(checkpoint.folder / TOKENIZER, folder / TOKENIZER)

    def write(precision: Precision) -> None:
        write_text_tower(checkpoint, folder / TEXT_GRAPH, precision)

    return write_fastest(folder / TEXT_GRAPH, write, [Precision.BLOCKS], samples, TEXT_AGREEMENT)[0]


def _tokenize_test_texts(checkpoint: Checkpoint) -> list[list[int]]:
    path, length = checkpoint.folder / TOKENIZER, checkpoint.shape(TEXT_POSITIONS)[0]
    try:
        return list(map(open_tokenizer(path, checkpoint.pad_token, length), _TEST_TEXTS))
    # The tokenizers library raises the bare base class.
    except Exception as error:
        raise EncoderError(f"The model's file {path} is corrupt: {error}") from error


def _write_token_table(checkpoint: Checkpoint, path: Path) -> None:
    rows, width = checkpoint.shape(_TABLE)
    # Plain writes, because a full disk kills a process that writes through a memory map.
    with path.open("wb") as file:
        header = {"descr": "<f2", "fortran_order": False, "shape": (rows, width)}
        np.lib.format.write_array_header_1_0(file, header)
        for block in blocks(rows, _TABLE_ROWS_AT_ONCE):
            file.write(checkpoint.tensor(_TABLE, block).astype("<f2").tobytes())

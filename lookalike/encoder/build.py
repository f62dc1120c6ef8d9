"""Turning published weights into the folder that `Encoder` loads."""

import hashlib
import math
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidGraph, RuntimeException

from lookalike.arrays import Floats, Pixels
from lookalike.encoder.cache import Progress
from lookalike.encoder.checkpoint import Checkpoint
from lookalike.encoder.errors import EncoderError
from lookalike.encoder.layout import IMAGE_GRAPH, RECIPE, TEXT_GRAPH, TOKEN_TABLE, TOKENIZER, Manifest
from lookalike.encoder.runtime import embed, open_session, open_tokenizer
from lookalike.encoder.testcards import draw_card
from lookalike.encoder.towers import Precision, write_image_tower, write_text_tower

# The mean cosine to float32 that an integer graph must reach on this machine.
AGREEMENT = 0.99

_TABLE = "text_model.embeddings.token_embedding.weight"
_TABLE_ROWS_AT_ONCE = 16384
_STEPS = 4


def build(source: Path, folder: Path, progress: Progress) -> None:
    """Fill the empty `folder` from the published model in `source`."""
    checkpoint = Checkpoint(source)

    def report(step: int) -> None:
        progress("Preparing the model", step, _STEPS)

    try:
        report(0)
        text_length = _build_text_tower(checkpoint, folder)
        report(1)
        cards = [draw_card(seed, checkpoint.image.image_size) for seed in range(10)]
        write_image_tower(checkpoint, folder / IMAGE_GRAPH, Precision.FLOAT32)
        reference = _embed_all(folder / IMAGE_GRAPH, cards)
        report(2)
        precision = _quantise(checkpoint, folder / IMAGE_GRAPH, cards, reference)
    except (ValueError, Fail, InvalidArgument, InvalidGraph, RuntimeException) as error:
        raise EncoderError(f"The files in {source} do not make a SigLIP model: {error}") from error
    report(3)
    Manifest(
        identity=f"{hashlib.sha256(f'{checkpoint.digest()} {RECIPE}'.encode()).hexdigest()[:12]}-{precision}",
        precision=precision,
        dimensions=reference.shape[1],
        image_size=checkpoint.image.image_size,
        text_length=text_length,
        pad_token=checkpoint.pad_token,
        logit_scale=math.exp(checkpoint.tensor("logit_scale").item()),
        logit_bias=checkpoint.tensor("logit_bias").item(),
    ).write(folder)
    report(4)


def _build_text_tower(checkpoint: Checkpoint, folder: Path) -> int:
    """Write everything that texts need, run it once, and return the number of tokens that it reads."""
    length, width = checkpoint.shape("text_model.embeddings.position_embedding.weight")
    try:
        open_tokenizer(checkpoint.folder / TOKENIZER, checkpoint.pad_token, length)
    # The tokenizers library raises the bare base class.
    except Exception as error:
        raise EncoderError(f"The model's file {checkpoint.folder / TOKENIZER} is corrupt: {error}") from error
    shutil.copyfile(checkpoint.folder / TOKENIZER, folder / TOKENIZER)
    _write_token_table(checkpoint, folder / TOKEN_TABLE)
    write_text_tower(checkpoint, folder / TEXT_GRAPH)
    embed(open_session(folder / TEXT_GRAPH, threads=2), np.ones((length, width), dtype=np.float32))
    return length


def _write_token_table(checkpoint: Checkpoint, path: Path) -> None:
    rows, width = checkpoint.shape(_TABLE)
    # Plain writes, because a full disk kills a process that writes through a memory map.
    with path.open("wb") as file:
        header = {"descr": "<f2", "fortran_order": False, "shape": (rows, width)}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, rows, _TABLE_ROWS_AT_ONCE):
            block = checkpoint.tensor(_TABLE, slice(start, min(start + _TABLE_ROWS_AT_ONCE, rows)))
            file.write(block.astype("<f2").tobytes())


def _quantise(checkpoint: Checkpoint, graph: Path, cards: Sequence[Pixels], reference: Floats) -> Precision:
    """Replace `graph` with the fastest form that agrees with float32 on this processor."""
    for precision in (Precision.INT8, Precision.INT7):
        write_image_tower(checkpoint, graph, precision)
        if (_embed_all(graph, cards) * reference).sum(axis=1).mean() >= AGREEMENT:
            return precision
    write_image_tower(checkpoint, graph, Precision.FLOAT32)
    return Precision.FLOAT32


def _embed_all(graph: Path, cards: Sequence[Pixels]) -> Floats:
    # The session maps its weights, and ends with this call, before the file is written again.
    tower = open_session(graph, threads=2)
    return np.array([embed(tower, card) for card in cards])

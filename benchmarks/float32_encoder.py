"""The plain float32 towers of a model, for benchmarks and tests to compare a build with."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from lookalike.encoder.building.linear_layers import Precision
from lookalike.encoder.building.pretrained import Checkpoint
from lookalike.encoder.building.towers import write_image_tower, write_text_tower
from lookalike.encoder.cache import prepare, published
from lookalike.encoder.layout import IMAGE_GRAPH, TEXT_GRAPH, TOKEN_TABLE, TOKENIZER, Manifest


@contextmanager
def float32_build(model: str, cache: Path) -> Iterator[Path]:
    """A temporary folder with `model` in float32.

    `Encoder(folder)` loads it, and `open_session(folder / IMAGE_GRAPH, threads=n)` gives the bare session.
    """
    built = prepare(model, cache)
    checkpoint = Checkpoint(published(model, lambda stage, done, total: None))
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, exact = Path(name), Precision.FLOAT32
        write_image_tower(checkpoint, folder / IMAGE_GRAPH, exact, {}, {})
        write_text_tower(checkpoint, folder / TEXT_GRAPH, exact)
        for file in (TOKEN_TABLE, TOKENIZER):
            copyfile(built / file, folder / file)
        manifest = Manifest.read(built)
        identity = f"{manifest.identity}-baseline"
        replace(manifest, identity=identity, image_precision=exact, text_precision=exact).write(folder)
        yield folder

"""`lookalike add --quick`, start to finish, against a plain loop of full Pillow decode and the float32 graph.

Then a plain `add` of the same folder, to which only the closer look is left.
The model is already downloaded and built, as it is from a machine's second collection on.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from platformdirs import user_cache_path

from benchmarks.float32_encoder import float32_build
from benchmarks.installation import Installation
from lookalike.encoder import DEFAULT_MODEL, Encoder, prepare
from lookalike.sample import write_sample

COMPARED = 100
CAMERA = (4032, 3024)
GRAIN = 6  # grey levels


def plain_loop(encoder: Encoder, files: list[Path]) -> np.ndarray:
    return np.array([encoder.embed_image(np.asarray(Image.open(file).convert("RGB"))) for file in files])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of JPEG files")
    parser.add_argument("--camera", type=int, metavar="N", help="time N 12-megapixel JPEGs made from those")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as made:
        compare(
            camera_files(options.folder, Path(made), options.camera) if options.camera else options.folder
        )


def camera_files(originals: Path, folder: Path, count: int) -> Path:
    """Photos enlarged to 12 megapixels, with grain that makes their files as heavy as a camera's."""
    grain = np.random.default_rng(0).normal(0, GRAIN, (*CAMERA[::-1], 1)).astype(np.int16)
    for file in sorted(originals.glob("*.jpg"))[:count]:
        pixels = np.asarray(Image.open(file).convert("RGB").resize(CAMERA, Image.Resampling.BICUBIC))
        Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(folder / file.name, quality=92)
    return folder


def compare(folder: Path) -> None:
    files = sorted(folder.glob("*.jpg"))
    cache, cores = user_cache_path("lookalike"), os.cpu_count() or 1

    with tempfile.TemporaryDirectory() as scratch:
        write_sample(Path(scratch, "warm-up"), per_label=1)
        Installation(Path(scratch, "first")).run("add", Path(scratch, "warm-up"), "--name", "warm-up")
        lookalike, began = Installation(Path(scratch, "second")), time.perf_counter()
        lookalike.run("add", folder, "--name", "timed", "--quick")
        ours = time.perf_counter() - began
        lookalike.run("add", folder, "--name", "timed")
        closer = time.perf_counter() - began - ours

    with float32_build(DEFAULT_MODEL, cache) as build:
        float32 = Encoder(build, threads=cores)
        plain_loop(float32, files[:2])
        began = time.perf_counter()
        reference = plain_loop(float32, files)
        plain = time.perf_counter() - began
    embeddings = plain_loop(Encoder(prepare(DEFAULT_MODEL, cache), threads=cores), files[:COMPARED])
    cosines = (embeddings * reference[:COMPARED]).sum(axis=1)

    megabytes = np.mean([file.stat().st_size for file in files]) / 1e6
    print(f"{len(files)} images of {megabytes:.2f} MB, {cores} cores")
    print(f"plain float32 loop  {plain:6.1f} s  {len(files) / plain:5.1f} images/s")
    print(f"add --quick         {ours:6.1f} s  {len(files) / ours:5.1f} images/s  {plain / ours:.2f}x")
    print(f"the closer look     {closer:6.1f} s  {len(files) / closer:5.1f} images/s")
    print(f"cosine to float32: mean {cosines.mean():.4f}, worst {cosines.min():.4f}")


if __name__ == "__main__":
    main()

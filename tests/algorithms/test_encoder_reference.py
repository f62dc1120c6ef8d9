"""The default model against values computed once with transformers 5.27 and PyTorch in float32."""

import numpy as np
import pytest
from PIL import Image
from platformdirs import user_cache_path

from benchmarks.float32_encoder import float32_build
from lookalike.encoder import DEFAULT_MODEL, Encoder, prepare

TEXTS = [
    "A red house under the sun.",
    "ein Radfahrer im Regen, bei Köln",
    "富士山と桜",
    "a very long text " * 30,
]
IMAGE_START = [0.02409, -0.03663, 0.00144, -0.01065, 0.01802, -0.00572, -0.02672, 0.00201]
TEXT_STARTS = [
    [-0.00543, -0.07907, -0.03169, -0.01776, 0.26877, 0.04038],
    [0.04419, -0.00994, 0.01285, 0.01151, 0.10038, 0.01168],
    [0.00475, 0.06305, -0.01951, 0.0094, 0.2708, -0.02413],
    [0.01638, -0.00183, 0.00645, 0.00315, 0.37004, 0.00281],
]
LOGITS = [-1.05262, -21.8171, -16.581, -10.15321]


def house():
    y, x = np.mgrid[:300, :420]
    pixels = np.stack([60 + y // 3, 120 + y // 4, 255 - x // 6], axis=-1).astype(np.uint8)
    pixels[y > 200] = (40, 140, 50)
    pixels[(x - 300) ** 2 + (y - 80) ** 2 < 45**2] = (255, 220, 30)
    pixels[(abs(x - 120) < 60) & (abs(y - 180) < 45)] = (190, 40, 30)
    return pixels


@pytest.fixture(scope="module")
def encoder(datasets):
    return Encoder(prepare(DEFAULT_MODEL, user_cache_path("lookalike")), threads=2)


@pytest.fixture(scope="module")
def exact(datasets):
    with float32_build(DEFAULT_MODEL, user_cache_path("lookalike")) as folder:
        yield Encoder(folder, threads=2)


def agreements(encoder, exact, photos):
    """Each photo's cosine to float32, after the first look and after the closer one."""
    truth = [exact.embed_image(photo) for photo in photos]
    return [
        [
            encoder.view(photo, merging=merging).embedding @ own
            for photo, own in zip(photos, truth, strict=True)
        ]
        for merging in (True, False)
    ]


def test_float32_graphs_reproduce_transformers(exact):
    image, texts = exact.embed_image(house()), exact.embed_texts(TEXTS)
    assert image[:8] == pytest.approx(IMAGE_START, abs=1e-4)
    assert texts[:, :6] == pytest.approx(np.array(TEXT_STARTS), abs=1e-4)
    assert texts @ image * exact.logit_scale + exact.logit_bias == pytest.approx(LOGITS, abs=0.01)


def test_the_build_agrees_with_float32_on_texts(encoder, exact):
    assert (encoder.embed_texts(TEXTS) * exact.embed_texts(TEXTS)).sum(axis=1).min() >= 0.999


def test_the_build_agrees_with_float32_on_photos(encoder, exact, datasets):
    paths = [
        path
        for name in ("pascal_sentences", "flowers17")
        for path in sorted(datasets.glob(f"{name}/images/*"))
    ]
    photos = [np.asarray(Image.open(path).convert("RGB")) for path in paths[::150]]
    first, closer = agreements(encoder, exact, photos)
    assert np.mean(first) >= 0.99
    assert min(closer) >= 0.97


def test_the_closer_look_mends_the_photos_that_merging_harms_most(encoder, exact, datasets):
    """A small sample misses them. `benchmarks.encoder` gives the worst of all Pascal's photos."""
    paths = [next(datasets.glob(f"coco/**/{number:012}.jpg")) for number in (251140, 357816, 475064)]
    first, closer = agreements(
        encoder, exact, [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    )
    assert min(first) < 0.97 <= min(closer)


def test_the_number_of_threads_changes_no_embedding(encoder):
    single = Encoder(encoder.folder, threads=1)
    assert np.array_equal(single.embed_image(house()), encoder.embed_image(house()))
    assert np.array_equal(single.embed_texts(TEXTS[:1]), encoder.embed_texts(TEXTS[:1]))

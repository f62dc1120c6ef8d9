"""From a picture to its visual words: our code against OpenCV's SIFT and scikit-learn's k-means.

    LOOKALIKE_DATASETS=FOLDER python -m benchmarks.words

Both describe the same patches of Flowers-17 on one thread, with vocabularies of the same sizes learned from
the same pictures, and share the code for resizing and colour names. Accuracy is that of a Portmanteau
labeller trained on each one's words, on the `test` rows. Times leave out decoding.
"""

import time
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from benchmarks.datasets import datasets_folder
from benchmarks.fusion import labelled_photos
from lookalike.arrays import Flags, Floats, Pixels
from lookalike.evaluation.metrics import accuracy, mean_average_precision
from lookalike.visual_words.patches import BIN_PIXELS, SIDE, Patches, dense_colour_names, patch_boxes, scales
from lookalike.visual_words.portmanteau import train_portmanteau
from lookalike.visual_words.pyramid import cells_of
from lookalike.visual_words.vocabularies import (
    PATCHES_PER_PICTURE,
    SAMPLE_PICTURES,
    WORD,
    Sizes,
    Words,
    learn_vocabularies,
)


@cache
def keypoints(height: int, width: int) -> list[cv2.KeyPoint]:
    """Upright keypoints on our patches. OpenCV's bins are 1.5 times as wide as a keypoint's size."""
    reach = SIDE * BIN_PIXELS // 2
    rows, columns = (range(reach, side - reach + 1, BIN_PIXELS) for side in (height, width))
    return [cv2.KeyPoint(x, y, BIN_PIXELS / 1.5, 0) for y in rows for x in columns]


def opencv_root_sift(pixels: Pixels) -> Floats:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    descriptors = cv2.SIFT.create().compute(grey, keypoints(*grey.shape))[1]
    return np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1))


def opencv_patches(pixels: Pixels) -> Patches:
    scaled = scales(pixels)
    return Patches(
        np.concatenate([opencv_root_sift(scale) for scale in scaled]),
        np.concatenate([dense_colour_names(scale) for scale in scaled]),
    )


def library_words(pictures: list[Pixels], sizes: Sizes) -> Callable[[Pixels], Words]:
    """The baseline, with its vocabularies learned from `pictures`."""
    random = np.random.default_rng(0)
    shapes, colours = [], []
    for patches in map(opencv_patches, pictures):
        chosen = random.choice(len(patches.shapes), PATCHES_PER_PICTURE, replace=False)
        shapes.append(patches.shapes[chosen])
        colours.append(np.sqrt(patches.colours[chosen]))
    shape_model, colour_model = (
        KMeans(size, init="random", n_init=1, max_iter=20, random_state=0).fit(np.concatenate(points))
        for size, points in zip(sizes, (shapes, colours), strict=True)
    )

    def words(pixels: Pixels) -> Words:
        patches = opencv_patches(pixels)
        found = np.empty(len(patches.shapes), dtype=WORD)
        found["shape"] = shape_model.predict(patches.shapes)
        found["colour"] = colour_model.predict(np.sqrt(patches.colours))
        found["cell"] = cells_of(patch_boxes(*pixels.shape[:2]))
        return found

    return words


def assess(words: list[Words], sizes: Sizes, labels: Flags, train: Flags) -> str:
    known, tested = ([words[row] for row in np.flatnonzero(rows)] for rows in (train, ~train))
    start = time.perf_counter()
    labeller = train_portmanteau(known, labels[train], sizes)
    seconds = time.perf_counter() - start
    probabilities = labeller.probabilities(tested)
    return (
        f"accuracy {accuracy(probabilities.T, labels[~train]):.3f}, "
        f"mAP {mean_average_precision(probabilities, labels[~train].T):.3f}, "
        f"cross-validated accuracy {accuracy(labeller.held_out.T, labels[train]):.3f}, "
        f"trained in {seconds:.0f} s"
    )


def main() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    pictures, labels, train = labelled_photos(datasets_folder() / "flowers17")
    sampled = np.random.default_rng(0).permutation(np.flatnonzero(train))[:SAMPLE_PICTURES]
    sample = [pictures[row] for row in sampled]
    ours = learn_vocabularies(sample, len(sample))
    contenders = {"Lookalike": ours.words, "OpenCV and scikit-learn": library_words(sample, ours.sizes)}
    seconds = dict.fromkeys(contenders, 0.0)
    words: dict[str, list[Words]] = {name: [] for name in contenders}
    # Taking turns picture by picture spreads any other load on the machine over both.
    for pixels in pictures:
        for name, describe in contenders.items():
            start = time.perf_counter()
            words[name].append(describe(pixels))
            seconds[name] += time.perf_counter() - start
    for name in contenders:
        each = 1000 * seconds[name] / len(pictures)
        print(f"{name}: {each:.1f} ms an image, {assess(words[name], ours.sizes, labels, train)}")
    fast, slow = seconds.values()
    print(
        f"{slow / fast:.1f} times as fast, on {np.mean([len(own) for own in words['Lookalike']]):.0f} patches"
    )


if __name__ == "__main__":
    main()

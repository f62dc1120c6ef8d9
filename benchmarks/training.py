"""`train_portmanteau` at the size of the paper's SUN experiment, on synthetic visual words.

The accuracy shows that training learns. It says nothing about photographs.
"""

import argparse
import resource
import sys
import time

import numpy as np
from tqdm import tqdm

from lookalike.arrays import Integers
from lookalike.visual_words import product
from lookalike.visual_words.portmanteau import train_portmanteau
from lookalike.visual_words.pyramid import CELLS
from lookalike.visual_words.vocabularies import WORD, Sizes, Words

MEMORY_LIMIT = 6e9
TEST_IMAGES_PER_CONCEPT = 5
# A theme is a bag of this many words. Each concept has one, and pictures of any concept share the others.
THEME_WORDS = 300
CLUTTER_THEMES = 200
CLUTTER_PER_IMAGE = 4
# The mean share of an image's patches that come from its concept's theme.
SUBJECT_SHARE = 0.1


class Scenes:
    """Draws images whose patches mix their concept's theme with clutter, in a proportion that varies."""

    def __init__(self, concepts: int, sizes: Sizes, patches: int) -> None:
        self.rng, self.concepts, self.patches = np.random.default_rng(0), concepts, patches
        themes = concepts + CLUTTER_THEMES
        self.shapes = self.rng.integers(sizes[0], size=(themes, THEME_WORDS))
        self.colours = self.rng.integers(sizes[1], size=(themes, THEME_WORDS // 10))

    def image(self, concept: int) -> Words:
        rng = self.rng
        clutter = self.concepts + rng.integers(CLUTTER_THEMES, size=CLUTTER_PER_IMAGE)
        on_subject = rng.random(self.patches) < rng.exponential(SUBJECT_SHARE)
        themes = np.where(on_subject, concept, rng.choice(clutter, self.patches))
        words = np.empty(self.patches, dtype=WORD)
        words["shape"] = self.shapes[themes, rng.integers(self.shapes.shape[1], size=self.patches)]
        words["colour"] = self.colours[themes, rng.integers(self.colours.shape[1], size=self.patches)]
        words["cell"] = rng.integers(CELLS, size=self.patches)
        return words

    def images(self, count: int) -> tuple[list[Words], Integers]:
        concepts = np.arange(count) % self.concepts
        return [self.image(concept) for concept in concepts.tolist()], concepts


def peak_memory() -> int:
    """The process's largest resident size so far, in bytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=19_850)
    parser.add_argument("--concepts", type=int, default=397)
    parser.add_argument("--shape-words", type=int, default=5000)
    parser.add_argument("--colour-words", type=int, default=100)
    parser.add_argument("--clusters", type=int, default=500)
    parser.add_argument("--patches", type=int, default=4000, help="per image")
    options = parser.parse_args()
    product.CLUSTERS = options.clusters
    sizes = options.shape_words, options.colour_words
    scenes = Scenes(options.concepts, sizes, options.patches)
    words, concepts = scenes.images(options.images)
    labels = np.eye(options.concepts, dtype=bool)[concepts]

    began, began_cpu = time.perf_counter(), time.process_time()
    with tqdm(desc="Training", unit="step") as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        labeller = train_portmanteau(words, labels, sizes, progress=progress)
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - began_cpu
    unseen, truth = scenes.images(TEST_IMAGES_PER_CONCEPT * options.concepts)
    accuracy = np.mean(labeller.probabilities(unseen).argmax(axis=0) == truth)

    print(f"{options.images} images of {options.patches} patches, {options.concepts} concepts")
    print(f"M = {sizes[0]}, N = {sizes[1]}, J = {labeller.clusters.max() + 1}, alpha = {labeller.alpha}")
    print(f"training           {seconds:.0f} s ({cpu_seconds:.0f} s of processor time)")
    print(f"peak memory        {peak_memory() / 1e9:.2f} GB")
    print(f"held-out accuracy  {accuracy:.3f} on {len(truth)} images (chance {1 / options.concepts:.3f})")
    if peak_memory() >= MEMORY_LIMIT:
        sys.exit(f"Training must stay under {MEMORY_LIMIT / 1e9:.0f} GB.")


if __name__ == "__main__":
    main()

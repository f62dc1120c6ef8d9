"""Fit SLOPE and THRESHOLD of lookalike/semantics/zero_shot.py, and measure the constants that it has now.

    python scripts/fit_zero_shot.py PASCAL_SENTENCES_FOLDER [--embeddings FILE.npy]

The folder holds the photos of Rashtchian, Young, Hodosh and Hockenmaier (2010) and a metadata.csv with path,
label, split and caption. Only `train` rows are fitted.

The data offer two kinds of truth, and each is biased. The classes are well recorded but unusually common, so
a fit to them finds too much. Captions cover the whole vocabulary but leave out most of what is in view, so a
fit to them finds too little. The constants are the mean of the two logistic fits.
"""

import argparse
import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from lookalike.arrays import Flags, Floats
from lookalike.encoder import DEFAULT_MODEL, Encoder, prepare
from lookalike.evaluation.metrics import calibration_error, mean_average_precision
from lookalike.imaging.decoding import decode
from lookalike.semantics.calibration import fit_logistic
from lookalike.semantics.vocabulary import everyday_concepts
from lookalike.semantics.zero_shot import ZeroShot, concept_vectors

# Other words that the captions use for a class. They complete the truth; the model never sees them.
SYNONYMS = {
    "aeroplane": "airplane plane jet aircraft",
    "bicycle": "cyclist bicyclist",
    "bird": "duck swan owl parrot",
    "boat": "ship sailboat canoe",
    "cat": "kitten",
    "cow": "cattle bull calf",
    "dining table": "table",
    "dog": "puppy",
    "horse": "pony",
    "motorbike": "motorcycle scooter",
    "person": "people man men woman women girl boy child children baby lady guy couple family rider kid",
    "potted plant": "plant houseplant",
    "sheep": "lamb",
    "sofa": "couch",
    "tv monitor": "tv television monitor screen computer",
}


def mentions(concepts: Sequence[str], descriptions: Sequence[str]) -> Flags:
    """Whether each description names each concept: (concepts, descriptions)."""
    patterns = [
        re.compile(rf"\b({'|'.join([re.escape(concept), *SYNONYMS.get(concept, '').split()])})(e?s)?\b", re.I)
        for concept in concepts
    ]
    return np.array([[bool(pattern.search(text)) for text in descriptions] for pattern in patterns])


def fit(lifts: Floats, truth: Flags) -> Floats:
    """Slope and intercept of one logistic curve through every pair of concept and image."""
    features = np.column_stack([lifts.ravel(), np.ones(lifts.size)])
    return fit_logistic(features, truth.ravel().astype(np.float64))


def embed_images(encoder: Encoder, paths: Sequence[Path], kept: Path | None) -> Floats:
    if kept and kept.exists():
        return np.load(kept)
    embeddings = np.stack([encoder.embed_image(decode(path).pixels) for path in paths])
    if kept:
        np.save(kept, embeddings)
    return embeddings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument(
        "--embeddings", type=Path, help="a .npy file that keeps the images' vectors between runs"
    )
    options = parser.parse_args()

    with (options.folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    encoder = Encoder(prepare(options.model, user_cache_path("lookalike")), threads=2)
    embeddings = embed_images(encoder, [options.folder / row["path"] for row in rows], options.embeddings)
    background = concept_vectors(everyday_concepts(), encoder.embed_texts)
    model = ZeroShot(encoder.embed_texts, background, encoder.logit_scale, encoder.logit_bias)
    baselines = model.baselines(embeddings)

    classes = sorted({row["label"] for row in rows})
    vectors = concept_vectors(classes, encoder.embed_texts)
    descriptions = [f"{row['label']}. {row['caption']}" for row in rows]
    shown, mentioned = mentions(classes, descriptions), mentions(everyday_concepts(), descriptions)
    train = np.array([row["split"] == "train" for row in rows])
    fits = [
        fit(model.lifts(texts, embeddings[train], baselines[train]), truth[:, train])
        for texts, truth in ((vectors, shown), (background, mentioned))
    ]
    slope, intercept = np.mean(fits, axis=0)
    print(f"SLOPE = {slope:.2f}\nTHRESHOLD = {-intercept / slope:.1f}")

    labelled = np.array([[row["label"] == name for row in rows] for name in classes])
    of_classes = model.probabilities(vectors, embeddings, baselines)
    of_vocabulary = model.probabilities(background, embeddings, baselines)
    for split, part in (("train", train), ("test", ~train)):
        print(
            f"{split}: class mAP {mean_average_precision(of_classes[:, part], labelled[:, part]):.3f},",
            f"calibration error {calibration_error(of_classes[:, part], shown[:, part]):.3f} on the classes",
            f"and {calibration_error(of_vocabulary[:, part], mentioned[:, part]):.3f} on the vocabulary",
        )


if __name__ == "__main__":
    main()

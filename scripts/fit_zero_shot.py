"""Fit SLOPE and THRESHOLD of lookalike/semantics/zero_shot.py, and measure the constants that it has now.

    python -m scripts.fit_zero_shot COCO_FOLDER

The folder holds photos of COCO (Lin et al. 2014), boxes.csv and captions.csv. Only the `train` half is read.

SLOPE is that of a logistic fit. THRESHOLD is the lowest at which the matches still reach PRECISION. It lies
above the fit's own midpoint, since a match that is right as often as not is no evidence. The class `person`
is left out: every photo has one, so none could be a wrong match.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from benchmarks.coco import read_coco
from lookalike.arrays import Floats
from lookalike.encoder import DEFAULT_MODEL, Encoder, prepare
from lookalike.imaging.decoding import decode
from lookalike.regions.codes import Regions
from lookalike.regions.looks import closer_look
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.labellers.platt import fit_logistic
from lookalike.semantics.thesaurus import build_thesaurus
from lookalike.semantics.zero_shot import THRESHOLD, ZeroShot, concept_vectors

PRECISION = 0.88
SPECK = 0.02  # of the frame. The model hardly sees anything smaller, which would flatten the slope


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()

    def vectors_of(texts: Sequence[str]) -> Floats:
        return concept_vectors(texts, encoder.embed_texts)

    coco = read_coco(options.folder, "train")
    encoder = Encoder(prepare(options.model, user_cache_path("lookalike")), threads=2)
    looks = [closer_look(encoder, decode(file).pixels) for file in coco.files]
    embeddings, codes = np.array([look.embedding for look in looks]), [look.regions for look in looks]
    regions = Regions(np.vstack(codes), np.cumsum(list(map(len, codes))))
    background, thesaurus = vectors_of(everyday_concepts()), build_thesaurus(vectors_of)
    model = ZeroShot(encoder.embed_texts, background, encoder.logit_scale, encoder.logit_bias, thesaurus)
    plain = vectors_of(coco.classes), embeddings, model.baselines(embeddings)
    whole, both = model.evidence(*plain), model.evidence(*plain, regions)

    things = [name != "person" for name in coco.classes]
    pairs, sizes = whole[things].ravel().astype(np.float64), coco.sizes[things].ravel()
    truth, is_clear = sizes > 0, (sizes == 0) | (sizes > SPECK)
    slope, _ = fit_logistic(np.column_stack([pairs, np.ones(len(pairs))])[is_clear], truth[is_clear] * 1.0)
    order = np.argsort(-pairs)
    precisions = np.cumsum(truth[order]) / np.arange(1, len(order) + 1)
    print(f"SLOPE = {slope:.2f}\nTHRESHOLD = {pairs[order][precisions >= PRECISION].min():.1f}")
    for title, evidence in (("Whole pictures", whole), ("With regions", both)):
        precision, recall = coco.precision_and_recall(evidence > THRESHOLD)
        print(f"{title} at {THRESHOLD}: precision {precision:.3f}, large things found {recall:.3f}")


if __name__ == "__main__":
    main()

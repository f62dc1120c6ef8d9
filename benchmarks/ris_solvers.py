"""RIS's own L-BFGS and LDA against those of SciPy and scikit-learn, in CPU seconds on Pascal Sentences.

    OMP_NUM_THREADS=1 python -m benchmarks.ris_solvers [--cache FOLDER]

Each library takes the place of our routine inside the product's code, with the same settings.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn.decomposition import LatentDirichletAllocation

from benchmarks.ris import Pascal
from lookalike.arrays import Floats
from lookalike.evaluation.metrics import accuracy
from lookalike.semantics.ris import lda, posteriors, text_classifier
from lookalike.semantics.ris.text_classifier import TextModel, classify_captions

SEEDS = 10


def scipy_lbfgs(objective: Callable[[Floats], tuple[float, Floats]], start: Floats) -> Floats:
    options = {"maxiter": posteriors.STEPS, "maxcor": posteriors.MEMORY, "ftol": posteriors.TOLERANCE}
    found = minimize(
        lambda point: objective(point.astype(np.float32)), start, jac=True, method="L-BFGS-B", options=options
    )
    return found.x.astype(np.float32)


def variational_topics(counts: csr_array, *, seed: int, passes: int) -> Floats:
    model = LatentDirichletAllocation(
        lda.TOPICS, doc_topic_prior=lda.ALPHA, topic_word_prior=lda.BETA, max_iter=passes, random_state=seed
    )
    weights = np.ascontiguousarray(model.fit(counts).components_.T, dtype=np.float32)
    return weights / weights.sum(axis=0)


def compare_lbfgs(data: Pascal) -> None:
    texts = classify_captions(data.captions, data.taught, models=[TextModel.TF_IDF])
    assert texts is not None
    print("A classifier with its cross-validation")
    for title, features in (("TF-IDF", texts.features), ("embeddings", data.embeddings[texts.rows])):
        for name, solver in (("ours", posteriors.lbfgs), ("SciPy", scipy_lbfgs)):
            with patch.object(posteriors, "lbfgs", solver):
                began = time.process_time()
                losses = [
                    posteriors.train_classifier(features, data.labels[texts.rows], seed=seed).loss
                    for seed in range(SEEDS)
                ]
            seconds = (time.process_time() - began) / SEEDS
            print(f"  {title:<12}{name:<8}{seconds:.2f} s  held-out loss {np.mean(losses):.3f}")


def compare_lda(data: Pascal) -> None:
    print("Learning topics, and the accuracy of their classifier on the test captions")
    for name, learn in (
        ("ours", lda.learn_topics),
        *((f"scikit-learn, {n} passes", partial(variational_topics, passes=n)) for n in (5, 10, 50)),
    ):
        seconds, accuracies = zip(*(try_topics(data, learn, seed) for seed in range(SEEDS)), strict=True)
        error = np.std(accuracies, ddof=1) / np.sqrt(SEEDS)
        print(f"  {name:<26}{np.median(seconds):.2f} s  accuracy {np.mean(accuracies):.3f} ± {error:.3f}")


def try_topics(data: Pascal, learn: Callable[..., Floats], seed: int) -> tuple[float, float]:
    seconds = []

    def timed(counts: csr_array, *, seed: int) -> Floats:
        began = time.process_time()
        topics = learn(counts, seed=seed)
        seconds.append(time.process_time() - began)
        return topics

    with patch.object(text_classifier, "learn_topics", timed):
        texts = classify_captions(data.captions, data.taught, models=[TextModel.LDA], seed=seed)
    assert texts is not None
    return seconds[0], accuracy(texts.posteriors[~data.train], data.labels[~data.train])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cache", type=Path, help="the folder of features that benchmarks.ris keeps")
    data = Pascal(parser.parse_args().cache)
    compare_lbfgs(data)
    compare_lda(data)


if __name__ == "__main__":
    main()

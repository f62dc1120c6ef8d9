"""QBSE, TTI and RIS on Wikipedia and Pascal Sentences, and what captions add to the feedback loop.

    python -m benchmarks.ris [PART ...] [--cache FOLDER]

Everything is learned on the `train` rows and measured on the others.
"""

import argparse
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from scipy.io import loadmat
from scipy.stats import rankdata

from benchmarks.datasets import datasets_folder, metadata_rows
from lookalike.arrays import Flags, Floats, Pixels
from lookalike.encoder import DEFAULT_MODEL, Encoder, prepare
from lookalike.evaluation.metrics import calibration_error, mean_average_precision
from lookalike.evaluation.report import RetrievalReport
from lookalike.evaluation.retrieval import evaluate_retrieval
from lookalike.evaluation.sift import sift_histograms
from lookalike.imaging.decoding import decode
from lookalike.ranking.distances import shortfall
from lookalike.semantics.captions import learn_caption_concepts
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.labellers.linear import train_linear
from lookalike.semantics.ris.blending import fit_blend, fit_mentions
from lookalike.semantics.ris.learning import SemanticSpace, join_modalities, learn_semantics
from lookalike.semantics.ris.qbse import correlation
from lookalike.semantics.ris.text_classifier import (
    TextModel,
    TextSemantics,
    classify_captions,
    classify_text_features,
)
from lookalike.semantics.ris.validation import share_a_label
from lookalike.semantics.thesaurus import build_thesaurus
from lookalike.semantics.zero_shot import ZeroShot, concept_vectors

PARTS = ("wikipedia", "paper", "product", "unlabelled", "fairness", "loop")


class Wikipedia:
    def __init__(self) -> None:
        folder = datasets_folder() / "wikipedia"
        tables = loadmat(folder / "raw_features.mat")
        self.images, self.texts = (np.vstack([tables[f"{kind}_tr"], tables[f"{kind}_te"]]) for kind in "IT")
        self.names = (folder / "categories.list").read_text().split()
        lists = [folder / f"{split}set_txt_img_cat.list" for split in ("train", "test")]
        classes = np.concatenate([np.loadtxt(path, usecols=2, dtype=int) for path in lists])
        self.labels = np.eye(len(self.names), dtype=bool)[classes - 1]
        self.train = np.arange(len(classes)) < len(tables["I_tr"])


class Pascal:
    def __init__(self, cache: Path | None) -> None:
        self.cache, self.folder = cache, datasets_folder() / "pascal_sentences"
        self.rows = metadata_rows(self.folder)
        self.captions = [row["caption"] for row in self.rows]
        self.names = sorted({row["label"] for row in self.rows})
        self.labels = np.array([[row["label"] == name for name in self.names] for row in self.rows])
        self.train = np.array([row["split"] == "train" for row in self.rows])
        self.taught = self.labels & self.train[:, None]

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(prepare(DEFAULT_MODEL, user_cache_path("lookalike")), threads=2)

    @cached_property
    def pictures(self) -> list[Pixels]:
        return [decode(self.folder / row["path"]).pixels for row in self.rows]

    @cached_property
    def histograms(self) -> Floats:
        return self.kept("sift", lambda: sift_histograms(self.pictures, self.train))

    @cached_property
    def embeddings(self) -> Floats:
        return self.kept("embeddings", lambda: np.stack([*map(self.encoder.embed_image, self.pictures)]))

    @cached_property
    def name_vectors(self) -> Floats:
        return self.vectors("names", self.names)

    def vectors(self, name: str, texts: list[str]) -> Floats:
        return self.kept(name, lambda: concept_vectors(texts, self.encoder.embed_texts))

    def kept(self, name: str, compute: Callable[[], Floats]) -> Floats:
        if self.cache is None:
            return compute()
        if not (path := self.cache / f"{name}.npy").exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            np.save(path, compute())
        return np.load(path)


def show(title: str, report: RetrievalReport) -> None:
    print(f"\n{title}: image accuracy {report.image_accuracy:.3f}, text accuracy {report.text_accuracy:.3f}")
    print(f"  {report.validation}")
    for database in report.databases:
        print(f"  {database.name} database of {database.size}, {database.queries} queries")
        for result in database.methods:
            each = result.per_query
            print(
                f"    {result.method:<24}{each.mean:.3f} ({each.low:.3f} to {each.high:.3f}),"
                f" per class {result.per_class.mean:.3f}"
            )


def wikipedia(data: Wikipedia) -> None:
    show("Wikipedia", evaluate_retrieval(data.images, data.texts, data.labels, data.names, data.train))


def paper(data: Pascal) -> None:
    lesson = data.captions, data.labels, data.names, data.train
    show("Pascal, SIFT and LDA", evaluate_retrieval(data.histograms, *lesson, text_models=[TextModel.LDA]))


def product(data: Pascal) -> None:
    lesson = data.captions, data.labels, data.names, data.train
    show("Pascal, embeddings", evaluate_retrieval(data.embeddings, *lesson, name_vectors=data.name_vectors))
    train, began = data.train, time.perf_counter()
    captions = [caption for caption, known in zip(data.captions, train, strict=True) if known]
    space = learn_semantics(
        data.embeddings[train], captions, data.labels[train], name_vectors=data.name_vectors
    )
    print(f"  learn_semantics on the training rows took {time.perf_counter() - began:.1f} s")
    mark_semantics(space, captions, data.labels[train], data)


def unlabelled(data: Pascal) -> None:
    """Search by example among concepts that come from the captions. The labels only mark the results."""
    train = data.train
    captions = [caption for caption, known in zip(data.captions, train, strict=True) if known]
    concepts = learn_caption_concepts(captions)
    names, mentions = concepts.names, concepts.mentions(captions)
    vectors = data.vectors("concepts", names)
    space = learn_semantics(data.embeddings[train], captions, mentions, name_vectors=vectors)
    print(f"\nPascal with no labels: {len(names)} concepts from the captions")
    relevant = share_a_label(data.labels[~train], data.labels[train])
    cosines = data.embeddings[~train] @ data.embeddings[train].T
    print(f"    {'Cosine of embeddings':<24}{mean_average_precision(cosines, relevant):.3f}")
    mark_semantics(space, captions, mentions, data)


def mark_semantics(space: SemanticSpace, captions: list[str], labels: Flags, data: Pascal) -> None:
    train = data.train
    semantics = space.apply(data.embeddings[train], captions, labels, np.arange(len(labels)))
    queries = space.classifier.posteriors(data.embeddings[~train])
    relevant = share_a_label(data.labels[~train], data.labels[train])
    for method, database in (("QBSE", semantics.plain), ("RIS", semantics.regularised)):
        assert database is not None
        print(f"    {method:<24}{mean_average_precision(correlation(queries, database), relevant):.3f}")


def fairness(title: str, images: Floats, texts: TextSemantics | None, labels: Flags, train: Flags) -> None:
    """Where the two kinds rank among the test images, when every second one has lost its caption."""
    assert texts is not None
    test = np.flatnonzero(~train)
    texts.captioned[test[::2]] = False
    kind, relevant = texts.captioned[test], share_a_label(labels[test], labels[test])
    spaces = (join_modalities(images, texts, labels & train[:, None], balance=each) for each in (False, True))
    plain, balanced = (space.guess(images, texts, np.arange(len(images))) for space in spaces)
    print(f"\n{title}, half captioned. Mean rank from 0 to 1, captioned / uncaptioned")
    for name, database in (
        ("QBSE", plain.plain),
        ("RIS, unbalanced", plain.regularised),
        ("RIS", balanced.regularised),
    ):
        assert database is not None
        scores = correlation(plain.plain[test], database[test])
        np.fill_diagonal(scores, -np.inf)
        ranks, right = rankdata(-scores, axis=1) / len(test), relevant & np.isfinite(scores)
        means = [ranks[pairs & side].mean() for pairs in (right, ~relevant) for side in (kind, ~kind)]
        print(
            f"  {name:<18}mAP {mean_average_precision(scores, right):.3f}",
            "relevant {:.3f} / {:.3f}  irrelevant {:.3f} / {:.3f}".format(*means),
            sep="  ",
        )


def loop(data: Pascal) -> None:
    print("\nThe loop's descriptor on Pascal's test images")
    labeller = train_linear(
        data.embeddings[data.train], data.labels[data.train], name_vectors=data.name_vectors
    )
    content = labeller.probabilities(data.embeddings)
    content[:, data.train] = labeller.held_out
    halved = [caption if data.train[row] or row % 2 else "" for row, caption in enumerate(data.captions)]
    columns, places = list(range(len(data.names))), np.arange(len(halved))
    mark_content("labels", content, columns, data)
    for title, captions in (("half the captions", halved), ("captions", data.captions)):
        space = learn_semantics(data.embeddings, captions, data.taught, name_vectors=data.name_vectors)
        semantics = space.apply(data.embeddings, captions, data.taught, places)
        blend = fit_blend(content, semantics, data.taught)
        weight, blended = (blend.weight, blend.apply(content, semantics)) if blend else (0, content)
        mark_content(f"labels and {title} (weight {weight:.2f})", blended, columns, data)

    everyday = list(everyday_concepts())
    words = [word for word in learn_caption_concepts(data.captions).names if word not in everyday]
    missing = [name for name in data.names if name not in everyday + words]
    background = data.vectors("everyday", everyday)
    vectors = np.vstack([background, data.vectors("words", words), data.vectors("missing", missing)])
    model = data.encoder
    thesaurus = build_thesaurus(lambda texts: concept_vectors(texts, model.embed_texts))
    zero_shot = ZeroShot(model.embed_texts, background, model.logit_scale, model.logit_bias, thesaurus)
    content = zero_shot.probabilities(vectors, data.embeddings, zero_shot.baselines(data.embeddings))
    concepts = everyday + words + missing
    columns = [concepts.index(name) for name in data.names]
    unread = content * np.isin(concepts, everyday + data.names)[:, None]
    mark_content("no labels", unread, columns, data)
    for title, captions in (("half the captions", halved), ("captions", data.captions)):
        mentions = fit_mentions(content, concepts, captions)
        assert mentions is not None
        mark_content(f"no labels, {title}", mentions.apply(content, captions, places), columns, data)


def mark_content(title: str, content: Floats, columns: list[int], data: Pascal) -> None:
    content, labels = content[:, ~data.train], data.labels[~data.train]
    scores, relevant = -shortfall(content.T, content).astype(float), share_a_label(labels, labels)
    np.fill_diagonal(scores, -np.inf)
    np.fill_diagonal(relevant, False)
    print(
        f"  {title:<46}class-name mAP {mean_average_precision(content[columns], labels.T):.3f}",
        f"by example {mean_average_precision(scores, relevant):.3f}",
        f"calibration error {calibration_error(content[columns], labels.T):.4f}",
        sep="  ",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--cache", type=Path, help="a folder that keeps features for the next run")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    articles, photos = Wikipedia(), Pascal(arguments.cache)
    if "wikipedia" in parts:
        wikipedia(articles)
    if "paper" in parts:
        paper(photos)
    if "product" in parts:
        product(photos)
    if "unlabelled" in parts:
        unlabelled(photos)
    if "fairness" in parts:
        texts = classify_text_features(articles.texts, articles.labels & articles.train[:, None])
        fairness("Wikipedia", articles.images, texts, articles.labels, articles.train)
        texts = classify_captions(photos.captions, photos.taught)
        fairness("Pascal", photos.embeddings, texts, photos.labels, photos.train)
    if "loop" in parts:
        loop(photos)


if __name__ == "__main__":
    main()

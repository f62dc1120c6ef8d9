"""Collections of thousands of images, whose descriptors are stored without decoding anything."""

import hashlib
import shutil

import numpy as np
import pytest
from apps.indexing.ingredients import gather
from apps.indexing.inheriting import heritage_of
from django.conf import settings

from apps.indexing import ingredients, labelling, members
from apps.indexing.extract.descriptors import COLOURS, Kind, embeddings_by
from apps.indexing.extract.encoders import encoder_for
from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor
from apps.indexing.publishing import publish
from apps.library.models import Collection, Image
from lookalike.encoder import prepare
from lookalike.ranking import calibration
from lookalike.ranking.ann import screen

COLOUR = {"colour", "layouts"}


def grow(collection, count, labels=lambda number: []):
    encoder, first = encoder_for(collection), Image.objects.count() + collection.images.count()
    random, images, descriptors = np.random.default_rng(first), [], []
    for number in range(first, first + count):
        digest, vector = hashlib.sha256(b"%d" % number).hexdigest(), random.normal(size=encoder.dimensions)
        facts = {"path": f"{number}.jpg", "size": 1, "modified": 0, "labels": labels(number)}
        images.append(Image(collection=collection, digest=digest, **facts))
        descriptors.append(COLOURS.row(digest, random.dirichlet(np.ones(99))))
        descriptors.append(embeddings_by(encoder.identity).row(digest, vector / np.linalg.norm(vector)))
    Image.objects.bulk_create(images)
    Descriptor.objects.bulk_create(descriptors)


@pytest.fixture
def collection(monkeypatch):
    monkeypatch.setattr(screen, "SCREENED_FROM", 0)
    monkeypatch.setattr(calibration, "SAMPLE", 100)
    prepare(settings.MODEL, settings.MODEL_CACHE)
    return Collection.objects.create(name="large", vocabulary=["dog", "cat", "boat"])


def drop(collection, row):
    collection.images.order_by("pk")[row].delete()


def reword(collection):
    collection.vocabulary = ["dog", "cat", "tree"]


def teach(collection):
    ids = list(collection.images.values_list("pk", flat=True)[:3])
    collection.taught.create(name="mine", positives=ids, negatives=[])


def label(collection):
    for name, digits in (("dog", "0"), ("cat", "1")):
        collection.images.filter(digest__startswith=digits).update(labels=[name])


def unlabel(collection):
    label(collection)
    publish(collection)
    collection.images.update(labels=[])


def damage(collection):
    grow(collection, 1)
    with (live_generation(collection).folder / "embeddings.npy").open("r+b") as stream:
        stream.seek(1000)
        stream.write(b"oops")


@pytest.mark.parametrize(
    ("change", "arrays", "codes"),
    [
        (lambda collection: grow(collection, 10), {*COLOUR, "embeddings", "subjects", "content"}, True),
        (lambda collection: grow(collection, 200), {*COLOUR, "embeddings", "subjects", "content"}, False),
        (lambda collection: drop(collection, 4240), {*COLOUR, "embeddings", "subjects", "content"}, True),
        (lambda collection: drop(collection, 3000), {*COLOUR, "embeddings", "subjects", "content"}, False),
        (lambda collection: drop(collection, 5), set(), False),
        (
            lambda collection: collection.images.update(caption="a dog"),
            {*COLOUR, "embeddings", "subjects"},
            True,
        ),
        (reword, {*COLOUR, "embeddings", "subjects"}, True),
        (teach, {*COLOUR, "embeddings", "subjects"}, True),
        (label, {*COLOUR, "embeddings", "subjects"}, True),
        (unlabel, {*COLOUR, "embeddings", "subjects"}, True),
        (damage, set(), False),
    ],
)
def test_a_generation_that_inherits_equals_one_built_afresh(collection, change, arrays, codes, monkeypatch):
    grow(collection, 4250)
    publish(collection)
    change(collection)
    files = heritage_of(live_generation(collection), gather(collection)).files
    assert ({name for name in files if "-" not in name}, "content-codes.axes" in files) == (arrays, codes)

    asked, read = set(), Kind.read
    monkeypatch.setattr(Kind, "read", lambda kind, digests: asked.update(digests) or read(kind, digests))
    publish(collection)
    assert (len(asked) < 2300) == bool(arrays)
    inheriting = live_generation(collection)
    shutil.rmtree(inheriting.folder)
    publish(collection)
    fresh = live_generation(collection)
    assert (fresh.name != inheriting.name, fresh.manifest) == (True, inheriting.manifest)
    for name, values in fresh.arrays.items():
        np.testing.assert_array_equal(inheriting.arrays[name], values, name)


def test_only_colours_pass_to_a_generation_without_the_model(collection):
    grow(collection, 2100)
    publish(collection)
    collection.features = Collection.Features.PORTMANTEAU
    files = heritage_of(live_generation(collection), gather(collection)).files
    assert {name.partition("-")[0] for name in files} == COLOUR


def test_labellers_learn_from_a_sample_and_every_label_still_counts(collection, monkeypatch):
    monkeypatch.setattr(members, "MOST_EXAMPLES", 50)
    grow(collection, 300, lambda number: ["rare" if number == 123 else "even" if number % 2 else "odd"])
    publish(collection)
    generation = live_generation(collection)
    assert generation.arrays["linear.held_out"].shape == (3, 53)
    assert (generation.concepts, generation.labelling.examples) == (
        ["even", "odd", "rare"],
        [149, 150, 1],
    )
    labels = [each for (each,) in collection.images.order_by("pk").values_list("labels", flat=True)]
    assert np.take(generation.concepts, generation.arrays["content"].argmax(axis=0)).tolist() == labels


def test_probabilities_of_an_earlier_recipe_serve_until_a_reindex_replaces_them(collection, monkeypatch):
    grow(collection, 2100)
    with monkeypatch.context() as earlier:
        earlier.setattr(ingredients, "RECIPE", 1)
        earlier.setattr(labelling, "write_subjects", lambda draft, encoder: None)
        publish(collection)
    old = live_generation(collection)
    assert len(old.match("a quiet evening").relative[np.arange(5)]) == 5
    publish(collection)
    assert (live_generation(collection).arrays["content"][0] > old.arrays["content"][0]).all()

"""Collections of hundreds of images, whose descriptors are stored without decoding anything."""

import hashlib

import numpy as np
import pytest
from django.conf import settings

from apps.indexing.derive import layers, samples
from apps.indexing.derive.labellers import ZeroShotLayer
from apps.indexing.extract.descriptors import COLOURS, embeddings_by
from apps.indexing.extract.encoders import encoder_for
from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor
from apps.indexing.publishing import publish, refit
from apps.library.models import Collection, Image
from lookalike.encoder import prepare
from lookalike.ranking import calibration
from lookalike.ranking.ann import screen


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


def test_labellers_learn_from_a_sample_and_every_label_still_counts(collection, monkeypatch):
    monkeypatch.setattr(samples, "MOST_EXAMPLES", 50)
    grow(collection, 300, lambda number: ["rare" if number == 123 else "even" if number % 2 else "odd"])
    publish(collection)
    generation = live_generation(collection)
    assert generation.models["linear"].labeller.held_out.shape == (3, 50)
    assert (generation.concepts, generation.labelling.examples) == (
        ["even", "odd", "rare"],
        [25, 24, 1],
    )
    labels = [each for (each,) in collection.images.order_by("pk").values_list("labels", flat=True)]
    assert (
        np.take(generation.concepts, generation.index.content.at(slice(None)).argmax(axis=0)).tolist()
        == labels
    )


def test_probabilities_of_an_earlier_recipe_serve_until_a_refit_replaces_them(collection, monkeypatch):
    def probabilities():
        return live_generation(collection).probabilities([0])

    grow(collection, 100)
    compute = ZeroShotLayer.compute
    with monkeypatch.context() as earlier:
        earlier.setattr(layers, "RECIPE", 0)
        earlier.setattr(
            ZeroShotLayer,
            "compute",
            lambda *both: (own := compute(*both)) | {"baselines": own["baselines"] + 1},
        )
        publish(collection)
    old = probabilities()
    publish(collection)
    assert np.array_equal(probabilities(), old)
    assert len(live_generation(collection).match("a quiet evening").relative[np.arange(5)]) == 5
    refit(collection)
    assert (probabilities() > old).all()

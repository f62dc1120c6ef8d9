"""The site on screened generations, with the size at which they start lowered."""

import pytest
from django.db import connection

from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor
from apps.indexing.publishing import publish, rebuild, refit
from apps.library import changes
from apps.library.folders import below, subfolders
from apps.library.models import Collection
from lookalike.ranking.ann import screen
from lookalike.ranking.presence import LIKELY, presence


@pytest.mark.parametrize("features", Collection.Features)
def test_a_screened_collection_answers_as_a_plain_one(add, scenes, ask, admin, monkeypatch, features):
    plain = add(scenes, "plain", features=features)
    monkeypatch.setattr(screen, "SCREENED_FROM", 0)
    monkeypatch.setattr(screen, "FEWEST_CANDIDATES", 30)
    large = add(scenes, "large", features=features)
    assert (live_generation(plain).index.screen, bool(live_generation(large).index.screen)) == (None, True)

    assert bool(live_generation(large).index.screen.cells) == (features == Collection.Features.AUTO)

    def answers(collection):
        ids = list(collection.images.order_by("path").values_list("pk", flat=True))
        rounds = [{"shown": ids[:5], "marks": {ids[0]: "like"}}]
        bodies = [{"rounds": rounds}, {"rounds": rounds, "method": "classic"}, {"text": "blue on top"}]
        if features == Collection.Features.AUTO:
            boxed = {"mark": "like", "box": [0, 0, 0.5, 0.5]}
            bodies += [{"rounds": [{"marks": {ids[0]: boxed, ids[1]: boxed | {"mark": "unlike"}}}]}]
            bodies += [{"text": "a quiet evening"}, {"text": "a quiet evening -crowds", "rounds": rounds}]
        found = [ask({**body, "limit": 3}, collection.name).json() for body in bodies]
        return [([hit["path"] for hit in each["results"]], each["total"]) for each in found]

    assert answers(large) == answers(plain)
    image = large.images.first().pk
    for page in ("", f"?round={image}l&why=1&main_colour=blue", "browse/", f"images/{image}/"):
        assert admin.get(f"/c/large/{page}").status_code == 200


def test_cells_are_fitted_again_as_earlier_pictures_gain_regions(unlabelled, monkeypatch):
    monkeypatch.setattr(screen, "SCREENED_FROM", 0)
    regions = Descriptor.objects.filter(kind__startswith="regions")
    later = list(regions)[1:]
    regions.filter(pk__in=[row.pk for row in later]).delete()
    rebuild(unlabelled)
    assert len(live_generation(unlabelled).index.screen.cells.cells.means) <= 3
    Descriptor.objects.bulk_create(later)
    changes.log_all(unlabelled.images.readable())
    publish(unlabelled)
    refit(unlabelled)
    assert len(live_generation(unlabelled).index.screen.cells.cells.means) > len(later)


def test_counts_and_covers_stay_true_when_the_likeliest_pictures_go(labelled):
    for _ in range(3):
        generation = live_generation(labelled)
        chances = generation.index.content.descriptors
        covers = generation.index.rows(generation.concept_covers)
        assert chances[:, covers].diagonal().tolist() == chances.max(axis=1).tolist()
        likely = [own[own > LIKELY] for own in chances]
        assert generation.counts == [len(own) * (presence(own, len(generation)) > LIKELY) for own in likely]
        labelled.images.filter(pk__in=generation.concept_covers.tolist()).delete()
        publish(labelled)
        assert len(live_generation(labelled)) == len(generation) - len(set(covers))


def test_folders_are_told_apart_by_every_letter():
    collection = Collection.objects.create(name="tree")
    paths = ["a/1.jpg", "a/b/2.jpg", "a/b/c/3.jpg", "A/4.jpg", "a0/5.jpg", "a b/6.jpg", "7.jpg"]
    ids = [collection.images.create(path=path, size=0, modified=0, digest="d").pk for path in paths]
    assert sorted(collection.images.filter(below("a")).values_list("pk", flat=True)) == ids[:3]
    assert subfolders(collection, "", 2) == [("A", 1, ids[3]), ("a", 3, ids[0])]
    assert subfolders(collection, "a", 9) == [("a/b", 2, ids[1])]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL gathers its own statistics")
def test_images_are_looked_up_by_their_ids_without_reading_the_collection():
    """A migration that rebuilds the table has to write the planner's statistics again."""
    images = Collection.objects.create(name="large").images.readable()
    assert "rowid=?" in images.filter(pk__in=range(500)).values("pk").explain()

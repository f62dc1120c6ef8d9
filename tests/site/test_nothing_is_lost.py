"""Under any order of actions, what a person gave stays with its picture unless they delete it.

Pictures are known by their bytes. Few names are on offer, so that they collide. Jobs often stay queued while
the next action comes. LOOKALIKE_TEST_HISTORIES asks for more seeds.
"""

import copy
import hashlib
import os
import random
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.accounts.credentials import first_admin, issue_token
from apps.indexing.generations import live_generation
from apps.library.ingest.sources import named_collection, point_at
from apps.library.models import Collection, Image, Removal
from apps.upkeep.backups import back_up
from apps.upkeep.restoring import finish_restore, restore
from tests.resetting import start_afresh
from tests.site.test_keepers import DECIDE, shrunk

PATHS = [f"{month}/IMG_{number}.jpg" for month in ("June", "July", "May") for number in range(4)]
STEPS = 40


@dataclass
class Given:
    """What must be there, by each picture's digest. A backup holds one of these."""

    files: set = field(default_factory=set)
    removed: set = field(default_factory=set)
    stars: set = field(default_factory=set)
    typed: dict = field(default_factory=lambda: defaultdict(set))
    rows: dict = field(default_factory=dict)  # of the table: a path as written, and a keyword
    taken: dict = field(default_factory=dict)  # for a merged copy: its keeper, and the words that it gave it

    def words(self, digest):
        own = self.typed[digest] | set(self.rows.get(digest, ())[1:])
        return own.union(*(words for keeper, words in self.taken.values() if keeper == digest))


class History:
    def __init__(self, seed, photos, root, admin, upload, settle):
        self.dice, self.root, self.admin, self.upload, self.settle = (
            random.Random(seed),
            root,
            admin,
            upload,
            settle,
        )
        pictures = [version for data in photos[::8] for version in (data, shrunk(data, 0.7))]
        self.bytes = {hashlib.sha256(data).hexdigest(): data for data in pictures}
        self.given, self.saved, self.words = Given(), None, (f"word{number}" for number in count())
        self.in_place = seed % 2
        if self.in_place:
            root.mkdir()
            point_at(named_collection("scenes"), root)
        self.bring()

    @property
    def collection(self):
        return Collection.objects.get()

    def any_of(self, rows):
        return self.dice.choice(listed) if (listed := list(rows.order_by("digest", "pk"))) else None

    def bring(self):
        """New pictures, and into a collection of uploads, sometimes removed ones again."""
        fresh = sorted(self.bytes.keys() - self.given.files)
        digests = self.dice.sample(fresh, min(len(fresh), 3))
        free = [path for path in PATHS if not (self.root / path).exists()]
        files = dict(zip(self.dice.sample(free, len(digests)), map(self.bytes.get, digests), strict=True))
        self.given.files |= set(digests)
        if self.in_place:
            for path, data in files.items():
                (self.root / path).parent.mkdir(exist_ok=True)
                (self.root / path).write_bytes(data)
        elif files:
            self.upload(files, finish=False)
        self.rescan()

    def bring_again(self):
        if not self.in_place and (image := self.any_of(Image.objects.exclude(digest=""))):
            self.settle()
            self.upload({image.path: self.bytes[image.digest]})
            self.returned(image.digest)

    def rescan(self):
        self.admin.post("/c/scenes/rescan")

    def move(self):
        if self.in_place:
            first, second = (
                self.dice.choice(sorted(self.root.glob("*/*"))),
                self.root / self.dice.choice(PATHS),
            )
            second.parent.mkdir(exist_ok=True)
            aside = first.rename(self.root / "aside")
            if second.exists():
                second.rename(first)
            aside.rename(second)

    def table(self):
        """The sheet again, with a row added or corrected. Its other rows keep the names of their day."""
        self.check()
        image, rows = self.any_of(Image.objects.readable()), self.given.rows
        if image and (image.digest in rows or image.path not in [path for path, _ in rows.values()]):
            rows[image.digest] = rows.get(image.digest, [image.path])[0], next(self.words)
            sheet = "path,keywords\n" + "".join(f"{path},{word}\n" for path, word in rows.values())
            self.admin.post(
                "/api/v1/collections/scenes/metadata",
                {"file": SimpleUploadedFile("sheet.csv", sheet.encode())},
                headers={"Authorization": f"Bearer {issue_token(first_admin(), 'test')}"},
            )
            if self.in_place:
                self.settle()

    def edit(self):
        if image := self.any_of(Image.objects.readable()):
            self.given.typed[image.digest] |= {word := next(self.words), *image.caption.split()}
            self.admin.post(f"{image.get_absolute_url()}edit", {"caption": f"{image.caption} {word}"})

    def star(self):
        if image := self.any_of(Image.objects.readable()):
            self.admin.post("/c/scenes/shortlists/star", {"image": image.pk})
            self.given.stars.add(image.digest)

    def remove(self):
        if image := self.any_of(Image.objects.readable()):
            self.admin.post(f"/c/scenes/remove?image={image.pk}")
            self.given.removed.add(image.digest)

    def merge(self):
        self.check()
        if groups := (generation := live_generation(self.collection)) and generation.copies:
            images = list(
                Image.objects.filter(pk__in=generation.index.ids[self.dice.choice(groups)].tolist())
            )
            keeper, other = self.dice.sample(sorted(images, key=lambda image: image.digest), 2)
            form = {
                "keeper": keeper.pk,
                "image": [keeper.pk, other.pk],
                "digest": [keeper.digest, other.digest],
            }
            self.admin.post(DECIDE, form)
            self.given.removed.add(other.digest)
            self.given.taken[other.digest] = keeper.digest, self.given.words(other.digest)
            if other.digest in self.given.stars:
                self.given.stars.add(keeper.digest)

    def bring_back(self):
        if image := self.any_of(Image.objects.filter(removal__isnull=False)):
            self.admin.post("/trash/", {"do": "restore", "removal": Removal.with_trashed.get(image=image).pk})
            self.returned(image.digest)

    def returned(self, digest):
        self.given.removed.discard(digest)
        self.given.taken.pop(digest, None)

    def back_up(self):
        assert back_up(self.root.with_name("backup.tar")) == []
        self.saved = copy.deepcopy(self.given)

    def restore(self):
        if self.saved:
            start_afresh()
            assert restore(self.root.with_name("backup.tar")) == []
            finish_restore()
            self.admin.force_login(first_admin())
            files, self.given = self.given.files, copy.deepcopy(self.saved)
            if self.in_place:  # a folder is no part of a backup
                self.given.files = files

    def check(self):
        self.rescan()
        self.settle()
        given, images = self.given, list(Image.objects.all())
        assert sorted(image.digest for image in images) == sorted(given.files)
        assert set(Removal.with_trashed.values_list("image__digest", flat=True)) == given.removed
        present = [image for image in images if image.digest not in given.removed]
        for image in images:
            assert image.file.read_bytes() == self.bytes[image.digest]
        for image in present:
            assert {*image.caption.split(), *image.keywords} == given.words(image.digest)
        starred = {image.digest for each in self.collection.shortlists.all() for image in each.images}
        assert starred == given.stars - given.removed
        generation = live_generation(self.collection)
        assert (generation.index.ids.tolist() if generation else []) == sorted(image.pk for image in present)


@pytest.mark.parametrize("seed", range(2, 2 + int(os.environ.get("LOOKALIKE_TEST_HISTORIES", 2))))
def test_nothing_that_a_person_gave_is_lost(seed, photos, tmp_path, admin, upload, settle):
    history = History(seed, photos, tmp_path / "folder", admin, upload, settle)
    actions = ["bring", "bring_again", "rescan", "move", "table", "edit", "star", "remove", "merge"]
    actions += ["bring_back", "back_up", "restore", "settle", "check"]
    for action in history.dice.sample(actions * 3, STEPS):
        print(action)
        getattr(history, action)()
    history.check()

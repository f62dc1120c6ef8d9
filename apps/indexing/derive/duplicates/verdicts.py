"""The machine's verdicts on pairs of a collection's pictures: reached once, on the originals, and stored."""

from functools import lru_cache

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from apps.indexing.extract.threads import picture_threads
from apps.indexing.members import Members
from apps.indexing.models import Likeness
from apps.library.batches import batches
from apps.library.files.originals import open_original
from apps.library.files.renditions import Pictures, pixels_of, rendition_path
from apps.library.models import Collection, Image
from lookalike import imaging
from lookalike.arrays import Integers, Pixels
from lookalike.duplicates import Match, compare, distinct_pairs, verify
from lookalike.errors import UserError
from lookalike.progress import OnProgress

AT_ONCE = 4  # pairs of originals, which are large
Pair = tuple[int, int]


class Likenesses:
    """Pairs are of rows, and a file's content goes by the first row that has it."""

    def __init__(self, collection: Collection, members: Members, progress: OnProgress) -> None:
        self._collection, self._members, self._progress = collection, members, progress
        halves = np.array(members.digests, "S32")
        self._halves, self._rows, places = np.unique(halves, return_index=True, return_inverse=True)
        self.firsts = self._rows[places].astype(np.int32)  # (n,): the first row with each row's bytes
        self.postponed: list[str] = []  # the keys of pairs with an original out of reach
        self._original = lru_cache(AT_ONCE)(_original)
        stored = list(Likeness.objects.values_list("pair", "difference", "lead"))
        self.known: dict[Pair, Match | None] = {
            (first, second): None if difference is None else Match(difference, lead)
            for (first, second), (_, difference, lead) in zip(
                self.rows_of([each[0] for each in stored]).tolist(), stored, strict=True
            )
            if min(first, second) >= 0
        }

    def rows_of(self, keys: list[str]) -> Integers:
        """The rows (p, 2) that each of `keys` names, or -1 for content that is not here."""
        halves: NDArray = np.array(keys, "S64").view("S32").reshape(-1, 2)
        places = np.searchsorted(self._halves, halves).clip(max=len(self._halves) - 1)
        return np.where(self._halves[places] == halves, self._rows[places], -1)

    def examine(self, candidates: Integers) -> None:
        """Judge those of `candidates` (p, 2) that are alike as thumbnails."""
        pairs, digests = distinct_pairs(self.firsts[candidates]), self._members.digests
        for row in np.flatnonzero(np.bincount(pairs.ravel())).tolist():
            if not rendition_path("thumbnail", digests[row]).exists():
                pixels_of(self._image(row), "thumbnail")  # which draws it again
        alike = verify(
            pairs, Pictures(digests, _thumbnail), threads=settings.THREADS, progress=self._progress
        )
        ordered = (self._ordered(*pair) for pair in pairs[alike].tolist())
        self._judge([pair for pair in ordered if pair not in self.known])

    def match(self, first: int, second: int) -> Match | None:
        """None unless the two are copies. They are judged now, if they never were."""
        if (pair := self._ordered(first, second)) not in self.known:
            self._judge([pair])
        match = self.known[pair]
        return match._replace(lead=-match.lead) if match and pair[0] != first else match

    def _judge(self, pairs: list[Pair]) -> None:
        def compared(images: list[Image]) -> Match | None:
            return compare(*map(self._original, images))

        with picture_threads() as pool:
            for number, batch in enumerate(batches(pairs, AT_ONCE)):
                self._progress(number * AT_ONCE, len(pairs))
                verdicts = [pool.submit(compared, list(map(self._image, pair))) for pair in batch]
                rows = []
                for pair, verdict in zip(batch, verdicts, strict=True):
                    key = key_of(*(self._members.digests[row] for row in pair))
                    try:
                        self.known[pair] = match = verdict.result()
                        rows.append(Likeness(key, **match._asdict()) if match else Likeness(key))
                    except (OSError, imaging.UnreadableImageError):
                        self.known[pair] = None
                        self.postponed.append(key)
                Likeness.objects.bulk_create(rows, ignore_conflicts=True)

    def _ordered(self, first: int, second: int) -> Pair:
        return (
            (first, second)
            if self._members.digests[first] < self._members.digests[second]
            else (second, first)
        )

    def _image(self, row: int) -> Image:
        """As it was when the members were gathered."""
        image = self._collection.images.get(pk=self._members.ids[row])
        image.digest = self._members.digests[row]
        return image


def key_of(first: str, second: str) -> str:
    """The first halves of two digests."""
    return first[:32] + second[:32]


def _original(image: Image) -> imaging.Picture:
    with open_original(image) as file:
        return imaging.decode(file, imaging.full_size)


def _thumbnail(digest: str) -> Pixels:
    file = rendition_path("thumbnail", digest)
    if (pixels := imaging.read_rendition(file.read_bytes())) is None:
        raise UserError(f"The thumbnail {file} is damaged. Run “lookalike verify --repair”.")
    return pixels

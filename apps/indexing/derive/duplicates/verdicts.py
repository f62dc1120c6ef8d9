"""The machine's verdicts on pairs of a collection's pictures: reached once, on the originals, and stored."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from apps.indexing.extract.threads import picture_threads
from apps.indexing.extract.writing import lines_in
from apps.indexing.models import Likeness
from apps.indexing.store.reader import Snapshot
from apps.indexing.writing_index import has_text
from apps.library.batches import batches
from apps.library.files.originals import open_original
from apps.library.files.renditions import Pictures, pixels_of, rendition_path
from apps.library.models import Collection, Image
from lookalike import imaging
from lookalike.arrays import Integers, Pixels
from lookalike.duplicates import Match, compare, distinct_pairs, verify
from lookalike.duplicates.candidates import rows_in
from lookalike.errors import UserError
from lookalike.progress import OnProgress
from lookalike.rows import EVERY
from lookalike.writing.comparison import say_different_things

AT_ONCE = 4  # pairs of originals, which are large
Pair = tuple[int, int]


class Likenesses:
    """Pairs are of rows, and a file's content goes by the first row that has it."""

    def __init__(self, collection: Collection, snapshot: Snapshot, progress: OnProgress) -> None:
        self._collection, self.ids, self._progress = collection, snapshot.order.ids, progress
        self._digests = snapshot.column("digests")[EVERY]
        halves = np.ascontiguousarray(self._digests[:, :16]).view("S16").ravel()
        self._halves, self._rows, places = np.unique(halves, return_index=True, return_inverse=True)
        self.firsts = self._rows[places].astype(np.int32)  # (n,): the first row with each row's bytes
        self.postponed: list[str] = []  # the keys of pairs with an original out of reach
        self._original, self._has_text = lru_cache(AT_ONCE)(_original), has_text(snapshot)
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
        halves: NDArray = np.frombuffer(bytes.fromhex("".join(keys)), "S16").reshape(-1, 2)
        places = np.searchsorted(self._halves, halves).clip(max=len(self._halves) - 1)
        return np.where(self._halves[places] == halves, self._rows[places], -1).astype(np.int32)

    def examine(self, candidates: Iterable[Integers]) -> None:
        """Judge those of the `candidates`, in parts (p, 2), that are alike as thumbnails."""
        pairs = distinct_pairs(np.vstack([self.firsts[part] for part in candidates]))
        for row in map(int, rows_in(pairs)):
            if not rendition_path("thumbnail", self._digest(row)).exists():
                pixels_of(self._image(row), "thumbnail")  # which draws it again
        thumbnails = Pictures(range(len(self.ids)), lambda row: _thumbnail(self._digest(row)))
        alike = verify(pairs, thumbnails, threads=settings.THREADS, progress=self._progress)
        ordered = (self._ordered(*pair) for pair in pairs[alike].tolist())
        self._judge([pair for pair in ordered if pair not in self.known])

    def match(self, first: int, second: int) -> Match | None:
        """None unless the two are copies. They are judged now, if they never were."""
        if (pair := self._ordered(first, second)) not in self.known:
            self._judge([pair])
        match = self.known[pair]
        return match._replace(lead=-match.lead) if match and pair[0] != first else match

    def read_differently(self, first: int, second: int) -> bool:
        """Not stored with the verdicts, because the text may come later."""
        if not (self._has_text[first] and self._has_text[second]):
            return False
        return say_different_things(lines_in(self._digest(first)), lines_in(self._digest(second)))

    def _judge(self, pairs: list[Pair]) -> None:
        def compared(images: list[Image]) -> Match | None:
            return compare(*map(self._original, images))

        with picture_threads() as pool:
            for number, batch in enumerate(batches(pairs, AT_ONCE)):
                self._progress(number * AT_ONCE, len(pairs))
                verdicts = [pool.submit(compared, list(map(self._image, pair))) for pair in batch]
                rows = []
                for pair, verdict in zip(batch, verdicts, strict=True):
                    key = key_of(*map(self._digest, pair))
                    try:
                        self.known[pair] = match = verdict.result()
                        rows.append(Likeness(key, **match._asdict()) if match else Likeness(key))
                    except (OSError, imaging.UnreadableImageError):
                        self.known[pair] = None
                        self.postponed.append(key)
                Likeness.objects.bulk_create(rows, ignore_conflicts=True)

    def _ordered(self, first: int, second: int) -> Pair:
        return (first, second) if self._digest(first) < self._digest(second) else (second, first)

    def _digest(self, row: int) -> str:
        return self._digests[row].tobytes().hex()

    def _image(self, row: int) -> Image:
        """As it is in the snapshot."""
        image = self._collection.images.get(pk=self.ids[row])
        image.digest = self._digest(row)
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

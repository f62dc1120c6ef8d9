"""Reading the text in a picture with RapidOCR's models, which come in its wheel.

Most photos hold no text, so a glance comes first: the detector on a third of the pixels, and the recogniser
on what that suggests, until it makes out two characters. Only then is the picture searched in full.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise, product
from math import ceil, isqrt
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.encoder.runtime import open_session
from lookalike.imaging.picture import Size, reduced
from lookalike.rows import EVERY, blocks
from lookalike.writing.lines import ACROSS, ALONG, Line

MOST_PIXELS = 5_000_000
SMALL, MOST_ENLARGED = 500_000, 2.5
GLANCE = 0.55  # of the sides at which a picture is searched in full
HINT = 0.03  # the chance of text at a pixel that earns a look
HINTS_PER_PIXEL = 1e-5  # of the glance: the most that are tried
WORD_ELONGATION = 1.3  # the least length of a word over its height
FAINTEST = 4  # grey levels, of a step that is not blank
STRIDE = 32  # the detector takes only multiples of this
MOST_AT_ONCE, OVERLAP = 1_200_000, 64  # pixels, for each of which the detector needs about 300 bytes
LINE_HEIGHT, USUAL_WIDTH, WIDEST, LINES_AT_ONCE = 48, 320, 4800, 6  # as the recogniser is given them
JUDGED_WIDTH, SURELY_TURNED = 192, 0.9
LEAST_CONFIDENCE = 50  # per cent

_loading = Lock()


def reading_size(size: Size) -> Size:
    """The (width, height) to decode at. The limit is on the area, so that a long screenshot stays legible."""
    return reduced(size, (MOST_PIXELS / (size[0] * size[1])) ** 0.5)


def read_lines(pixels: Pixels) -> list[Line]:
    """The lines in an RGB picture (h, w, 3), in reading order. It runs on the caller's thread alone."""
    with _loading:
        reader = _shared_reader()
    return reader.read(pixels)


class Effort(NamedTuple):
    short_side: int  # to enlarge to, or the detector misses small letters
    elongation: float  # the least length over height of a hint that is tried


# For pictures of up to SMALL pixels, at RapidOCR's own size, and for others. Beside the detector's time on
# those, a few more hints cost little, and slanted words on signs are hardly longer than they are high.
EFFORTS = Effort(736, 1.6), Effort(1024, 1.0)


class Strip(NamedTuple):
    """A line, cut out and turned to be read from left to right."""

    pixels: Pixels
    corners: Floats  # (4, 2), from 0 to 1 in the picture

    @property
    def width(self) -> float:
        """At LINE_HEIGHT."""
        return LINE_HEIGHT * (self.pixels.shape[1] / len(self.pixels))


class Reader:
    """Threads may share it. Inside, pictures are BGR, and an outline is a line's corners (4, 2) in pixels."""

    def __init__(self) -> None:
        # Imported here because it is slow, and only workers read.
        from rapidocr.ch_ppocr_det.main import TextDetector
        from rapidocr.ch_ppocr_det.utils import DBPostProcess
        from rapidocr.utils.process_img import get_rotate_crop_image

        models = Path(str(files("rapidocr"))) / "models"
        self._detector = open_session(models / "PP-OCRv6_det_small.onnx", threads=1)
        self._recogniser = open_session(models / "PP-OCRv6_rec_small.onnx", threads=1)
        self._turner = open_session(models / "ch_ppocr_mobile_v2.0_cls_mobile.onnx", threads=1)
        alphabet = self._recogniser.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._alphabet = ["", *alphabet, " "]
        self._hints = DBPostProcess(thresh=HINT, box_thresh=0, unclip_ratio=1.6, use_dilation=True)
        self._outlines = DBPostProcess(box_thresh=0.5, unclip_ratio=1.6, use_dilation=True)
        self._in_order, self._cut = TextDetector.sorted_boxes, get_rotate_crop_image

    def read(self, pixels: Pixels) -> list[Line]:
        picture = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), np.uint8)
        height, width = picture.shape[:2]
        effort = EFFORTS[height * width > SMALL]
        scale = np.clip(effort.short_side / min(height, width), 1, MOST_ENLARGED)
        size = _strided([int(width * scale), int(height * scale)])
        if not self._holds_text(picture, _strided([side * GLANCE for side in size]), effort):
            return []
        outlines, _ = self._outlines(self._chances(_resized(picture, size)), (height, width))
        strips = [self._strip(picture, outline) for outline in self._in_order(outlines)]
        lines = map(self._line, strips, _paddings(strips))
        return [line for line in lines if line.text.strip() and _confidence(line) >= LEAST_CONFIDENCE]

    def _holds_text(self, picture: Pixels, size: Size, effort: Effort) -> bool:
        outlines, scores = self._hints(
            self._chances(_resized(picture, size, cv2.INTER_AREA)), picture.shape[:2]
        )
        likeliest = (outlines[at] for at in np.argsort(scores)[::-1])
        long = [each for each in likeliest if max(_sides(each)) > effort.elongation * min(_sides(each))]
        tried = long[: ceil(HINTS_PER_PIXEL * size[0] * size[1])]
        lines = (self._line(self._strip(picture, outline)) for outline in tried)
        return any(len(line.text) > 1 + (_confidence(line) < LEAST_CONFIDENCE) for line in lines)

    def _chances(self, picture: Pixels) -> Floats:
        """That each pixel is text: (1, 1, h, w)."""
        height, width = picture.shape[:2]
        chances = np.empty((height, width), np.float32)
        longest = MOST_AT_ONCE // min(height, width, isqrt(MOST_AT_ONCE))
        for tile in product(_tiles(height, longest), _tiles(width, longest)):
            seen, kept, within = zip(*tile, strict=True)
            chances[kept] = self._tile_chances(picture[seen])[within]
        return chances[None, None]

    def _tile_chances(self, tile: Pixels) -> Floats:
        """On a mostly blank page the detector sees text everywhere or nowhere, so the blank is cut away."""
        chances = np.zeros(tile.shape[:2], np.float32)
        edges = cv2.morphologyEx(cv2.cvtColor(tile, cv2.COLOR_BGR2GRAY), cv2.MORPH_GRADIENT, np.ones((2, 2)))
        left, top, width, height = cv2.boundingRect((edges > FAINTEST).view(np.uint8))
        if width:
            part = _with_margin(top, height), _with_margin(left, width)
            part = part if chances[part].size < chances.size / 2 else (EVERY, EVERY)
            chances[part] = self._detector.run(None, {"x": _as_input(tile[part])})[0][0, 0]
        return chances

    def _strip(self, picture: Pixels, outline: Floats) -> Strip:
        pixels, (width, height) = self._cut(picture, outline), _sides(outline)
        turns = int(int(height) >= 1.5 * int(width))  # such a line is cut out to be read downwards
        if self._is_upside_down(pixels):
            pixels, turns = np.rot90(pixels, 2), turns + 2
        return Strip(pixels, np.roll(outline, -turns, axis=0) / picture.shape[1::-1])

    def _is_upside_down(self, pixels: Pixels) -> bool:
        """Judged by its middle, since a long line cannot be read when it is squeezed."""
        kept = ceil(len(pixels) * JUDGED_WIDTH / LINE_HEIGHT)
        middle = pixels[:, max(pixels.shape[1] - kept, 0) // 2 :][:, :kept]
        return self._turner.run(None, {"x": _line_input(middle, JUDGED_WIDTH)})[0][0, 1] > SURELY_TURNED

    def _line(self, strip: Strip, padded: int = 0) -> Line:
        """The recogniser gives a character or a blank for each step along a strip, and repeats are one."""
        padded = padded or min(ceil(strip.width), WIDEST)
        chances = self._recogniser.run(None, {"x": _line_input(strip.pixels, padded)})[0][0]
        best = chances.argmax(axis=1)
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        middles = (steps + 0.5) / len(best) * max(padded / strip.width, 1)
        edges = np.r_[0, (middles[1:] + middles[:-1]) / 2, 1].clip(max=1)
        return Line(
            "".join(self._alphabet[each] for each in best[steps]),
            tuple(np.rint(strip.corners * ACROSS).astype(int).ravel().tolist()),
            np.rint(edges * ALONG).astype(np.uint8).tobytes(),
            np.rint(chances[steps, best[steps]] * 100).astype(np.uint8).tobytes(),
        )


_shared_reader = cache(Reader)


def _resized(picture: Pixels, size: Size, interpolation: int = cv2.INTER_LINEAR) -> Pixels:
    return np.asarray(cv2.resize(picture, size, interpolation=interpolation), np.uint8)


def _as_input(picture: Pixels) -> Floats:
    return np.asarray(cv2.dnn.blobFromImage(picture, 1 / 127.5, mean=(127.5,) * 3), np.float32)


def _line_input(pixels: Pixels, padded: int) -> Floats:
    width = min(ceil(LINE_HEIGHT * (pixels.shape[1] / len(pixels))), padded)
    return np.pad(_as_input(_resized(pixels, (width, LINE_HEIGHT))), [(0, 0)] * 3 + [(0, padded - width)])


def _paddings(strips: Sequence[Strip]) -> list[int]:
    """The widths that RapidOCR pads lines to, which sways doubtful letters. Too short for a word: none."""
    widths = np.array([strip.width for strip in strips])
    padded, order = np.zeros(len(strips), int), np.argsort(widths)
    for block in blocks(len(order), LINES_AT_ONCE):
        padded[order[block]] = np.clip(widths[order[block]].max(), USUAL_WIDTH, WIDEST)
    return (padded * (widths > WORD_ELONGATION * LINE_HEIGHT)).tolist()


def _strided(size: Sequence[float]) -> Size:
    width, height = (max(1, round(side / STRIDE)) * STRIDE for side in size)
    return width, height


def _tiles(length: int, longest: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one side: what the detector sees, what is kept of that, and where that lies within it."""
    cuts = np.linspace(0, length // STRIDE, ceil(length / longest) + 1).round().astype(int) * STRIDE
    for start, stop in pairwise(cuts.tolist()):
        first = max(start - OVERLAP, 0)
        yield slice(first, stop + OVERLAP), slice(start, stop), slice(start - first, stop - first)


def _with_margin(start: int, length: int) -> slice:
    return slice(max(start // STRIDE - 1, 0) * STRIDE, ((start + length) // STRIDE + 2) * STRIDE)


def _sides(outline: Floats) -> tuple[float, float]:
    width, height = np.linalg.norm(outline[[1, 3]] - outline[0], axis=1).tolist()
    return width, height


def _confidence(line: Line) -> float:
    return sum(line.confidences) / max(len(line.confidences), 1)

"""Reading the text in a picture with RapidOCR's models, which come in its wheel."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.encoder.runtime import open_session
from lookalike.imaging.picture import Size, reduced
from lookalike.writing.lines import ACROSS, ALONG, Line

MOST_PIXELS = 5_000_000
STRIDE = 32  # the detector takes only multiples of this
LINE_HEIGHT, WIDEST_LINE = 48, 4800
LEAST_CONFIDENCE = 0.5

_loading = Lock()


def reading_size(size: Size) -> Size:
    """The (width, height) to decode at. The limit is on the area, so that a long screenshot stays legible."""
    return reduced(size, (MOST_PIXELS / (size[0] * size[1])) ** 0.5)


def read_lines(pixels: Pixels) -> list[Line]:
    """The lines in an RGB picture (h, w, 3), in reading order. It runs on the caller's thread alone."""
    with _loading:
        reader = _reader()
    return reader.read(pixels)


class Reader:
    def __init__(self) -> None:
        # Imported here because it is slow, and only workers read.
        from rapidocr.ch_ppocr_det.main import TextDetector
        from rapidocr.ch_ppocr_det.utils import DBPostProcess
        from rapidocr.utils.process_img import get_rotate_crop_image

        models = Path(str(files("rapidocr"))) / "models"
        self.detector = open_session(models / "PP-OCRv6_det_small.onnx", threads=1)
        self.recogniser = open_session(models / "PP-OCRv6_rec_small.onnx", threads=1)
        alphabet = self.recogniser.get_modelmeta().custom_metadata_map["character"].splitlines()
        self.alphabet = ["", *alphabet, " "]
        self.outline = DBPostProcess(box_thresh=0.5, unclip_ratio=1.6, use_dilation=True)
        self.in_order, self.cut = TextDetector.sorted_boxes, get_rotate_crop_image

    def read(self, pixels: Pixels) -> list[Line]:
        height, width = pixels.shape[:2]
        picture = np.ascontiguousarray(pixels[..., ::-1])
        size = [max(1, round(side / STRIDE)) * STRIDE for side in (width, height)]
        chances = self.detector.run(None, {"x": _as_input(cv2.resize(picture, size))})[0]
        lines = (
            self.line(picture, each) for each in self.in_order(self.outline(chances, (height, width))[0])
        )
        return [line for line in lines if line]

    def line(self, picture: Pixels, corners: Floats) -> Line | None:
        strip = self.cut(picture, corners)
        width = int(np.clip(np.ceil(LINE_HEIGHT * strip.shape[1] / strip.shape[0]), 16, WIDEST_LINE))
        chances = self.recogniser.run(None, {"x": _as_input(cv2.resize(strip, (width, LINE_HEIGHT)))})[0][0]
        best = chances.argmax(axis=1)
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self.alphabet[each] for each in best[steps])
        if not text.strip() or (confidence := chances[steps, best[steps]].mean()) < LEAST_CONFIDENCE:
            return None
        edges = np.r_[0, (steps[1:] + steps[:-1] + 1) / 2 / len(best), 1] * ALONG
        places = (corners / picture.shape[1::-1] * ACROSS).round().astype(int).ravel()
        return Line(text, tuple(places.tolist()), edges.astype(np.uint8).tobytes(), int(100 * confidence))


_reader = cache(Reader)


def _as_input(picture: Pixels) -> Floats:
    return cv2.dnn.blobFromImage(picture, 1 / 127.5, mean=(127.5,) * 3)

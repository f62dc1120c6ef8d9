"""Pillow's interface for the formats that it does not decode itself."""

from typing import Any

from PIL import Image, ImageFile


class DeferredImage(ImageFile.ImageFile):
    """Opening gives the size. Loading takes the pixels, and their mode, from `decoded`."""

    _is_loaded = False

    def decoded(self) -> Image.Image:
        raise NotImplementedError

    def load(self) -> Any:
        if not self._is_loaded:
            image = self.decoded()
            image.load()
            self.im, self._mode, self._size, self._is_loaded = image.im, image.mode, image.size, True
        return Image.Image.load(self)

    def _whole_file(self) -> bytes:
        assert self.fp is not None
        self.fp.seek(0)
        return self.fp.read()


class UnsupportedError(Exception):
    """A sound file that holds no picture to show. The message is fit for its owner."""

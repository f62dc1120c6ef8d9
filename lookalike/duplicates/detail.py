"""Which of two copies holds more of the picture. Pixels and bytes do not say: enlarging adds both.

So this asks which was made from the other, by repeating the step and seeing how near it comes.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.fft import dctn

from lookalike.arrays import Floats, Integers, Pixels
from lookalike.duplicates.alignment import View, blurred

_NO_CHANGE = 0.006  # of a side, for a crop or a scale
_WORTH_A_CROP = 1.5  # times the resolution
_TILES, _TILE_SIDE = 4, 160
_FILTERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)
_BLOCKY = 0.8  # of the error of smooth enlarging, which suits any real picture better than repeating pixels
_ROUNDING = 0.01  # in squared grey levels
# Low, since giving up an original for a small copy is the worse mistake.
_LEAST_ADDED = 0.36
_BLOCK, _MOST_BLOCKS = 8, 20_000
_IS_FINE = np.indices((_BLOCK, _BLOCK)).sum(axis=0).ravel() >= 6
_EDGE, _FLAT_BY_CHANCE = 48, 0.25
_INHERITED_MOVE, _LEAST_MOVE = 0.17, 0.2  # of a step
_STRAYS = 0.05  # of the coefficients, which clipping at black and white moves further
_LEAST_FIT, _FEW_COEFFICIENTS = 0.45, 30
_STEPS = np.arange(3, 128)
_LEVELS = np.arange(1024)
# For each step and size of coefficient: 1 on a multiple of the step and -1 between two, but 0 around zero.
_COUNTED = np.less.outer(_STEPS, 2 * _LEVELS).astype(np.float32)
_COMBS = (np.cos(2 * np.pi * _LEVELS / _STEPS[:, None]) * _COUNTED).astype(np.float32)


def lead(first: View, second: View) -> int:
    """1 if the first of two grey views of one area is from the better picture, -1 if the second, or 0."""
    scale = float(np.sqrt(np.prod(first.size / second.size)))
    if scale < 1:
        return -_lead_of_finer(second, first, 1 / scale)
    return _lead_of_finer(first, second, scale)


def _lead_of_finer(fine: View, coarse: View, scale: float) -> int:
    is_resized = scale > 1 + _NO_CHANGE
    is_real = is_resized and not _is_enlarged(fine, coarse)
    if is_real and scale > _WORTH_A_CROP:
        return 1
    if abs(wider := np.prod(coarse.shares) - np.prod(fine.shares)) > _NO_CHANGE:
        return int(np.sign(wider))
    if is_resized:
        return 1 if is_real else -1
    return _lead_in_compression(fine.pixels, coarse.pixels)


def _is_enlarged(fine: View, coarse: View) -> bool:
    """Whether enlarging `coarse` gives `fine` better than reducing `fine` gives `coarse`.

    Compression blunts that contest, so what `fine` adds is also weighed against the finest that both have.
    """
    large, blocky, *enlarged = _imitations(fine, coarse, (Image.Resampling.NEAREST, *_FILTERS))
    small, *reduced = _imitations(coarse, fine, _FILTERS)
    if min(small.shape[1:]) >= _BLOCK and _has_inherited_steps(small, reduced[-1]):
        return True
    smooth = np.array([blurred(tile, 1) for tile in small])
    up, down, finest = _error(large, *enlarged), _error(small, *reduced), _error(small, smooth)
    return bool(_error(large, blocky) < _BLOCKY * up or up / down * (up / finest) ** 0.5 < _LEAST_ADDED)


def _has_inherited_steps(jpeg: Floats, reduced: Floats) -> bool:
    """Whether the `reduced` tiles (t, h, w) already lie on the steps that those of `jpeg` show."""
    blocks = np.array([_blocks(np.vstack(list(tiles))) for tiles in (jpeg, reduced)])
    moves = _moves(*_coefficients(blocks))
    is_drawing = _cleanness(blocks.round()).max() > _FLAT_BY_CHANCE  # its repeated shapes pass for steps
    return bool(len(moves) and moves.mean() < _INHERITED_MOVE and not is_drawing)


def _error(real: Floats, *imitations: Floats) -> float:
    return min(float(np.mean((each - real) ** 2)) for each in imitations) + _ROUNDING


def _imitations(view: View, source: View, filters: tuple[Image.Resampling, ...]) -> list[Floats]:
    """Tiles (t, h, w) from all over `view`, and then the same tiles as each filter makes them of `source`."""
    most = _TILE_SIDE * max(1, (view.size / source.size).min())
    size = np.maximum(_on_grid(np.minimum(view.size / _TILES, most)), 1)
    image, tiles = Image.fromarray(source.pixels), []
    for place in product((np.arange(_TILES) + 0.5) / _TILES, repeat=2):
        left, top = start = _on_grid(view.origin + place * view.size - size / 2)
        corners = source.origin + ([start, start + size] - view.origin) * source.size / view.size
        box = tuple(corners.clip(0, image.size).ravel())
        made = [np.asarray(image.resize(size.tolist(), each, box)) for each in filters]
        tiles.append([view.pixels[top : top + size[1], left : left + size[0]], *made])
    return list(np.array(tiles, np.float32).swapaxes(0, 1))


def _on_grid(lengths: Floats) -> Integers:
    return lengths.astype(int) // _BLOCK * _BLOCK


def _lead_in_compression(first: Pixels, second: Pixels) -> int:
    """The first of three signs that is clear decides: clean edges, JPEG's rounding, and fine detail."""
    if first.shape != second.shape:  # trimmed by a pixel or two
        return int(np.sign(first.size - second.size))
    blocks = np.array([_blocks(first), _blocks(second)], np.float32)
    ours, theirs = _coefficients(blocks)
    seniorities = _seniority(ours, theirs), _seniority(theirs, ours)
    signs = [(_cleanness(blocks), 1.02), (np.array(seniorities), 1.5)]
    if seniorities == (1, 1):  # rounding a JPEG again can pass for fine detail
        signs.append((np.square([ours[:, _IS_FINE], theirs[:, _IS_FINE]]).sum(axis=(1, 2)), 1.02))
    for claims, margin in signs:
        if max(claims) > margin * min(claims):
            return 1 if claims[0] > claims[1] else -1
    return 0


def _blocks(grey: NDArray) -> NDArray:
    """(b, 8, 8), from all over the picture and on JPEG's grid."""
    rows, columns = (side // _BLOCK for side in grey.shape)
    stride = 1 + int((rows * columns / _MOST_BLOCKS) ** 0.5)
    blocks = grey[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK).swapaxes(1, 2)
    return blocks[::stride, ::stride].reshape(-1, _BLOCK, _BLOCK)


def _coefficients(blocks: Floats) -> Floats:
    """(2, b, 64), of two pictures' blocks (2, b, 8, 8)."""
    return dctn(blocks, axes=(2, 3), norm="ortho").reshape(2, -1, _BLOCK**2)


def _cleanness(blocks: Floats) -> Floats:
    """For two pictures' blocks (2, b, 8, 8), how flat each is beside its edges, where compression ripples.

    Only drawings and text are flat there at all, so photos draw level.
    """
    edged = blocks[:, np.ptp(blocks, axis=(2, 3)).min(axis=0) > _EDGE]
    is_flat = edged[..., 1:, 1:] == edged[..., :-1, :-1]
    return np.maximum(is_flat.sum(axis=(1, 2, 3)) / max(is_flat[0].size, 1), _FLAT_BY_CHANCE)


def _steps(coefficients: Floats) -> Floats:
    """The step (64,) to which JPEG rounded each frequency, or 0. Later saving does not hide it."""
    sizes = np.abs(coefficients).round().clip(max=_LEVELS[-1]).astype(int)
    counts = np.array([np.bincount(each, minlength=len(_LEVELS)) for each in sizes.T], np.float32)
    fits = counts @ _COMBS.T / (counts @ _COUNTED.T + _FEW_COEFFICIENTS)
    steps = np.where(fits.max(axis=1) > _LEAST_FIT, _STEPS[fits.argmax(axis=1)], 0)
    steps[0] = 0  # the mean is rounded around mid-grey
    return steps * (np.count_nonzero(steps) >= 3)


def _moves(ours: Floats, theirs: Floats) -> Floats:
    """How far `theirs` lie from those of `ours` that were rounded to a step, in steps.

    Rounding moves coefficients evenly, by up to half a step, so by a quarter on average.
    """
    steps = _steps(ours)
    return (np.abs(ours - theirs) / np.maximum(steps, 1))[(steps > 0) & (2 * np.abs(ours) > steps)]


def _seniority(ours: Floats, theirs: Floats) -> int:
    """0 if `ours` are `theirs` rounded. Otherwise 1, and 1 more for each frequency whose step shows."""
    moves = _moves(ours, theirs)
    is_rounded = len(moves) and moves.mean() > _LEAST_MOVE and np.mean(moves > 0.6) < _STRAYS
    return 0 if is_rounded else 1 + int(np.count_nonzero(_steps(ours)))

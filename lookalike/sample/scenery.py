"""The landscapes that the subjects stand in. A scene is one unit high, with (0, 0) at the bottom left."""

import math
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import Literal

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from lookalike.sample.pen import Pen, Point, curve, mix
from lookalike.sample.subjects import Subject

# Pillow does not antialias shapes, so scenes are drawn larger and then reduced.
OVERSAMPLING = 3


@dataclass(frozen=True)
class Setting:
    """`sky` runs from the top down to the horizon, and `land` from the far hills to the foreground."""

    phrases: tuple[str, ...]
    sky: tuple[str, str, str]
    land: tuple[str, str, str]
    water: str
    sun: str
    weather: Literal["clouds", "birds", "stars", "snow"]
    sun_height: tuple[float, float] = (0.28, 0.42)
    peaks: bool = False
    cacti: bool = False


SETTINGS = (
    Setting(
        ("on a sunny summer day", "among green hills", "under a blue summer sky"),
        ("#3f9be8", "#8fd0f5", "#e2f5f7"), ("#8ccbb0", "#96cf62", "#2f8449"), "#3d9fd8", "#fff7cf", "clouds",
    ),
    Setting(
        ("at sunset", "under an orange evening sky", "as the sun goes down"),
        ("#b8386b", "#f76e44", "#ffcd6b"), ("#e0645a", "#8c2f52", "#3d1a3f"), "#e9794f", "#fff0b8", "birds",
        sun_height=(0.11, 0.17),
    ),
    Setting(
        ("at night", "under the stars", "by moonlight"),
        ("#080c24", "#14215a", "#31509b"), ("#243c7c", "#17255a", "#090e26"), "#25458f", "#f4f1da", "stars",
        peaks=True,
    ),
    Setting(
        ("in the snow", "on a snowy winter day", "below snowy mountains"),
        ("#9db4d0", "#c9d8e8", "#f1f3f6"), ("#9fb3d1", "#e2ebf5", "#ffffff"), "#8db7d9", "#ffffff", "snow",
        peaks=True,
    ),
    Setting(
        ("in the desert", "among sand dunes", "in the desert heat"),
        ("#f3b552", "#fbd988", "#fff2cc"), ("#efb673", "#e39a4d", "#a9552b"), "#45b3b0", "#fffbea", "birds",
        cacti=True,
    ),
    Setting(
        ("in autumn", "among golden autumn hills", "on a crisp autumn afternoon"),
        ("#2f8f9d", "#8cc9bf", "#fbeccb"), ("#e8bd72", "#d2762f", "#7d3220"), "#3d8f99", "#fff3d1", "clouds",
    ),
    Setting(
        ("at dawn", "under a pink morning sky", "among lavender hills"),
        ("#9c8be0", "#f5aacb", "#ffe3d4"), ("#d3a3dc", "#9272c9", "#4b3a8c"), "#c79be0", "#fffaf0", "clouds",
        sun_height=(0.12, 0.2),
    ),
    Setting(
        ("in a misty forest", "on a grey, foggy morning", "in the mountain mist"),
        ("#93a5a6", "#c5d0cb", "#eef0e6"), ("#a9bfb6", "#5b8c78", "#1c4540"), "#7fa8a6", "#f8f8ee", "birds",
        peaks=True,
    ),
)  # fmt: skip


def draw_scene(
    subject: Subject, colour: str, setting: Setting, size: tuple[int, int], random: Random
) -> Image.Image:
    """One picture of `subject`, painted in the hex `colour`, with a composition chosen by `random`."""
    width = size[0] / size[1]
    horizon = random.uniform(0.33, 0.46)
    side = random.choice((-1, 1))
    sun = (width * (0.5 - side * random.uniform(0.24, 0.36)), horizon + random.uniform(*setting.sun_height))
    image = _sky(setting, size, horizon, sun)
    pen = Pen(ImageDraw.Draw(image), (0, image.height), image.height)
    _sun(pen.at(*sun, random.uniform(0.05, 0.085), side), setting)
    _weather(pen, setting, width, horizon, sun, random)
    _distance(pen, setting, width, horizon, random)

    _, middle, near = setting.land
    scale = min(0.68, 0.86 * width / subject.breadth) * random.uniform(0.8, 1)
    x = width / 2 + side * random.uniform(0.1, 0.7) * (width - subject.breadth * scale) / 2
    y = random.uniform(0.13, 0.18)
    ground = setting.water if subject.place == "water" else mix(middle, near, 0.3)
    # Any subject may have a lake behind it, so that water alone does not give the label away.
    if subject.place == "water" or random.random() < 0.35:
        _lake(pen, setting, width, horizon - 0.05, random)
    if subject.place != "water":
        _hill(pen, ground, width, 0.235, 0.022, random)
    if subject.place == "air":
        y = random.uniform(0.25, 0.94 - scale)
    else:
        pen.disc(mix(ground, "#1d1a45", 0.2), x, y, scale * subject.breadth * 0.42, 0.06)
    subject.draw(pen.at(x, y, scale, random.choice((-1, 1))), colour)

    for foot in random.sample(_hill(pen, near, width, 0.045, 0.025, random), 7):
        for degrees in (55, 90, 125):
            pen.leaf(near, (foot[0], foot[1] - 0.008), degrees, random.uniform(0.03, 0.06), 0.012)
    if setting.weather == "snow":
        for _ in range(90):
            pen.disc("#ffffff", random.uniform(0, width), random.random(), random.uniform(0.002, 0.005))
    return image.reduce(OVERSAMPLING)


def _sky(setting: Setting, size: tuple[int, int], horizon: float, sun: Point) -> Image.Image:
    """A gradient with a glow around the sun. It is smooth, so a coarse grid is enough to compute it on."""
    heights, across = np.linspace(1, 0, 96)[:, None], np.linspace(0, size[0] / size[1], 96)
    stops = np.array([ImageColor.getrgb(colour) for colour in reversed(setting.sky)])
    levels = (horizon, horizon + 0.27, 1)
    gradient = np.stack([np.interp(heights, levels, channel) for channel in stops.T], axis=-1)
    glow = 0.55 * np.exp(-np.hypot(across - sun[0], heights - sun[1]) / 0.14)[..., None]
    coarse = gradient + glow * (np.array(ImageColor.getrgb(setting.sun)) - gradient)
    sky = Image.fromarray(coarse.round().astype(np.uint8)).resize(size, Image.Resampling.BILINEAR)
    return sky.resize((size[0] * OVERSAMPLING, size[1] * OVERSAMPLING), Image.Resampling.NEAREST)


def _sun(pen: Pen, setting: Setting) -> None:
    if setting.weather != "stars":
        pen.disc(setting.sun, 0, 0, 1)
        return
    rim = [(math.sin(angle), math.cos(angle)) for angle in np.linspace(-0.5, math.pi + 0.9, 32)]
    pen.shape(
        setting.sun, *rim, *curve(rim[-1], (0.2, -0.7), (0.25, 0)), *curve((0.25, 0), (0.25, 0.7), rim[0])
    )


def _weather(pen: Pen, setting: Setting, width: float, horizon: float, sun: Point, random: Random) -> None:
    if setting.weather == "stars":
        for _ in range(80):
            x, y = random.uniform(0, width), random.uniform(horizon, 1)
            pen.disc(setting.sun, x, y, random.uniform(0.001, 0.003))
    elif setting.weather == "clouds":
        white = mix(setting.sky[2], "#ffffff", 0.6)
        for third in range(3):
            x, y = width * (third + random.random()) / 3, random.uniform(0.66, 0.9)
            if math.dist((x, y), sun) < 0.19:
                continue
            cloud = pen.at(x, y, random.uniform(0.06, 0.12), random.choice((-1, 1)))
            cloud.box(white, (-1, 0), (1, 0.36), 0.17)
            cloud.disc(white, -0.2, 0.42, 0.4)
            cloud.disc(white, 0.35, 0.33, 0.3)
    elif setting.weather == "birds":
        flock = pen.at(width * random.uniform(0.15, 0.85), random.uniform(0.78, 0.9), 0.018)
        wings = curve((-1, 0.3), (-0.4, 0.6), (0, 0)) + curve((0, 0), (0.4, 0.6), (1, 0.3))
        for place in range(random.randint(2, 4)):
            flock.at(3 * place - 4, random.uniform(-2, 2), 1).line(setting.land[2], 0.17, wings)


def _distance(pen: Pen, setting: Setting, width: float, horizon: float, random: Random) -> None:
    far, middle, near = setting.land
    haze = mix(far, setting.sky[2], 0.4)
    if setting.peaks:
        edges = np.linspace(0, width, round(3 * width) + 1)
        for left, right in pairwise(edges):
            x = left + (right - left) * random.uniform(0.3, 0.7)
            peak = pen.at(x, horizon - 0.05, random.uniform(0.2, 0.32))
            peak.shape(haze, (-1.3, 0), (0, 1), (1.3, 0))
            peak.shape(mix(haze, far, 0.7), (0, 1), (0.16, 0.62), (0.04, 0.4), (0.3, 0), (1.3, 0))
            cap = ((-0.325, 0.75), (0, 1), (0.325, 0.75), (0.14, 0.79), (0.02, 0.7), (-0.13, 0.8))
            peak.shape(mix(haze, setting.sun, 0.6 if setting.weather == "snow" else 0.25), *cap)
    else:
        _hill(pen, haze, width, horizon + 0.07, 0.05, random)
    _hill(pen, far, width, horizon + 0.015, 0.04, random)
    slope = mix(far, middle, 0.65)
    growth = "#6b8aa6" if setting.weather == "snow" else mix(slope, near, 0.45)
    crest = _hill(pen, slope, width, horizon - 0.025, 0.022, random)
    for x, y in random.sample(crest, 4 if setting.cacti else 11):
        plant = pen.at(x, y - 0.008, random.uniform(0.04, 0.08))
        if setting.cacti:
            plant.box(growth, (-0.1, 0), (0.1, 1), 0.08)
            plant.line(growth, 0.14, [(-0.28, 0.75), (-0.28, 0.45), (0.28, 0.35), (0.28, 0.65)])
        else:
            for tier in (0, 0.25, 0.5):
                plant.shape(growth, (0.28 * tier - 0.32, tier), (0, tier + 0.55), (0.32 - 0.28 * tier, tier))
    _hill(pen, middle, width, horizon - 0.085, 0.025, random)


def _hill(pen: Pen, colour: str, width: float, height: float, swell: float, random: Random) -> list[Point]:
    """Fill everything below a rolling line, and return the points of that line."""
    pace, first, second = random.uniform(3, 5.5), random.uniform(0, math.tau), random.uniform(0, math.tau)
    xs = np.linspace(0, width, 64)
    ys = height + swell * (np.sin(pace * xs + first) + 0.35 * np.sin(2.3 * pace * xs + second))
    crest = list(zip(xs.tolist(), ys.tolist(), strict=True))
    pen.shape(colour, *crest, (width, 0), (0, 0))
    return crest


def _lake(pen: Pen, setting: Setting, width: float, shore: float, random: Random) -> None:
    for band in range(6):
        tone = mix(setting.water, setting.sky[2], 0.4 * (1 - band / 5) ** 2)
        pen.box(tone, (0, 0), (width, shore * (1 - band / 12)))
    glint = mix(setting.water, setting.sun, 0.5)
    for _ in range(22):
        x, y = random.uniform(0, width), random.uniform(0.05, shore - 0.01)
        pen.disc(glint, x, y, random.uniform(0.02, 0.06), 0.05)

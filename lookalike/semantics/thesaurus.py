"""What is known of words before any picture is seen: which are common, alike, general, or only names.

Other texts, in any language, take after the known word whose vector is nearest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.semantics.everyday import everyday_concepts

# The model learned from captions, which seldom name what is always there. These get a start, in logits.
PRIORS = {
    "person, people, a person, persons, human, humans": 3.5,
    "man, woman": 3.0,
    "sky, cloud, clouds, grass, water, tree, trees": 3.5,
    "road, field, mountain, fence, wall": 2.0,
    "child, car, chair, table, dining table, sofa, dog": 1.5,
    "cat, horse, cow, sheep, bird, flower, bus, train, boat, aeroplane, bed, houseplant, television": 0.8,
}

# Things that the model takes for one another, and that seldom share a picture.
RIVALS = (
    "sheep, goat, cow, horse, pig, deer, camel",
    "dog, fox, bear, seal, monkey, lion, pig",
    "cat, rabbit, squirrel, lion, tiger, fox, monkey",
    "bird, duck, owl, eagle, parrot, chicken",
    "turtle, snake, lizard, frog",
    "butterfly, bee, spider",
    "flower, rose, cactus, mushroom",
    "flower, insect",
    "bus, tram, train",
    "aeroplane, helicopter, rocket, hot air balloon",
    "truck, tractor, military tank",
    "church, mosque, temple, castle",
    "football, basketball, tennis, baseball, golf",
    "skiing, snowboard",
    "kite, frisbee",
    "guitar, violin",
    "cake, pizza, sandwich, pasta",
    "gun, sword, tool, machine, camera",
    "painting, drawing, engraving, mosaic",
)

# A general word, in each of its forms, holds wherever one of its kinds does.
_BIRDS = "bird, duck, owl, eagle, parrot, chicken"
_FARMED = "horse, cow, sheep, goat, pig"
_MAMMALS = f"dog, cat, {_FARMED}, rabbit, squirrel, deer, fox, bear, lion, tiger, elephant, giraffe, zebra"
_MAMMALS += ", camel, monkey, whale, seal"
KINDS = {
    "person, people, a person, persons, human, humans": "person, man, woman, child, baby, elderly person, "
    "couple, family, group of people, crowd, soldier, police officer, worker, musician, athlete",
    "animal, animals, an animal": f"{_MAMMALS}, {_BIRDS}, fish, turtle, snake, lizard, frog",
    "mammal, mammals": _MAMMALS,
    "pet, pets": "dog, cat",
    "livestock, farm animal, farm animals": _FARMED,
    "bird, birds": _BIRDS,
    "insect, insects": "butterfly, bee",
    "flower, flowers": "rose, bouquet, blossom",
    "plant, plants": "flower, rose, cactus, houseplant",
    "vehicle, vehicles, a vehicle": "car, bus, truck, van, motorcycle, bicycle, train, tram, tractor",
    "aircraft": "aeroplane, helicopter",
    "boat, boats": "sailing boat, ship",
    "furniture": "table, dining table, chair, sofa, bed, desk, shelf, cabinet",
    "building, buildings": "house, apartment building, skyscraper, church, mosque, temple, castle",
    "food": "fruit, vegetables, bread, cake, dessert, meat, seafood, pizza, pasta, sandwich, salad, soup",
}

# Any picture might be captioned with a name, so a name fits all of them fairly well.
NAMES = (
    "anderson, martinez, schmidt, ito, sokolov, lefebvre, chen, williams, kumar, nielsen, ali, robinson, "
    "gonzalez, wagner, popescu, buddy, charlie, max, oscar, john, maria, david, sophie"
)
# How a picture was taken goes unsaid even more often than what is in it.
STYLES = (
    "overexposed photo, grainy picture, sepia photograph, low angle shot, faded colours, high contrast, "
    "soft focus, backlit, wide shot, underexposed, vintage photo, long exposure, sharp photos, monochrome, "
    "bright pictures, shallow depth of field, in daylight, at dusk, cloudy weather, bad photos, macro shot"
)
NAME_PRIOR, STYLE_PRIOR = -5.0, 2.0

# Cosines between centred texts. Where there are two, the effect grows from nothing to all between them.
_SAME = 0.95
_SYNONYM = (0.6, 0.8)
_RELATED = 0.5
_NAME_LIKE, _STYLE_LIKE = (0.15, 0.4), (0.15, 0.4)
_AS_NEAR = 0.15  # a text this nearly as close to a rival as to its own word may mean either


@dataclass(frozen=True, eq=False)
class Sense:
    """How to read a text's lifts: its `prior`, and which of the known words (w,) are its rivals and kinds."""

    prior: float
    rivals: Flags
    kinds: Flags
    is_known: bool  # whether it is one of those words itself


@dataclass(frozen=True, eq=False)
class Thesaurus:
    """Plain arrays only, so that an index can store each field as a file. Vectors are less the mean text."""

    words: Floats  # (w, d)
    priors: Floats  # (w,)
    rivals: Flags  # (w, w)
    kinds: Flags  # (w, w)
    name: Floats  # (d,): the mean of NAMES
    style: Floats  # (d,)

    def sense(self, centred: Floats) -> Sense:
        """The sense of the text whose vector, less the mean text, is `centred` (d,)."""
        cosines = _cosines(self.words, centred)
        word = int(cosines.argmax())
        if (nearest := cosines[word]) > _SAME:
            return Sense(float(self.priors[word]), self.rivals[word], self.kinds[word], is_known=True)
        as_name, as_style = _cosines(np.array([self.name, self.style]), centred)
        known, style = np.interp(nearest, _SYNONYM, (0, 1)), np.interp(as_style, _STYLE_LIKE, (0, 1))
        name = np.interp(as_name - max(as_style - _STYLE_LIKE[0], 0), _NAME_LIKE, (0, 1))
        prior = known * self.priors[word] + (1 - known) * name * NAME_PRIOR + style * STYLE_PRIOR
        rivals = self.rivals[word] & (nearest > _RELATED) & (cosines < nearest - _AS_NEAR)
        return Sense(float(prior), rivals, np.zeros_like(rivals), is_known=False)


def known_words() -> list[str]:
    """The everyday concepts, and then the other words that the tables mention."""
    return list(dict.fromkeys([*everyday_concepts(), *_listed(*PRIORS, *RIVALS, *KINDS, *KINDS.values())]))


def thesaurus_texts() -> list[str]:
    """All that `build_thesaurus` embeds."""
    return [*known_words(), *_listed(NAMES, STYLES)]


def build_thesaurus(vectors_of: Callable[[Sequence[str]], Floats]) -> Thesaurus:
    words = known_words()
    vectors = vectors_of(words)
    mean = vectors[: len(everyday_concepts())].mean(axis=0)

    def numbers(listed: str) -> list[int]:
        return [words.index(word) for word in _listed(listed)]

    priors, (rivals, kinds) = np.zeros(len(words), np.float32), np.zeros((2, len(words), len(words)), bool)
    for listed, prior in PRIORS.items():
        priors[numbers(listed)] = prior
    for listed in RIVALS:
        rivals[np.ix_(numbers(listed), numbers(listed))] = True
    for general, listed in KINDS.items():
        kinds[np.ix_(numbers(general), numbers(listed))] = True
    rivals &= ~kinds & ~np.eye(len(words), dtype=bool)
    name, style = (vectors_of(_listed(listed)).mean(axis=0) - mean for listed in (NAMES, STYLES))
    return Thesaurus(vectors - mean, priors, rivals, kinds, name, style)


def _listed(*lists: str) -> list[str]:
    return ", ".join(lists).split(", ")


def _cosines(vectors: Floats, other: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(other)
    return vectors @ other / np.maximum(lengths, 1e-12)

"""What a new generation can copy from the live one, so that a few more images cost little but the copying."""

import numpy as np

from apps.indexing.derive.checkpoints import flattened
from apps.indexing.drafts import Heritage, damaged_files
from apps.indexing.extract.encoders import vectors_of
from apps.indexing.generations import Generation
from apps.indexing.ingredients import RECIPE, Ingredients
from apps.indexing.labellers import Labeller
from lookalike.encoder import Encoder
from lookalike.ranking.calibration import settled
from lookalike.rows import BLOCK
from lookalike.semantics.thesaurus import build_thesaurus

CODE_PARTS = ("axes", "centre", "nibbles")


def heritage_of(live: Generation | None, ingredients: Ingredients) -> Heritage:
    """Images are in the order of their ids, so new ones come last. All before the first change are kept."""
    if live is None or "keys" not in live.arrays:
        return Heritage()
    before, now = live.arrays["keys"], ingredients.members.keys
    shared = min(len(before), len(now))
    kept = int(np.flatnonzero(np.append(before[:shared] != now[:shared], True))[0])
    if kept < BLOCK or damaged_files(live.folder):
        return Heritage()

    names, spaces = [*_forms("colour"), *_forms("layouts")], ["colour"]
    if ingredients.encoder and ingredients.encoder.identity == live.manifest.encoder:
        names.append("embeddings")
        spaces.append("content")
        if _reads_words_alike(live, ingredients.encoder):
            names += ["subjects", *(_forms("content") if _has_the_same_guesses(live, ingredients) else ())]
    if settled(len(before)) == settled(len(now)) <= kept:
        names += [f"{space}-codes.{part}" for space in spaces for part in CODE_PARTS]
    return Heritage(kept, {name: live.folder / f"{name}.npy" for name in names if name in live.arrays})


def _forms(name: str) -> list[str]:
    return [name, f"{name}-by-image", f"{name}-levels"]


def _reads_words_alike(live: Generation, encoder: Encoder) -> bool:
    thesaurus = flattened("thesaurus", build_thesaurus(lambda texts: vectors_of(texts, encoder)))
    now = thesaurus | {"recipe": np.array([RECIPE])}
    return all(name in live.arrays and np.array_equal(live.arrays[name], now[name]) for name in now)


def _has_the_same_guesses(live: Generation, ingredients: Ingredients) -> bool:
    """Labels, captions and taught concepts make each image's d_s depend on the others."""
    manifest, members = live.manifest, ingredients.members
    was_plain = manifest.labeller == Labeller.ZERO_SHOT and not (manifest.uses_captions or manifest.taught)
    is_plain = not (members.concepts or any(members.captions) or ingredients.taught)
    return was_plain and is_plain and manifest.concepts == ingredients.concepts

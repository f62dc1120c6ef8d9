"""This process's copy of the image-text model."""

import hashlib
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings

from apps.library.models import Collection
from apps.library.writing import write_whole
from lookalike.arrays import Floats
from lookalike.encoder import Encoder, prepared
from lookalike.errors import UserError
from lookalike.progress import OnProgress, no_progress
from lookalike.semantics.zero_shot import concept_vectors


def load_encoder(model: str, *, threads: int = 1) -> Encoder:
    folder = prepared(model, settings.MODEL_CACHE)
    if folder is None:
        raise UserError(f"The model {model} is not ready on this machine. Rescan the collection to fetch it.")
    return _encoder(folder, threads)


def encoder_for(collection: Collection) -> Encoder | None:
    """The encoder that indexes `collection`, unless it uses the papers' features alone."""
    return load_encoder(collection.model_name) if collection.features == Collection.Features.AUTO else None


@lru_cache(maxsize=2)
def _encoder(folder: Path, threads: int) -> Encoder:
    return Encoder(folder, threads=threads)


def vectors_of(concepts: Sequence[str], encoder: Encoder, progress: OnProgress = no_progress) -> Floats:
    """`concept_vectors` (c, d), cached on disk, since every collection uses much the same words."""

    def embed(prompt: str) -> Floats:
        key = hashlib.sha256(prompt.encode()).hexdigest()[:32]
        file = settings.MODEL_CACHE / "prompts" / encoder.identity / f"{key}.npy"
        if not file.exists():
            np.save(buffer := io.BytesIO(), encoder.embed_texts([prompt])[0])
            write_whole(file, buffer.getvalue())
        return np.load(file)

    def embed_all(prompts: Sequence[str]) -> Floats:
        vectors = []
        with ThreadPoolExecutor(settings.THREADS) as pool:
            for vector in pool.map(embed, prompts):
                vectors.append(vector)
                progress(len(vectors), len(prompts))
        return np.array(vectors)

    return concept_vectors(concepts, embed_all)

"""This process's copy of the image-text model. Each machine makes its own ready, when it first needs it."""

import hashlib
import io
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from filelock import FileLock

from apps.jobs.models import Run
from apps.library.files.writing import write_whole
from apps.library.models import Collection
from lookalike.arrays import Floats
from lookalike.encoder import Encoder, EncoderError, prepare, prepared
from lookalike.encoder.cache import built_as, prompts_folder
from lookalike.errors import UserError
from lookalike.progress import OnProgress, no_progress
from lookalike.semantics.zero_shot import concept_vectors

PATIENCE_SECONDS = 3  # for which searches wait, once a preparation has begun
RETRY_SECONDS = 30  # after a failed one, so that searches do not hammer the hub

logger = logging.getLogger(__name__)


class ModelUnavailableError(UserError):
    """A search cannot have the model now. Anyone may read the message."""


def encoder_for(collection: Collection) -> Encoder | None:
    """The encoder that indexes `collection`, unless it uses the papers' features alone.

    For jobs and commands: it waits for any download, and its errors name the server's files.
    """
    if collection.features != Collection.Features.AUTO:
        return None
    source = collection.model_name, settings.MODEL_CACHE
    encoder = _encoder(prepared(*source) or prepare(*source), 1)
    _agree_with_other_workers(collection, encoder.identity)
    return encoder


def search_encoder(model: str) -> Encoder:
    """For requests: a model that is missing or damaged is made ready in the background."""
    with discreetly():
        folder = prepared(model, settings.MODEL_CACHE) or _preparation(model).result()
        return _encoder(folder, settings.THREADS)


def is_current(model: str, identity: str) -> bool:
    """Whether today's build of `model` is ready, and is the one that gives embeddings of this `identity`."""
    folder = prepared(model, settings.MODEL_CACHE)
    return folder is not None and Encoder(folder).identity == identity


def index_encoder(model: str, identity: str, agrees: Callable[[Encoder], bool]) -> Encoder:
    """The encoder for searching an index, which a new recipe must not break.

    That is the build that made it while the cache has that, or else today's if it `agrees` with it on texts.
    """
    with discreetly():
        folder = built_as(identity, settings.MODEL_CACHE)
        encoder = _encoder(folder, settings.THREADS) if folder else search_encoder(model)
        if encoder.identity != identity and not agrees(encoder):
            raise ModelUnavailableError(
                "The model has changed, and the pictures are being indexed again. Try later."
            )
        return encoder


@contextmanager
def discreetly() -> Iterator[None]:
    """Keep the model's errors, which name files and hosts, from visitors."""
    try:
        yield
    except (EncoderError, OSError) as error:
        raise ModelUnavailableError(
            "Searching by words or by an example is out of order. Try again later, or tell the site’s admin.",
            detail=str(error),
        ) from error


class _Preparation(threading.Thread):
    def __init__(self, model: str, cache: Path) -> None:
        super().__init__(daemon=True)
        self._model, self._cache, self._began = model, cache, time.monotonic()
        self._folder: Path | None = None
        self._failure = ""
        self._next_try = float("inf")

    def run(self) -> None:
        pause = RETRY_SECONDS
        try:
            self._folder, pause = prepare(self._model, self._cache), 0
        except EncoderError as error:
            logger.error("%s", error)
            self._failure = str(error)
        finally:
            self._next_try = time.monotonic() + pause

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._next_try

    def result(self) -> Path:
        self.join(self._began + PATIENCE_SECONDS - time.monotonic())
        if self.is_alive():
            raise ModelUnavailableError("The search model is being set up. Try again in a few minutes.")
        if self._folder is None:
            raise EncoderError(self._failure or "Preparing the model failed. The server’s log says why.")
        return self._folder


_preparations: dict[tuple[str, Path], _Preparation] = {}
_starting = threading.Lock()


def _preparation(model: str) -> _Preparation:
    key = model, settings.MODEL_CACHE
    with _starting:
        if key not in _preparations or _preparations[key].is_over:
            _preparations[key] = _Preparation(*key)
            _preparations[key].start()
        return _preparations[key]


def _encoder(folder: Path, threads: int) -> Encoder:
    # A build that is made again has the same name, and the old one's damaged files may still be mapped.
    return _loaded(folder, threads, folder.stat().st_ctime_ns)


@lru_cache(maxsize=3)
def _loaded(folder: Path, threads: int, made: int) -> Encoder:
    return Encoder(folder, threads=threads)


def _agree_with_other_workers(collection: Collection, identity: str) -> None:
    """A run has the encoder of its first worker. An index by another would lack that one's pictures."""
    run = Run.objects.under_way().filter(subject=collection.subject, background=False).first()
    if run is None:
        return
    file = settings.SCRATCH_FOLDER / f"{collection.subject}.encoder"
    occasion = f"{run.created.isoformat()} {collection.model}\n".encode()
    with FileLock(f"{file}.lock"):
        agreed = file.read_bytes() if file.exists() else b""
        if not agreed.startswith(occasion):
            write_whole(file, occasion + identity.encode())
        elif agreed != occasion + identity.encode():
            file.unlink()
            raise UserError(
                f"The model {collection.model_name} is not the one that this work began with. Give every "
                "machine the same LOOKALIKE_MODEL, as identical folders or as NAME@COMMIT, and rescan."
            )


@lru_cache(2)
def _prompts_in_memory(folder: Path) -> dict[str, Floats]:
    """Every run asks for the same few hundred, several times."""
    return {}


def vectors_of(concepts: Sequence[str], encoder: Encoder, progress: OnProgress = no_progress) -> Floats:
    """`concept_vectors` (c, d), cached on disk, since every collection uses much the same words."""

    def embed(prompt: str) -> Floats:
        key = hashlib.sha256(prompt.encode()).hexdigest()[:32]
        file = prompts_folder(settings.MODEL_CACHE, encoder.identity) / f"{key}.npy"
        with suppress(OSError, ValueError, EOFError):
            if abs(np.linalg.norm(kept := np.load(file)) - 1) < 1e-5:  # or else it is damaged
                return kept
        np.save(buffer := io.BytesIO(), vector := encoder.embed_texts([prompt])[0])
        with suppress(OSError):  # a read-only cache is only slower
            write_whole(file, buffer.getvalue())
        return vector

    def embed_all(prompts: Sequence[str]) -> Floats:
        known = _prompts_in_memory(prompts_folder(settings.MODEL_CACHE, encoder.identity))
        fresh = [prompt for prompt in prompts if prompt not in known]
        with ThreadPoolExecutor(settings.THREADS) as pool:
            for done, (prompt, vector) in enumerate(zip(fresh, pool.map(embed, fresh), strict=True), 1):
                known[prompt] = vector
                progress(done, len(fresh))
        return np.array([known[prompt] for prompt in prompts])

    return concept_vectors(concepts, embed_all)

"""Embedding pictures and texts with a built model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
from PIL import Image
from tokenizers import Padding, Tokenizer, Truncation

from lookalike.arrays import Floats, Pixels
from lookalike.encoder.errors import EncoderError
from lookalike.encoder.layout import (
    HEAD_GRAPH,
    IMAGE_GRAPH,
    TEXT_GRAPH,
    TOKEN_TABLE,
    TOKENIZER,
    UNMERGED_GRAPH,
    Manifest,
    common_identity,
)

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class View:
    """What one pass makes of a picture: its unit `embedding` (d,), and its last `tokens` (n, width)."""

    embedding: Floats
    tokens: Floats
    patches: Floats  # (n, p): 1 where a token stands for a patch, row by row


class Encoder:
    """Maps pictures and texts into one space. Threads may share it; each tower loads on first use.

    Every picture and text runs through its tower alone, so nothing else can influence its embedding.
    """

    def __init__(self, folder: Path, *, threads: int = 1) -> None:
        manifest = _Lazy(folder, lambda: Manifest.read(folder)).get()
        self.folder = folder
        self.identity = common_identity(manifest.identity)
        self.dimensions = manifest.dimensions
        self.logit_scale = manifest.logit_scale
        self.logit_bias = manifest.logit_bias
        self._manifest = manifest
        self._image_tower = _Lazy(folder, lambda: open_session(folder / IMAGE_GRAPH, threads=threads))
        self._unmerged = _Lazy(folder, lambda: open_session(folder / UNMERGED_GRAPH, threads=threads))
        self._head = _Lazy(folder, lambda: open_session(folder / HEAD_GRAPH, threads=threads))
        self._text_tower = _Lazy(folder, lambda: open_session(folder / TEXT_GRAPH, threads=threads))
        self._token_table = _Lazy(folder, lambda: np.load(folder / TOKEN_TABLE, mmap_mode="r"))
        self._tokenize = _Lazy(
            folder, lambda: open_tokenizer(folder / TOKENIZER, manifest.pad_token, manifest.text_length)
        )

    def embed_image(self, pixels: Pixels) -> Floats:
        """The unit vector (d,) of an RGB picture (h, w, 3) of any size."""
        squashed = squash(pixels, self._manifest.image_size, self._manifest.resample)
        return embed(self._image_tower.get(), squashed)

    def view(self, pixels: Pixels, *, merging: bool = True) -> View:
        """With `merging`, its embedding is `embed_image`'s. Without, it is slower and nearer to float32."""
        tower = self._image_tower if merging else self._unmerged
        squashed = squash(pixels, self._manifest.image_size, self._manifest.resample)
        vector, tokens, patches = tower.get().run(["embedding", "tokens", "patches"], {"input": squashed})
        return View(vector.ravel() / np.linalg.norm(vector), tokens, patches)

    def pooled(self, tokens: Floats, members: Floats) -> Floats:
        """Unit vectors (r, d) of groups of `tokens` (n, width), which bring `members` (r, n) patches."""
        [vectors] = self._head.get().run(None, {"tokens": tokens, "members": members[:, None]})
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        """Unit vectors (n, d). The model reads the first 63 tokens of each text, in lower case."""
        vectors = np.empty((len(texts), self.dimensions), dtype=np.float32)
        for row, text in enumerate(texts):
            tokens = self._token_table.get()[self._tokenize.get()(text)]
            vectors[row] = embed(self._text_tower.get(), tokens.astype(np.float32))
        return vectors


def squash(pixels: Pixels, size: int, resample: int) -> Pixels:
    """`pixels` as (size, size, 3), by the Pillow filter `resample`, as in the model's own preprocessing."""
    return np.asarray(Image.fromarray(pixels).resize((size, size), resample))


def embed(tower: "InferenceSession", values: Pixels | Floats) -> Floats:
    """The unit vector (d,) of a squashed picture or of one text's rows of the token table."""
    vector = tower.run(["embedding"], {"input": values})[0].ravel()
    return vector / np.linalg.norm(vector)


def open_session(graph: Path, *, threads: int) -> "InferenceSession":
    # Imported here because most processes that import this package never embed anything.
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a notebook that imported it before Lookalike
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def open_tokenizer(path: Path, pad_token: str, length: int) -> Callable[[str], list[int]]:
    """A function from a text to exactly `length` token ids."""
    tokenizer = Tokenizer.from_file(str(path)).compile()
    pad_id = tokenizer.token_to_id(pad_token)
    if pad_id is None:
        raise ValueError(f"the padding token {pad_token} is not in the vocabulary")
    padding = Padding(length=length, pad_id=pad_id, pad_token=pad_token)
    truncation = Truncation(max_length=length)

    def tokenize(text: str) -> list[int]:
        # JSON and file names can carry lone surrogates, which the tokenizer refuses.
        words = " ".join(text.lower().split()).encode(errors="replace").decode()
        return tokenizer.encode(words, padding=padding, truncation=truncation).ids

    return tokenize


class _Lazy(Generic[Part]):
    """A part of a build, loaded once however many threads ask for it at the same time."""

    def __init__(self, folder: Path, load: Callable[[], Part]) -> None:
        self._folder = folder
        self._load = load
        self._lock = Lock()
        self._part: Part | None = None

    def get(self) -> Part:
        with self._lock:
            if self._part is None:
                try:
                    self._part = self._load()
                # ONNX Runtime's errors share no narrower base class.
                except Exception as error:
                    raise EncoderError(
                        f"Cannot load the model; delete {self._folder} to have it built again: {error}"
                    ) from error
            return self._part

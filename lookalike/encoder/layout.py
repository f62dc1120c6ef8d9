"""What a model's folder holds, as published and as built."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

# Raise this with any change that alters an embedding: it retires older builds and indexes.
RECIPE = 5

CONFIG = "config.json"
PREPROCESSOR_CONFIG = "preprocessor_config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "model.safetensors"
PUBLISHED_FILES = (CONFIG, PREPROCESSOR_CONFIG, TOKENIZER_CONFIG, TOKENIZER, WEIGHTS)

IMAGE_GRAPH = "image.onnx"
UNMERGED_GRAPH = "unmerged.onnx"
HEAD_GRAPH = "head.onnx"
TEXT_GRAPH = "text.onnx"
TOKEN_TABLE = "tokens.npy"
MANIFEST = "manifest.json"
# A build from before there were regions has only these. It serves searches until `prepare` replaces it.
SEARCH_FILES = (MANIFEST, IMAGE_GRAPH, "image.weights", TEXT_GRAPH, "text.weights", TOKEN_TABLE, TOKENIZER)
REGION_FILES = (UNMERGED_GRAPH, "unmerged.weights", HEAD_GRAPH, "head.weights")
CHECKSUMS = "checksums.json"
PAGE = 4096  # bytes


def has_regions(folder: Path) -> bool:
    return any((folder / name).exists() for name in REGION_FILES)


def files_of(folder: Path) -> tuple[str, ...]:
    """The names of those that the build in `folder` must have."""
    return SEARCH_FILES + REGION_FILES * has_regions(folder)


def identity_of(digest: str) -> str:
    """What names the embeddings of the published files with this `digest`, under this recipe.

    It names the precisions that the recipe aims for. Those that a processor falls back to agree with them.
    """
    return hashlib.sha256(f"{digest} {RECIPE} blocks".encode()).hexdigest()[:12] + "-int8"


def common_identity(stored: str) -> str:
    """Builds and indexes of version 0.1.0 name the image precision of the machine that made them."""
    return re.sub(r"-(uint8|float32)$", "-int8", stored)


@dataclass(frozen=True)
class Manifest:
    identity: str
    image_precision: str
    text_precision: str
    dimensions: int
    image_size: int
    resample: int
    text_length: int
    pad_token: str
    logit_scale: float
    logit_bias: float

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / MANIFEST).read_bytes()))

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")

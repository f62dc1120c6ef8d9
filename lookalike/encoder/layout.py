"""What a model's folder holds, as published and as built."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

# Raise this with any change that alters an embedding or a built file: it retires older builds and indexes.
RECIPE = 5

CONFIG = "config.json"
PREPROCESSOR_CONFIG = "preprocessor_config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "model.safetensors"
PUBLISHED_FILES = (CONFIG, PREPROCESSOR_CONFIG, TOKENIZER_CONFIG, TOKENIZER, WEIGHTS)

IMAGE_GRAPH = "image.onnx"
TEXT_GRAPH = "text.onnx"
TOKEN_TABLE = "tokens.npy"
MANIFEST = "manifest.json"
BUILT_FILES = (MANIFEST, IMAGE_GRAPH, "image.weights", TEXT_GRAPH, "text.weights", TOKEN_TABLE, TOKENIZER)
CHECKSUMS = "checksums.json"
PAGE = 4096  # bytes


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

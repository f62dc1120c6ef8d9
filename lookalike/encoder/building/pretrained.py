"""A published SigLIP model: its configuration and weights, checked as they are read."""

import hashlib
import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (teaches NumPy the bfloat16 that fine-tuned models are often saved in)
import numpy as np
from PIL.Image import Resampling
from safetensors import SafetensorError, safe_open

from lookalike.arrays import Floats
from lookalike.encoder.errors import EncoderError
from lookalike.encoder.layout import CONFIG, PREPROCESSOR_CONFIG, PUBLISHED_FILES, TOKENIZER_CONFIG, WEIGHTS


@dataclass(frozen=True)
class TowerConfig:
    """A tower's entry in `config.json`, which leaves out whatever equals these defaults."""

    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    layer_norm_eps: float = 1e-6
    hidden_act: str = "gelu_pytorch_tanh"
    image_size: int = 224


def read_config(folder: Path, model: str) -> tuple[TowerConfig, TowerConfig]:
    """The configurations of the image tower and the text tower."""
    config = _read_json(folder / CONFIG)
    if (kind := config.get("model_type")) != "siglip":
        raise EncoderError(f"{model} is not a SigLIP model of fixed image size: its type is {kind}.")
    known = {field.name for field in fields(TowerConfig)}
    image, text = (
        TowerConfig(**{key: value for key, value in (config.get(tower) or {}).items() if key in known})
        for tower in ("vision_config", "text_config")
    )
    if {image.hidden_act, text.hidden_act} != {TowerConfig.hidden_act}:
        raise EncoderError(f"{model} is not a SigLIP model with the usual {TowerConfig.hidden_act} layers.")
    return image, text


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        for name in PUBLISHED_FILES:
            if not (folder / name).is_file():
                raise EncoderError(f"The model folder {folder} lacks the file {name}.")
        self.folder = folder
        self.image, self.text = read_config(folder, str(folder))
        self.resample = _read_json(folder / PREPROCESSOR_CONFIG).get("resample", Resampling.BICUBIC)
        token = _read_json(folder / TOKENIZER_CONFIG).get("pad_token")
        self.pad_token = str(token.get("content") if isinstance(token, dict) else token)

    def shape(self, name: str) -> list[int]:
        try:
            with safe_open(self.folder / WEIGHTS, "np") as weights:
                return weights.get_slice(name).get_shape()
        except SafetensorError as error:
            raise self.corrupt(error) from error

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        # Opened per tensor: a lasting map would keep every page that was read in the process's memory.
        try:
            with safe_open(self.folder / WEIGHTS, "np") as weights:
                values = np.asarray(weights.get_slice(name)[rows], dtype=np.float32)
        except SafetensorError as error:
            raise self.corrupt(error) from error
        if not np.isfinite(values).all():
            raise self.corrupt(f"{name} is not finite")
        return values

    def linear(self, name: str) -> tuple[Floats, Floats]:
        """A layer's weight (inputs, outputs) and bias (outputs,)."""
        return self.tensor(f"{name}.weight").T, self.tensor(f"{name}.bias")

    def digest(self) -> str:
        whole = hashlib.sha256()
        for name in PUBLISHED_FILES:
            with (self.folder / name).open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()

    def corrupt(self, reason: object) -> EncoderError:
        return EncoderError(f"The model's weights in {self.folder / WEIGHTS} are corrupt: {reason}")


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise EncoderError(f"The model's file {path} is corrupt: {error}") from error

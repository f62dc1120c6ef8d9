"""The image-text model: SigLIP on ONNX Runtime, built once per machine from its published weights."""

from lookalike import DEFAULT_MODEL
from lookalike.encoder.cache import damaged_files, discard, prepare, prepared
from lookalike.encoder.errors import EncoderError
from lookalike.encoder.runtime import Encoder

__all__ = ["DEFAULT_MODEL", "Encoder", "EncoderError", "damaged_files", "discard", "prepare", "prepared"]

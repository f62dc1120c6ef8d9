"""A SigLIP model small enough to build in a test, with seeded random weights."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

WIDTH, HIDDEN, HEADS, LAYERS = 32, 64, 2, 2
IMAGE_SIZE, PATCH, TEXT_LENGTH = 32, 8, 64
VOCABULARY = ["<pad>", "<eos>", "<unk>", *string.ascii_lowercase, *string.digits, " "]
VOCABULARY += [f"<0x{byte:02X}>" for byte in range(256)]


def write_tiny_model(folder: Path) -> Path:
    """Write the model into `folder`, laid out as on Hugging Face, and return `folder`.

    Its embeddings tell pictures apart and texts apart, but a text says nothing about a picture.
    """
    folder.mkdir(parents=True, exist_ok=True)
    tower = {
        "hidden_size": WIDTH,
        "intermediate_size": HIDDEN,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
    }
    config = {
        "model_type": "siglip",
        "vision_config": tower | {"image_size": IMAGE_SIZE, "patch_size": PATCH},
        "text_config": tower | {"vocab_size": len(VOCABULARY)},
    }
    files = {
        "config": config,
        "preprocessor_config": {"resample": 2},
        "tokenizer_config": {"pad_token": "<pad>"},
        "tokenizer": _tokenizer(),
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    save_file(_weights(), folder / "model.safetensors")
    return folder


def zero_half(file: Path) -> None:
    """Damage a file as a failing disk does, which keeps its size."""
    with file.open("r+b") as stream:
        stream.seek(half := file.stat().st_size // 2)
        stream.write(bytes(half))


def _tokenizer():
    """One token per letter, and per byte of anything else, then the end token."""
    text = [{"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": "<eos>", "type_id": 0}}]
    return {
        "version": "1.0",
        "added_tokens": [],
        "post_processor": {
            "type": "TemplateProcessing",
            "single": text,
            "pair": [*text, {"Sequence": {"id": "B", "type_id": 1}}],
            "special_tokens": {"<eos>": {"id": "<eos>", "ids": [1], "tokens": ["<eos>"]}},
        },
        "model": {
            "type": "BPE",
            "vocab": {token: index for index, token in enumerate(VOCABULARY)},
            "merges": [],
            "unk_token": "<unk>",
            "byte_fallback": True,
        },
    }


def _weights():
    random = np.random.default_rng(0)
    weights = {"logit_scale": np.log([10.0]), "logit_bias": np.array([-5.0])}

    def add(name, *shape, spread=1.0):
        weights[name] = random.normal(0, spread, shape)

    def linear(name, outputs, inputs):
        add(f"{name}.weight", outputs, inputs, spread=inputs**-0.5)
        add(f"{name}.bias", outputs, spread=0.02)

    def norm(name):
        weights[f"{name}.weight"] = random.uniform(0.7, 1.3, WIDTH)
        add(f"{name}.bias", WIDTH, spread=0.02)

    def perceptron(name):
        linear(f"{name}.mlp.fc1", HIDDEN, WIDTH)
        linear(f"{name}.mlp.fc2", WIDTH, HIDDEN)

    for tower in ("vision_model", "text_model"):
        for layer in (f"{tower}.encoder.layers.{index}" for index in range(LAYERS)):
            norm(f"{layer}.layer_norm1")
            norm(f"{layer}.layer_norm2")
            for part in ("q", "k", "v", "out"):
                linear(f"{layer}.self_attn.{part}_proj", WIDTH, WIDTH)
            perceptron(layer)

    add("vision_model.embeddings.patch_embedding.weight", WIDTH, 3, PATCH, PATCH, spread=0.2)
    add("vision_model.embeddings.patch_embedding.bias", WIDTH, spread=0.02)
    add("vision_model.embeddings.position_embedding.weight", (IMAGE_SIZE // PATCH) ** 2, WIDTH, spread=0.5)
    norm("vision_model.post_layernorm")
    add("vision_model.head.probe", 1, 1, WIDTH)
    add("vision_model.head.attention.in_proj_weight", 3 * WIDTH, WIDTH, spread=WIDTH**-0.5)
    add("vision_model.head.attention.in_proj_bias", 3 * WIDTH, spread=0.02)
    linear("vision_model.head.attention.out_proj", WIDTH, WIDTH)
    norm("vision_model.head.layernorm")
    perceptron("vision_model.head")

    add("text_model.embeddings.token_embedding.weight", len(VOCABULARY), WIDTH)
    add("text_model.embeddings.position_embedding.weight", TEXT_LENGTH, WIDTH, spread=0.001)
    norm("text_model.final_layer_norm")
    linear("text_model.head", WIDTH, WIDTH)
    # Padding fills most of every text. Unless it is silent in the first layer, all texts embed alike.
    weights["text_model.embeddings.token_embedding.weight"][:2] = 0
    weights["text_model.embeddings.position_embedding.weight"] *= 0.1
    for name in weights:
        if name.startswith("text_model.encoder.layers.0") and name.endswith("bias"):
            weights[name] *= 0.1
    return {name: values.astype(np.float32) for name, values in weights.items()}

"""Converts Whisper from safetensors to CTranslate2's format, quantised to int8."""

import json
import shutil
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from voiced.models.checkpoint import Checkpoint, read_json, tokens_by_id

_SECONDS_PER_TIMESTAMP = 0.02


def check(original: Path) -> None:
    if (kind := read_json(original / "config.json").get("model_type")) != "whisper":
        raise ValueError(f"its type is {kind}, not whisper")


def convert(original: Path, target: Path) -> str:
    model = Checkpoint(original)
    config = model.config
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _set_encoder(spec.encoder, model)
    _set_decoder(spec.decoder, model)
    _write_tokenizer(model, target / "tokenizer.json")
    tokens = _vocabulary(target / "tokenizer.json", config["vocab_size"])
    spec.register_vocabulary(tokens)
    _set_decoding(spec.config, model, tokens)
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    # faster-whisper takes its defaults for the rest, which no Whisper changes.
    features = {"feature_size": config["num_mel_bins"]}
    (target / "preprocessor_config.json").write_text(json.dumps(features))
    return "."


def _set_encoder(spec: Any, model: Checkpoint) -> None:
    _set_weights(spec.conv1, model, "model.encoder.conv1")
    _set_weights(spec.conv2, model, "model.encoder.conv2")
    _set_stack(spec, model, "model.encoder")


def _set_decoder(spec: Any, model: Checkpoint) -> None:
    spec.embeddings.weight = spec.projection.weight = model["model.decoder.embed_tokens.weight"]
    if "proj_out.weight" in model.names:
        spec.projection.weight = model["proj_out.weight"]
    _set_stack(spec, model, "model.decoder")
    for index, layer in enumerate(spec.layer):
        name = f"model.decoder.layers.{index}.encoder_attn"
        _set_attention(layer.attention, model, name, fused=("q", "kv"))


def _set_stack(spec: Any, model: Checkpoint, stack: str) -> None:
    """What encoder and decoder have in common."""
    spec.position_encodings.encodings = model[f"{stack}.embed_positions.weight"]
    _set_norm(spec.layer_norm, model, f"{stack}.layer_norm")
    for index, layer in enumerate(spec.layer):
        name = f"{stack}.layers.{index}"
        _set_attention(layer.self_attention, model, f"{name}.self_attn", fused=("qkv",))
        _set_weights(layer.ffn.linear_0, model, f"{name}.fc1")
        _set_weights(layer.ffn.linear_1, model, f"{name}.fc2")
        _set_norm(layer.ffn.layer_norm, model, f"{name}.final_layer_norm")


def _set_attention(spec: Any, model: Checkpoint, name: str, fused: tuple[str, ...]) -> None:
    """CTranslate2 stacks the projections that share an input into one matrix."""
    biases = {part: model[f"{name}.{part}_proj.bias"] for part in "qv"}
    biases["k"] = np.zeros_like(biases["q"])
    for linear, parts in zip(spec.linear[:-1], fused, strict=True):
        linear.weight = np.concatenate([model[f"{name}.{part}_proj.weight"] for part in parts])
        linear.bias = np.concatenate([biases[part] for part in parts])
    _set_weights(spec.linear[-1], model, f"{name}.out_proj")
    _set_norm(spec.layer_norm, model, f"{name}_layer_norm")


def _set_weights(spec: Any, model: Checkpoint, name: str) -> None:
    spec.weight = model[f"{name}.weight"]
    spec.bias = model[f"{name}.bias"]


def _set_norm(spec: Any, model: Checkpoint, name: str) -> None:
    spec.gamma = model[f"{name}.weight"]
    spec.beta = model[f"{name}.bias"]


def _write_tokenizer(model: Checkpoint, file: Path) -> None:
    if (model.folder / file.name).exists():
        shutil.copyfile(model.folder / file.name, file)
        return
    # Many fine-tunes carry the tokenizer only in its older form of three files.
    merges = (model.folder / "merges.txt").read_text(encoding="utf-8").splitlines()
    pairs = [line.partition(" ")[::2] for line in merges if not line.startswith("#version")]
    added = model.json("added_tokens.json")
    tokenizer = Tokenizer(models.BPE(model.json("vocab.json") | added, pairs))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|endoftext|>", *added])
    file.write_text(tokenizer.to_str(), encoding="utf-8")


def _vocabulary(tokenizer: Path, size: int) -> list[str]:
    """Older tokenizers stop before the timestamps, which end the vocabulary."""
    known = tokens_by_id(read_json(tokenizer))
    stamps = [f"<|{step * _SECONDS_PER_TIMESTAMP:.2f}|>" for step in range(size - len(known))]
    return [known[index] for index in range(len(known))] + stamps


def _set_decoding(config: Any, model: Checkpoint, tokens: list[str]) -> None:
    settings = model.config
    if (model.folder / "generation_config.json").exists():
        settings = settings | model.json("generation_config.json")
    config.suppress_ids = settings.get("suppress_tokens") or []
    config.suppress_ids_begin = settings.get("begin_suppress_tokens") or []
    config.lang_ids = list(
        range(tokens.index("<|startoftranscript|>") + 1, tokens.index("<|translate|>"))
    )
    # Without a list, Whisper aligns words on every head of the decoder's second half.
    layers = settings["decoder_layers"]
    heads = settings["decoder_attention_heads"]
    second_half = list(product(range(layers // 2, layers), range(heads)))
    config.alignment_heads = settings.get("alignment_heads") or second_half

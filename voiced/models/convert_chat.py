"""Converts a chat model of the SmolLM2 family from safetensors to GGUF, quantised to Q8_0."""

from contextlib import closing
from pathlib import Path
from typing import Any

import gguf

from voiced.models.checkpoint import Checkpoint, Weights, read_json, tokens_by_id

_Q8 = gguf.GGMLQuantizationType.Q8_0


def check(original: Path) -> None:
    """Raises ValueError for another family of model.

    A GGUF file names its pre-tokenizer, and the wrong name would silently garble the text.
    """
    config = read_json(original / "config.json")
    pre_tokenizer = read_json(original / "tokenizer.json").get("pre_tokenizer") or {}
    steps = [step["type"] for step in pre_tokenizer.get("pretokenizers", [])]
    is_plain_llama = config.get("model_type") == "llama" and not config.get("rope_scaling")
    if not is_plain_llama or steps != ["Digits", "ByteLevel"]:
        raise ValueError("voiced converts only the SmolLM2 family")


def convert(original: Path, target: Path) -> str:
    model = Checkpoint(original)
    name = f"{target.name}-q8_0.gguf"
    with closing(gguf.GGUFWriter(target / name, "llama")) as writer:
        _add_shape(writer, model.config)
        _add_tokenizer(writer, model)
        _add_tensors(writer, model)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    return name


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, model: Checkpoint) -> None:
    tokenizer = model.json("tokenizer.json")
    tokens = tokens_by_id(tokenizer)
    kinds = dict.fromkeys(tokens, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        special = added["special"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if special else gguf.TokenType.USER_DEFINED
    ids = range(model.config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens.get(index, f"[PAD{index}]") for index in ids])
    writer.add_token_types([kinds.get(index, gguf.TokenType.UNUSED) for index in ids])
    writer.add_add_bos_token(False)
    vocabulary = gguf.SpecialVocab(model.folder, load_merges=True)
    if not vocabulary.chat_template:
        raise ValueError("it has no chat template")
    vocabulary.add_to_gguf(writer, quiet=True)


def _add_tensors(writer: gguf.GGUFWriter, model: Checkpoint) -> None:
    config = model.config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name in model.names:
        if (gguf_name := names.get_name(name, try_suffixes=(".weight", ".bias"))) is None:
            raise ValueError(f"{name} is no tensor of a Llama model")
        weights = model[name]
        if ".q_proj." in name:
            weights = _interleave(weights, config["num_attention_heads"])
        elif ".k_proj." in name:
            weights = _interleave(weights, config["num_key_value_heads"])
        if weights.ndim == 2:
            writer.add_tensor(gguf_name, gguf.quantize(weights, _Q8), raw_dtype=_Q8)
        else:
            writer.add_tensor(gguf_name, weights)


def _interleave(weights: Weights, heads: int) -> Weights:
    """Reorders rows for RoPE: transformers pairs a head's two halves, llama.cpp adjacent rows."""
    halves = weights.reshape(heads, 2, -1, *weights.shape[1:])
    return halves.swapaxes(1, 2).reshape(weights.shape)

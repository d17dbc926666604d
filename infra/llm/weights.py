"""Write a SmolLM2 or SmolVLM2 checkpoint as the GGUF files that llama.cpp loads."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from safetensors import deserialize

TEXT, VISION = "text.gguf", "vision.gguf"

_Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(source: Path, target: Path) -> None:
    config = _json(source / "config.json")
    tensors = dict(deserialize((source / "model.safetensors").read_bytes()))
    seeing = {n: tensors.pop(n) for n in list(tensors) if "vision_model" in n or "connector" in n}
    _write_text(source, target / TEXT, config.get("text_config", config), tensors)
    if seeing:
        _write_vision(source, target / VISION, config, seeing)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _floats(tensor: dict[str, Any]) -> np.ndarray:
    # NumPy has no bfloat16, which is the upper half of a float32.
    if tensor["dtype"] == "BF16":
        values = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
    else:
        values = np.frombuffer(tensor["data"], np.float32)
    return values.reshape(tensor["shape"])


def _save(writer: gguf.GGUFWriter, names: gguf.TensorNameMap, tensors: Any) -> None:
    for name, values in tensors:
        known = names.get_name(name, try_suffixes=(".weight", ".bias"))
        assert known, name
        if values.ndim == 2 and "vision" not in name:
            writer.add_tensor(known, gguf.quantize(values, _Q8), raw_dtype=_Q8)
        else:
            writer.add_tensor(known, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _write_text(source: Path, path: Path, config: Any, tensors: dict[str, Any]) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_vocabulary(writer, source)

    def prepared(name: str) -> tuple[str, np.ndarray]:
        values = _floats(tensors.pop(name))
        if count := heads.get(name.split(".")[-2]):
            # Transformers rotates the two halves of a head; llama.cpp rotates neighbours.
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        return name.replace("text_model.", ""), values

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    _save(writer, names, map(prepared, list(tensors)))


def _add_vocabulary(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = _json(source / "tokenizer.json")
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if t in added else kinds.NORMAL for t in tokens])
    gguf.SpecialVocab(source, load_merges=True, n_vocab=len(tokens)).add_to_gguf(writer, quiet=True)


def _write_vision(source: Path, path: Path, config: Any, tensors: dict[str, Any]) -> None:
    vision, pictures = config["vision_config"], _json(source / "preprocessor_config.json")
    widths = [t["shape"][0] for name, t in tensors.items() if name.endswith("fc1.bias")]
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    # One tile a picture, where the checkpoint's own default is up to seventeen.
    writer.add_vision_preproc_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(widths[0])
    writer.add_vision_block_count(len(widths))
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(pictures["image_mean"])
    writer.add_vision_image_std(pictures["image_std"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, len(widths))
    _save(writer, names, ((name, _floats(tensor)) for name, tensor in tensors.items()))

"""Write a seeded F16 GGUF file of Kev 0.5B's shape, for llama.cpp, to the path given."""

import json
import sys

import gguf
import torch

from tools.twin.presets import PRESETS, QWEN_TOKENIZER
from tools.twin.weights import seeded_decoder


def _add_tokenizer(writer: gguf.GGUFWriter, vocabulary_size: int) -> None:
    model = json.loads((QWEN_TOKENIZER / "tokenizer.json").read_text(encoding="utf-8"))["model"]
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens + [f"[spare {index}]" for index in range(len(tokens), vocabulary_size)])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]])


def main() -> None:
    shape = PRESETS["kev-0.5b"].decoder
    writer = gguf.GGUFWriter(sys.argv[1], "qwen2")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_context_length(8192)
    writer.add_block_count(shape.num_hidden_layers)
    writer.add_embedding_length(shape.hidden_size)
    writer.add_feed_forward_length(shape.intermediate_size)
    writer.add_head_count(shape.num_attention_heads)
    writer.add_head_count_kv(shape.num_key_value_heads)
    writer.add_rope_freq_base(shape.rope_theta)
    writer.add_layer_norm_rms_eps(shape.rms_norm_eps)
    _add_tokenizer(writer, shape.vocab_size)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN2, shape.num_hidden_layers)
    for name, value in seeded_decoder(shape, torch.Generator().manual_seed(0)).state_dict().items():
        stored = value.half() if value.dim() == 2 else value
        writer.add_tensor(str(names.get_name(f"model.{name}", try_suffixes=(".weight", ".bias"))), stored.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()

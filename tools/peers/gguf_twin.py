"""Write a GGUF file for llama.cpp: a Kev model's shape, seeded weights, and Qwen2.5's tokenizer."""

import argparse
import json
import math

import gguf
import numpy as np

from tools.hybrid_twin.shapes import CONV_KERNEL, FULL, ROPE_THETA
from tools.twin.presets import PRESETS, QWEN_TOKENIZER

Shapes = dict[str, tuple[int, ...]]


def _feed_forward(hidden: int, inner: int) -> Shapes:
    return {"ffn_gate.weight": (inner, hidden), "ffn_up.weight": (inner, hidden), "ffn_down.weight": (hidden, inner)}


def _describe_qwen2(writer: gguf.GGUFWriter) -> tuple[int, int, list[Shapes]]:
    """Adds the settings, and gives the vocabulary's size, the hidden size and each layer's tensors."""
    shape = PRESETS["kev-0.5b"].decoder
    hidden, keys = shape.hidden_size, shape.num_key_value_heads * shape.head_dim
    writer.add_feed_forward_length(shape.intermediate_size)
    writer.add_head_count(shape.num_attention_heads)
    writer.add_head_count_kv(shape.num_key_value_heads)
    writer.add_rope_freq_base(shape.rope_theta)

    layer = _feed_forward(hidden, shape.intermediate_size)
    layer |= {"attn_norm.weight": (hidden,), "ffn_norm.weight": (hidden,), "attn_output.weight": (hidden, hidden)}
    for name, width in (("q", hidden), ("k", keys), ("v", keys)):
        layer |= {f"attn_{name}.weight": (width, hidden), f"attn_{name}.bias": (width,)}
    return shape.vocab_size, hidden, [layer] * shape.num_hidden_layers


def _describe_qwen35(writer: gguf.GGUFWriter) -> tuple[int, int, list[Shapes]]:
    hidden, head = FULL["hidden_size"], FULL["head_dim"]
    queries, keys = FULL["num_attention_heads"] * head, FULL["num_key_value_heads"] * head
    linear_heads, linear_head = FULL["linear_num_value_heads"], FULL["linear_value_head_dim"]
    values = linear_heads * linear_head
    mixed = 2 * FULL["linear_num_key_heads"] * FULL["linear_key_head_dim"] + values
    writer.add_feed_forward_length(FULL["intermediate_size"])
    writer.add_head_count(FULL["num_attention_heads"])
    writer.add_head_count_kv(FULL["num_key_value_heads"])
    writer.add_key_length(head)
    writer.add_value_length(head)
    writer.add_rope_freq_base(ROPE_THETA)
    writer.add_rope_dimension_count(head // 4)
    writer.add_rope_dimension_sections([11, 11, 10, 0])
    writer.add_ssm_conv_kernel(CONV_KERNEL)
    writer.add_ssm_inner_size(values)
    writer.add_ssm_state_size(linear_head)
    writer.add_ssm_time_step_rank(linear_heads)
    writer.add_ssm_group_count(FULL["linear_num_key_heads"])

    common = _feed_forward(hidden, FULL["intermediate_size"])
    common |= {"attn_norm.weight": (hidden,), "post_attention_norm.weight": (hidden,)}
    mixers: dict[str, Shapes] = {
        "full_attention": {
            "attn_q.weight": (2 * queries, hidden),
            "attn_k.weight": (keys, hidden),
            "attn_v.weight": (keys, hidden),
            "attn_output.weight": (hidden, queries),
            "attn_q_norm.weight": (head,),
            "attn_k_norm.weight": (head,),
        },
        "linear_attention": {
            "attn_qkv.weight": (mixed, hidden),
            "attn_gate.weight": (values, hidden),
            "ssm_conv1d.weight": (mixed, CONV_KERNEL),
            "ssm_dt.bias": (linear_heads,),
            "ssm_a": (linear_heads,),
            "ssm_alpha.weight": (linear_heads, hidden),
            "ssm_beta.weight": (linear_heads, hidden),
            "ssm_norm.weight": (linear_head,),
            "ssm_out.weight": (hidden, values),
        },
    }
    return FULL["vocab_size"], hidden, [common | mixers[kind] for kind in FULL["layer_types"]]


ARCHITECTURES = {"kev-0.5b": ("qwen2", _describe_qwen2), "kev-0.8b": ("qwen35", _describe_qwen35)}


def _add_tokenizer(writer: gguf.GGUFWriter, vocabulary_size: int) -> None:
    model = json.loads((QWEN_TOKENIZER / "tokenizer.json").read_text(encoding="utf-8"))["model"]
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    # A raw space is no byte-level symbol, and each one would slow llama.cpp's load with an exception.
    writer.add_token_list(tokens + [f"[spare_{index}]" for index in range(len(tokens), vocabulary_size)])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]])


def _add_weights(writer: gguf.GGUFWriter, shapes: Shapes, precision: gguf.GGMLQuantizationType) -> None:
    """Speed does not depend on the values, so one seeded stretch is converted once and repeated."""
    seeded = np.random.default_rng(0).normal(0, 0.02, 1 << 20).astype(np.float32)
    converted = gguf.quantize(seeded, precision).view(np.uint8)
    for name, shape in shapes.items():
        if name.endswith("norm.weight"):
            writer.add_tensor(name, np.ones(shape, np.float32))
        elif name.endswith("ssm_a"):
            writer.add_tensor(name, np.full(shape, -0.1, np.float32))
        elif len(shape) == 1 or "conv1d" in name:
            writer.add_tensor(name, seeded[: math.prod(shape)].reshape(shape))
        else:
            stored = np.resize(converted, gguf.quant_shape_to_byte_shape(shape, precision))
            writer.add_tensor(name, stored, raw_dtype=precision)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=ARCHITECTURES)
    parser.add_argument("precision", choices=("F16", "BF16", "Q8_0"))
    parser.add_argument("out")
    arguments = parser.parse_args()

    architecture, describe = ARCHITECTURES[arguments.shape]
    writer = gguf.GGUFWriter(arguments.out, architecture)
    vocabulary_size, hidden, layers = describe(writer)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{arguments.precision}"])
    writer.add_context_length(8192)
    writer.add_block_count(len(layers))
    writer.add_embedding_length(hidden)
    writer.add_layer_norm_rms_eps(1e-6)
    _add_tokenizer(writer, vocabulary_size)

    shapes: Shapes = {"token_embd.weight": (vocabulary_size, hidden), "output_norm.weight": (hidden,)}
    shapes |= {f"blk.{index}.{name}": shape for index, layer in enumerate(layers) for name, shape in layer.items()}
    _add_weights(writer, shapes, gguf.GGMLQuantizationType[arguments.precision])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()

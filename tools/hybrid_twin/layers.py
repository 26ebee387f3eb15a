"""Qwen3.5's layers at fixed sizes. They borrow the reference's weights, and none of its arithmetic.

Tensors are [1, tokens, width] between layers. The operations are those of the published export.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from tools.hybrid_twin.shapes import TEMPERATURE

MASKED = -1e4
_EPSILON = 1e-6


def unit_rms(x: Tensor) -> Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + _EPSILON)


def norm(module: Any, x: Tensor) -> Tensor:
    weight: Tensor = module.weight
    return unit_rms(x) * (weight + 1.0)


def size(x: Tensor, axis: int) -> int:
    """A plain number, where tracing would record arithmetic on shapes."""
    return int(x.shape[axis])


def rotary_size(decoder: Any) -> int:
    return int(decoder.config.head_dim * decoder.config.rope_parameters["partial_rotary_factor"])


def causal_bias(tokens: int) -> Tensor:
    return torch.full((tokens, tokens), MASKED).triu(1)


def decode(
    decoder: Any, x: Tensor, rope: tuple[Tensor, Tensor], bias: Tensor, delta_net: Callable[[Any, Tensor], Tensor]
) -> Tensor:
    for layer in decoder.layers:
        normed = norm(layer.input_layernorm, x)
        is_linear = hasattr(layer, "linear_attn")
        x = x + (delta_net(layer.linear_attn, normed) if is_linear else _attend(layer.self_attn, normed, rope, bias))
        normed, mlp = norm(layer.post_attention_layernorm, x), layer.mlp
        x = x + mlp.down_proj(functional.silu(mlp.gate_proj(normed)) * mlp.up_proj(normed))
    return x


def point(model: Any, decide: Tensor, options: Tensor, option_mask: Tensor) -> tuple[Tensor, Tensor]:
    """The pointer head, on the hidden states of the tokens that decide and that close options."""
    query = model.pointer_query(norm(model.decoder.norm, decide))
    keys = model.pointer_key(norm(model.decoder.norm, options))
    scores = (keys * (query if keys.dim() == 2 else query[:, None])).sum(-1)
    scores = scores * model.pointer_key.out_features**-0.5 * (1 / TEMPERATURE)
    logits = torch.where(option_mask > 0.5, scores, torch.full_like(scores, MASKED))
    return logits, logits.softmax(-1)


def _attend(block: Any, x: Tensor, rope: tuple[Tensor, Tensor], bias: Tensor) -> Tensor:
    tokens, width, repeats = size(x, 1), block.head_dim, block.num_key_value_groups

    def shared(heads: Tensor) -> Tensor:
        return heads[:, :, None].expand(1, size(heads, 1), repeats, tokens, width).reshape(1, -1, tokens, width)

    # Each head's query is followed by its output gate.
    both = block.q_proj(x).reshape(1, tokens, -1, 2 * width)
    query = _rotate(norm(block.q_norm, both[..., :width]).transpose(1, 2), *rope)
    key = _rotate(norm(block.k_norm, block.k_proj(x).reshape(1, tokens, -1, width)).transpose(1, 2), *rope)
    value = block.v_proj(x).reshape(1, tokens, -1, width).transpose(1, 2)
    weights = (query @ shared(key).transpose(-1, -2) * width**-0.5 + bias).softmax(-1)
    mixed = (weights @ shared(value)).transpose(1, 2).reshape(1, tokens, -1)
    result: Tensor = block.o_proj(mixed * both[..., width:].reshape(1, tokens, -1).sigmoid())
    return result


def _rotate(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Only the first columns of a head turn."""
    turning = size(cos, 1)
    quarter_turn = torch.cat([-heads[..., turning // 2 : turning], heads[..., : turning // 2]], -1)
    turned = heads[..., :turning] * cos[None, None] + quarter_turn * sin[None, None]
    return torch.cat([turned, heads[..., turning:]], -1)

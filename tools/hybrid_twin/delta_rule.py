"""The gated delta rule of Qwen3.5's linear attention, solved a chunk of tokens at a time.

Per head, memory ← decay · memory, then memory ← memory + key ⊗ rate · (value - key · memory), and the output is
query · memory. Within a chunk, the writes depend on each other through a unit lower-triangular system.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tools.hybrid_twin.layers import size, unit_rms
from tools.hybrid_twin.shapes import CHUNK, CONV_KERNEL


class Terms(NamedTuple):
    """Each is [heads, tokens, width]; the last two have width 1."""

    query: Tensor
    key: Tensor
    value: Tensor
    rate: Tensor
    log_decay: Tensor


def over_row(net: Any, x: Tensor) -> Tensor:
    """The whole layer, on one row of tokens."""
    channels = functional.pad(net.in_proj_qkv(x).transpose(1, 2), (CONV_KERNEL - 1, 0))
    convolved = functional.conv1d(channels, net.conv1d.weight, groups=net.conv_dim).transpose(1, 2)[0]
    reads, _ = scan(terms_of(net, x, convolved), invert_by_blocks)
    return gated_output(net, x, torch.stack(reads, 1).reshape(net.num_v_heads, size(x, 1), -1))


def terms_of(net: Any, x: Tensor, convolved: Tensor) -> Terms:
    """`convolved` is [tokens, channels]: queries, keys and values after the short causal convolution."""
    tokens, heads = size(x, 1), net.num_v_heads
    mixed = functional.silu(convolved)

    def unit_heads(columns: Tensor) -> Tensor:
        vectors = columns.reshape(tokens, net.num_k_heads, -1)
        vectors = vectors * torch.rsqrt((vectors * vectors).sum(-1, keepdim=True) + 1e-6)
        repeated = vectors[:, :, None].expand(tokens, net.num_k_heads, heads // net.num_k_heads, net.head_k_dim)
        return repeated.reshape(tokens, heads, -1).transpose(0, 1)

    log_decay = functional.softplus(net.in_proj_a(x) + net.dt_bias) * -net.A_log.exp()
    return Terms(
        query=unit_heads(mixed[:, : net.key_dim]) * net.head_k_dim**-0.5,
        key=unit_heads(mixed[:, net.key_dim : 2 * net.key_dim]),
        value=mixed[:, 2 * net.key_dim :].reshape(tokens, heads, -1).transpose(0, 1),
        rate=net.in_proj_b(x).sigmoid()[0].transpose(0, 1)[..., None],
        log_decay=log_decay[0].transpose(0, 1)[..., None],
    )


def gated_output(net: Any, x: Tensor, read: Tensor) -> Tensor:
    """`read` is [heads, tokens, width]."""
    tokens = size(x, 1)
    gate = functional.silu(net.in_proj_z(x).reshape(tokens, net.num_v_heads, -1))
    result: Tensor = net.out_proj((net.norm.weight * unit_rms(read.transpose(0, 1)) * gate).reshape(1, tokens, -1))
    return result


def scan(terms: Terms, invert: Callable[[Tensor], Tensor]) -> tuple[list[Tensor], Tensor]:
    """From an empty memory: what each chunk reads, and the memory after the last."""
    heads, tokens = size(terms.key, 0), size(terms.key, 1)
    chunk = min(CHUNK, tokens)
    query, key, value, rate, log_decay = (term.reshape(heads, tokens // chunk, chunk, -1) for term in terms)

    # Sums of decays are products with masks, since differences of running sums lose too much in fp16.
    up_to, before = np.tri(chunk), np.tri(chunk, k=-1)
    between = up_to[:, None, :] * (1 - up_to)[None, :, :]
    since_start, until_end = (_mask(up_to) @ log_decay).exp(), (_mask(1 - up_to) @ log_decay).exp()
    decay = (_mask(between.reshape(-1, chunk)) @ log_decay).reshape(heads, -1, chunk, chunk).exp() * _mask(up_to)

    solved = invert(_mask(np.eye(chunk)) + (key * rate) @ key.transpose(-1, -2) * decay * _mask(before))
    fresh, recalled = solved @ (value * rate), solved @ (key * rate * since_start)
    local, asking, keeping = query @ key.transpose(-1, -2) * decay, query * since_start, key * until_end

    memory = torch.zeros(heads, size(key, 3), size(value, 3))
    reads = []
    for index in range(tokens // chunk):
        written = fresh[:, index] - recalled[:, index] @ memory
        reads.append(asking[:, index] @ memory + local[:, index] @ written)
        memory = memory * since_start[:, index, -1:] + keeping[:, index].transpose(-1, -2) @ written
    return reads, memory


def branch(terms: Terms, memory: Tensor, segment: Tensor, lane: int) -> Tensor:
    """What packed questions read, each going on from `memory`. None may cross a multiple of `lane`."""
    query, key, value, rate, log_decay = terms
    identity = _mask(np.eye(size(segment, 0)))
    total = log_decay.squeeze(-1) @ segment.transpose(0, 1)
    decay = ((total[:, :, None] - total[:, None, :]) * segment + (segment - 1.0) * 1e4).exp()
    since_start = total.exp()[..., None]
    solved = invert_by_masks(identity + (key * rate) @ key.transpose(-1, -2) * decay * (segment - identity), lane)
    written = solved @ (value * rate) - solved @ (key * rate * since_start) @ memory
    return (query * since_start) @ memory + (query @ key.transpose(-1, -2) * decay) @ written


def invert_by_masks(triangle: Tensor, block: int = CHUNK) -> Tensor:
    """Inverts the diagonal blocks of a unit lower triangle, doubling their size up to `block`. The fused spelling."""
    index = np.arange(size(triangle, -1))
    inverse = _mask(np.eye(len(index)))
    for level in range(min(block, len(index)).bit_length() - 1):
        half = index >> level
        corners = triangle * _mask((half[:, None] == half[None, :] + 1) & (half[:, None] % 2 == 1))
        inverse = inverse - (inverse @ corners @ inverse if level else corners)
    return inverse


def invert_by_blocks(triangle: Tensor) -> Tensor:
    """The same inverse, with the blocks cut out into an axis of their own. The row packages' spelling."""
    width = size(triangle, -1)
    flat = triangle.reshape(-1, width, width)
    batch = size(flat, 0)
    inverse = torch.ones(batch, width, 1, 1)
    for half in (1 << level for level in range(width.bit_length() - 1)):
        count = width // (2 * half)
        grid = flat.reshape(batch, count, 2 * half, count, 2 * half)
        corners = (grid * _mask(np.eye(count)[:, None, :, None])).sum(-2)[..., half:, :half]
        pairs = inverse.reshape(batch, count, 2, half, half)
        upper, lower = pairs[:, :, 0], pairs[:, :, 1]
        rows = ([upper, torch.zeros_like(upper)], [-(lower @ (corners @ upper)), lower])
        inverse = torch.cat([torch.cat(row, -1) for row in rows], -2)
    return inverse.reshape(size(triangle, 0), -1, width, width)


def _mask(values: Any) -> Tensor:
    return torch.tensor(np.asarray(values, np.float32))

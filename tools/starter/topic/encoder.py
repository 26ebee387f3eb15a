"""MiniLM with its upper half doubled: one copy stays as pretrained, the other is tuned.

Tuning on a few hundred labels erodes what the backbone knows about all the others. The frozen copy keeps that
knowledge for matching unseen labels; the tuned copy learns tone, and what a question is asking.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 384
HEADS = 12
SHARED_LAYERS = 3
UPPER_LAYERS = 3
MASKED = -1e4
# BERT's 1e-12 is zero in fp16.
NORM_EPSILON = 1e-5
# Emulated, it is many times slower than fp32.
HAS_BFLOAT16 = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


class Tokens(NamedTuple):
    """Token vectors of several segments, right-padded: [segments, tokens, WIDTH], with a 0/1 mask."""

    frozen: Tensor
    tuned: Tensor
    mask: Tensor


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.attention_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.expand = nn.Linear(WIDTH, 4 * WIDTH)
        self.contract = nn.Linear(4 * WIDTH, WIDTH)
        self.output_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)

    def load_pretrained(self, weights: Mapping[str, Tensor], index: int) -> None:
        sources = {
            "attention.self.query": self.query,
            "attention.self.key": self.key,
            "attention.self.value": self.value,
            "attention.output.dense": self.merge,
            "attention.output.LayerNorm": self.attention_norm,
            "intermediate.dense": self.expand,
            "output.dense": self.contract,
            "output.LayerNorm": self.output_norm,
        }
        for source, module in sources.items():
            module.load_state_dict(
                {name: weights[f"encoder.layer.{index}.{source}.{name}"] for name in ("weight", "bias")}
            )

    def forward(self, hidden: Tensor, attention_bias: Tensor) -> Tensor:
        query, key, value = (
            projection(hidden).unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for projection in (self.query, self.key, self.value)
        )
        scores = (query * (WIDTH // HEADS) ** -0.5) @ key.transpose(-1, -2) + attention_bias
        attended = (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)
        hidden = self.attention_norm(hidden + self.merge(attended))
        output: Tensor = self.output_norm(hidden + self.contract(functional.gelu(self.expand(hidden))))
        return output


class Encoder(nn.Module):
    """Reads each segment (a state, an instruction or an option) on its own."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        token_type = weights["embeddings.token_type_embeddings.weight"][0]
        self.words = nn.Embedding.from_pretrained(weights["embeddings.word_embeddings.weight"])
        self.positions = nn.Embedding.from_pretrained(weights["embeddings.position_embeddings.weight"] + token_type)
        self.norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.norm.load_state_dict({name: weights[f"embeddings.LayerNorm.{name}"] for name in ("weight", "bias")})
        upper = range(SHARED_LAYERS, SHARED_LAYERS + UPPER_LAYERS)
        self.shared = _pretrained_layers(weights, range(SHARED_LAYERS))
        self.frozen = _pretrained_layers(weights, upper)
        self.tuned = _pretrained_layers(weights, upper)
        self.requires_grad_(False)
        self.tuned.requires_grad_(True)

    def forward(self, segments: Sequence[Sequence[int]], bfloat16: bool = False) -> list[tuple[Tensor, Tensor]]:
        """Return each segment's frozen and tuned token vectors, [tokens, WIDTH] each."""
        rows = _pack(segments)
        row_length = max(sum(len(segments[index]) for index in row) for row in rows)
        layout: list[tuple[int, int, int]] = []
        owners: list[int | None] = []
        sizes: list[int] = []
        for row in rows:
            cells = [(token, position, index) for index in row for position, token in enumerate(segments[index])]
            layout += cells + [(0, 0, -1)] * (row_length - len(cells))
            owners += [*row, None]
            sizes += [*(len(segments[index]) for index in row), row_length - len(cells)]
        ids, positions, owner = torch.tensor(layout).view(len(rows), row_length, 3).unbind(-1)

        bfloat16 = bfloat16 and HAS_BFLOAT16
        dtype = torch.bfloat16 if bfloat16 else torch.float32
        attention_bias = ((owner[:, None, :, None] != owner[:, None, None, :]) * MASKED).to(dtype)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            shared = _run(self.shared, self.norm(self.words(ids) + self.positions(positions)).to(dtype), attention_bias)
            frozen, tuned = (_run(layers, shared, attention_bias) for layers in (self.frozen, self.tuned))
        pieces = zip(*(hidden.float().flatten(0, 1).split(sizes) for hidden in (frozen, tuned)), strict=True)
        by_segment = dict(zip(owners, pieces, strict=True))
        return [by_segment[index] for index in range(len(segments))]


def pad(encoded: Sequence[tuple[Tensor, Tensor]]) -> Tokens:
    lengths = torch.tensor([len(frozen) for frozen, _ in encoded])
    offsets = torch.arange(int(lengths.max()))
    mask = offsets < lengths[:, None]
    # One gather has a far cheaper backward pass than pad_sequence's many copies.
    index = ((lengths.cumsum(0) - lengths)[:, None] + offsets) * mask
    frozen, tuned = (functional.embedding(index, torch.cat(branch)) for branch in zip(*encoded, strict=True))
    return Tokens(frozen, tuned, mask.float())


def _pretrained_layers(weights: Mapping[str, Tensor], indexes: range) -> nn.ModuleList:
    layers = [Layer() for _ in indexes]
    for layer, index in zip(layers, indexes, strict=True):
        layer.load_pretrained(weights, index)
    return nn.ModuleList(layers)


def _run(layers: nn.ModuleList, hidden: Tensor, attention_bias: Tensor) -> Tensor:
    for layer in layers:
        hidden = layer(hidden, attention_bias)
    return hidden


def _pack(segments: Sequence[Sequence[int]]) -> list[list[int]]:
    """Fill rows with whole segments, longest first, so that almost no work goes on padding."""
    # Few distinct shapes let the CPU library reuse its compiled kernels.
    capacity = -(-max(map(len, segments)) // 16) * 16
    rows: list[list[int]] = []
    room: list[int] = []
    for index in sorted(range(len(segments)), key=lambda index: -len(segments[index])):
        size = len(segments[index])
        row = next((row for row, left in enumerate(room) if left >= size), len(rows))
        if row == len(rows):
            rows.append([])
            room.append(capacity)
        rows[row].append(index)
        room[row] -= size
    return rows

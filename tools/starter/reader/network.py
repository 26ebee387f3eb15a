"""DeBERTa-v3-xsmall, with its relative positions projected once. graph.py is its Core ML twin."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from tools.starter.reader import vocabulary
from tools.starter.topic.encoder import MASKED, NORM_EPSILON

WIDTH = 384
HEADS = 6
LAYERS = 12
# Tokens further apart count as this far. The backbone's own 512 distances would add a fifth to the work.
REACH = 64
DISTANCES = 2 * REACH + 1
SCORE_SCALE = (3 * WIDTH // HEADS) ** -0.5


class Layer(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], index: int, distances: Tensor) -> None:
        super().__init__()
        prefix = f"deberta.encoder.layer.{index}"
        self.query = _linear(weights, f"{prefix}.attention.self.query_proj")
        self.key = _linear(weights, f"{prefix}.attention.self.key_proj")
        self.value = _linear(weights, f"{prefix}.attention.self.value_proj")
        self.merge = _linear(weights, f"{prefix}.attention.output.dense")
        self.attention_norm = _norm(weights, f"{prefix}.attention.output.LayerNorm")
        self.expand = _linear(weights, f"{prefix}.intermediate.dense")
        self.contract = _linear(weights, f"{prefix}.output.dense")
        self.output_norm = _norm(weights, f"{prefix}.output.LayerNorm")
        with torch.no_grad():
            # [HEADS, head width, DISTANCES]. Scaling the queries early keeps every score well inside fp16.
            self.query.weight *= SCORE_SCALE
            self.query.bias *= SCORE_SCALE
            self.distance_keys, self.distance_queries = (
                nn.Parameter(projection(distances).T.reshape(HEADS, -1, DISTANCES).contiguous(), requires_grad=False)
                for projection in (self.key, self.query)
            )

    def forward(self, hidden: Tensor, distance: Tensor, attention_bias: Tensor) -> Tensor:
        query, key, value = (
            projection(hidden).unflatten(-1, (HEADS, -1)).transpose(1, 2).contiguous()
            for projection in (self.query, self.key, self.value)
        )
        distance = distance.expand(len(hidden), HEADS, -1, -1)
        scores = (query @ key.mT).float() + attention_bias
        scores = scores + (query @ self.distance_keys).float().gather(-1, distance)
        scores = scores + (key @ self.distance_queries).float().gather(-1, distance.mT).mT
        attended = (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)
        hidden = self.attention_norm(hidden + self.merge(attended))
        output: Tensor = self.output_norm(hidden + self.contract(functional.gelu(self.expand(hidden))))
        return output


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        weights = load_file(vocabulary.download("model.safetensors"))
        rows = list(vocabulary.sources().values())
        self.words = nn.Embedding.from_pretrained(weights["deberta.embeddings.word_embeddings.weight"][rows].float())
        self.norm = _norm(weights, "deberta.embeddings.LayerNorm")
        table = weights["deberta.encoder.rel_embeddings.weight"].float()
        middle = len(table) // 2
        distances = _norm(weights, "deberta.encoder.LayerNorm")(table[middle - REACH : middle + REACH + 1])
        self.layers = nn.ModuleList(Layer(weights, index, distances) for index in range(LAYERS))
        self.pool = _linear(weights, "pooler.dense")
        # The backbone scores "entailment" and "not entailment". Only their difference matters.
        verdict = {part: weights[f"classifier.{part}"].float() for part in ("weight", "bias")}
        self.verdict = _linear({f"verdict.{part}": both[:1] - both[1:] for part, both in verdict.items()}, "verdict")

    @classmethod
    def from_checkpoint(cls, path: Path) -> "Reader":
        reader = cls()
        reader.load_state_dict(torch.load(path))
        return reader

    @torch.no_grad()
    def blend(self, other: Mapping[str, Tensor], share: float) -> None:
        """Average with another tuning of the same pretrained network. Each tuning began its own head, so ours stays."""
        for name, value in self.named_parameters():
            if not name.startswith(("pool.", "verdict.")):
                value.lerp_(other[name], share)

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        torch.save(self.state_dict(), partial)
        partial.replace(path)

    def forward(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """Return the log odds that each row's claim holds."""
        # Few distinct shapes let the CPU library reuse its compiled kernels.
        length = -(-max(map(len, rows)) // 4) * 4
        ids = torch.tensor([[*row, *[vocabulary.PAD] * (length - len(row))] for row in rows])
        order = torch.arange(length)
        distance = (order[:, None] - order).clamp(-REACH, REACH) + REACH
        attention_bias = (ids == vocabulary.PAD)[:, None, None] * MASKED
        hidden = self.norm(self.words(ids))
        for layer in self.layers:
            hidden = layer(hidden, distance, attention_bias)
        logits: Tensor = self.verdict(functional.gelu(self.pool(hidden[:, 0])))[:, 0].float()
        return logits


def _linear(weights: Mapping[str, Tensor], name: str) -> nn.Linear:
    outputs, inputs = weights[f"{name}.weight"].shape
    layer = nn.Linear(inputs, outputs)
    layer.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return layer


def _norm(weights: Mapping[str, Tensor], name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(WIDTH, NORM_EPSILON)
    layer.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return layer

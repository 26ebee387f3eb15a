"""The starter model in PyTorch: many states against many questions in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from tools.starter.topic import backbone
from tools.starter.topic.encoder import Encoder, pad
from tools.starter.topic.head import Head, Summary

LENGTH = 256
MAX_OPTIONS = 32

Text = tuple[int, ...]
"""A text's token ids, without delimiters."""


@dataclass(frozen=True)
class Prompt:
    instruction: Text
    options: Sequence[Text]
    recall: bool = True


@dataclass(frozen=True)
class Grid:
    """Every prompt is asked of every state."""

    states: Sequence[Text]
    prompts: Sequence[Prompt]


class Starter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rows = backbone.row_encoder()
        self.encoder = Encoder(backbone.pretrained_weights())
        self.head = Head()

    @classmethod
    def from_checkpoint(cls, path: Path) -> "Starter":
        model = cls()
        model.load_state_dict(model.state_dict() | torch.load(path))
        return model.eval()

    def save_checkpoint(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        torch.save({name: value.detach() for name, value in self.named_parameters() if value.requires_grad}, partial)
        partial.replace(path)

    def tokenize(self, text: str) -> Text:
        return tuple(self.rows.tokenize(text))

    def encode(self, texts: Sequence[Text], bfloat16: bool = False) -> list[tuple[Tensor, Tensor]]:
        # All opening delimiters share one embedding, as do the closing ones, so any pair will do.
        segments = [(self.rows.open_id, *text, self.rows.close_id) for text in texts]
        encoded: list[tuple[Tensor, Tensor]] = self.encoder(segments, bfloat16)
        return encoded

    @torch.no_grad()
    def embed(self, texts: Sequence[Text], bfloat16: bool = False) -> Tensor:
        """Return the untuned backbone's unit sentence embeddings."""
        batches = (self.encode(texts[start : start + 64], bfloat16) for start in range(0, len(texts), 64))
        return nn.functional.normalize(torch.stack([frozen.mean(0) for batch in batches for frozen, _ in batch]))

    def forward(self, grids: Sequence[Grid], bfloat16: bool = False) -> list[Tensor]:
        """Return each grid's logits, [states, prompts, options]. A text that recurs is encoded once."""
        texts = list(dict.fromkeys(text for grid in grids for text in (*grid.states, *_prompt_texts(grid))))
        encoded = dict(zip(texts, self.encode(texts, bfloat16), strict=True))
        return [self._score(grid, encoded) for grid in grids]

    def _score(self, grid: Grid, encoded: dict[Text, tuple[Tensor, Tensor]]) -> Tensor:
        index = {text: number for number, text in enumerate(_prompt_texts(grid))}
        summary = self.head.summarize(pad([encoded[text] for text in index]))
        counts = torch.tensor([len(prompt.options) for prompt in grid.prompts])
        slots = int(counts.max())
        instructions = torch.tensor([index[prompt.instruction] for prompt in grid.prompts])
        options = torch.tensor(
            [[index[text] for text in prompt.options] + [0] * (slots - len(prompt.options)) for prompt in grid.prompts]
        )
        logits: Tensor = self.head(
            pad([encoded[state] for state in grid.states]),
            Summary(*(nn.functional.embedding(instructions, vectors) for vectors in summary)),
            Summary(*(nn.functional.embedding(options, vectors) for vectors in summary)),
            (torch.arange(slots) < counts[:, None]).float(),
            torch.tensor([float(prompt.recall) for prompt in grid.prompts]),
        )
        return logits


def _prompt_texts(grid: Grid) -> list[Text]:
    return list(dict.fromkeys(text for prompt in grid.prompts for text in (prompt.instruction, *prompt.options)))

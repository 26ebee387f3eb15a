"""The reference model: transformers' own decoder in fp32, with a pointer head."""

from typing import Any

import torch
from torch import Tensor, nn

from tools.kev_encoding import Row


class ReferenceModel(nn.Module):
    """Reads one unpadded row of any length. It shares no arithmetic with the exported graph."""

    def __init__(self, decoder: Any, pointer_size: int) -> None:
        super().__init__()
        self.decoder = decoder
        self.pointer_query = nn.Linear(decoder.config.hidden_size, pointer_size)
        self.pointer_key = nn.Linear(decoder.config.hidden_size, pointer_size)
        self.requires_grad_(False).eval()

    def forward(self, row: Row) -> Tensor:
        """Return one logit per option."""
        hidden = self.decoder(torch.tensor([row.ids]), use_cache=False).last_hidden_state[0]
        query: Tensor = self.pointer_query(hidden[row.decide_index])
        keys: Tensor = self.pointer_key(hidden[row.option_indexes])
        return keys.mv(query).div(len(query) ** 0.5)

    def probabilities(self, row: Row) -> list[float]:
        return [round(probability, 7) for probability in self(row).softmax(-1).tolist()]

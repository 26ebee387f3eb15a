"""The reference: transformers' own Qwen3.5 decoder in fp32, with d3's bidirectional full attention and its readout."""

from typing import Any

import torch
from torch import Tensor, nn

from tools.d3_twin.prompt import CODES
from tools.hybrid_twin import shapes
from tools.hybrid_twin.reference import make_decoder, seed_weights

# The published ones are 1, which would hide a host that ignores it.
TEMPERATURE = 1.25
SHAPE: dict[str, Any] = shapes.TINY | {
    "vocab_size": 1024,
    # The last token sees every token anyway. Only a second full attention shows what the others saw in the first.
    "layer_types": ["linear_attention", "full_attention"] * 2,
    # d3-mini, too, has twice as many value heads as key heads.
    "linear_num_value_heads": 4,
}


class Reference(nn.Module):
    """Reads one unpadded row."""

    def __init__(self) -> None:
        super().__init__()
        self.decoder = make_decoder(SHAPE)
        self.readout = nn.Linear(SHAPE["hidden_size"], len(CODES), bias=False)
        self.requires_grad_(False).eval()
        seed_weights(self)
        for layer in self.decoder.layers[1::2]:
            # Sharp and loud, or attention over a long row would average out to nothing.
            layer.self_attn.q_norm.weight.data.add_(0.5)
            layer.self_attn.o_proj.weight.data.mul_(8)
        for module in self.decoder.modules():
            if isinstance(module, nn.Linear | nn.Conv1d):
                _make_exact_in_int8(module.weight.data.flatten(1))

    def probabilities(self, ids: list[int], options: int, is_causal: bool = False) -> list[float]:
        # Only masks that are given by layer type replace the causal one.
        sees_all = {"full_attention": torch.zeros(1, 1, len(ids), len(ids)), "linear_attention": None}
        states = self.decoder(torch.tensor([ids]), attention_mask=None if is_causal else sees_all, use_cache=False)
        logits: Tensor = self.readout(states.last_hidden_state[0, -1])[:options]
        return [round(value, 6) for value in logits.div(TEMPERATURE).softmax(-1).tolist()]


def _make_exact_in_int8(rows: Tensor) -> None:
    """Each row becomes whole multiples of a power of two, the largest 127, so the packages lose nothing of it."""
    peaks, places = rows.abs().max(1, keepdim=True)
    steps = (peaks / 127).log2().round().exp2()
    levels = (rows / steps).round().clamp(-127, 127)
    rows.copy_(levels.scatter(1, places, 127 * levels.gather(1, places).sign()) * steps)

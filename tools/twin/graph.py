"""The module that is traced. Each step is spelt so that it converts to the operations of the published packages."""

from typing import Any

import torch
from torch import Tensor, nn

from tools.twin.reference import ReferenceModel

# Stands in for minus infinity; two of them added still fit in fp16.
MASKED = -1e4


class FixedLengthGraph(nn.Module):
    """Holds the reference model's parameters under the same names, and reads one padded row."""

    cos: Tensor
    sin: Tensor
    future_mask: Tensor

    def __init__(self, model: ReferenceModel, length: int) -> None:
        super().__init__()
        self.decoder = model.decoder
        self.pointer_query = model.pointer_query
        self.pointer_key = model.pointer_key
        self.length = length
        self.head_size: int = model.decoder.layers[0].self_attn.head_dim

        exponents = torch.arange(0, self.head_size, 2) / self.head_size
        angles = torch.outer(torch.arange(length).float(), model.decoder.config.rope_theta**-exponents)
        angles = angles.repeat(1, 1, 1, 2)
        self.register_buffer("cos", angles.cos())
        self.register_buffer("sin", angles.sin())
        self.register_buffer("future_mask", torch.full((1, 1, length, length), MASKED).triu(1))
        self.eval()

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, decide_map: Tensor, option_map: Tensor
    ) -> tuple[Tensor, Tensor]:
        is_padding = 1.0 - attention_mask.float()
        score_mask = self.future_mask + is_padding.view(1, 1, 1, self.length) * MASKED
        stream = self.decoder.embed_tokens(input_ids.long())
        for layer in self.decoder.layers:
            stream = stream + self._attend(layer.self_attn, self._rms_norm(layer.input_layernorm, stream), score_mask)
            stream = stream + layer.mlp(self._rms_norm(layer.post_attention_layernorm, stream))
        logits = self._point(self._rms_norm(self.decoder.norm, stream), decide_map, option_map)
        return logits, logits.softmax(-1)

    def _attend(self, attention: Any, stream: Tensor, score_mask: Tensor) -> Any:
        query, key, value = (
            projection(stream).view(1, self.length, -1, self.head_size).transpose(1, 2)
            for projection in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        if hasattr(attention, "q_norm"):
            # Kev 0.6B leaves these two norms as transformers spells them: pow, mean, rsqrt.
            query, key = attention.q_norm(query), attention.k_norm(key)
        query, key = self._rotate(query), self._rotate(key)
        key, value = (heads.repeat_interleave(attention.num_key_value_groups, dim=1) for heads in (key, value))
        scores = (query @ key.transpose(2, 3)) * attention.scaling + score_mask
        mixed = scores.softmax(-1) @ value
        return attention.o_proj(mixed.transpose(1, 2).reshape(1, self.length, -1))

    def _rotate(self, heads: Tensor) -> Tensor:
        in_phase = heads * self.cos
        low, high = heads.chunk(2, dim=-1)
        return in_phase + torch.cat((-high, low), dim=-1) * self.sin

    def _point(self, stream: Tensor, decide_map: Tensor, option_map: Tensor) -> Tensor:
        at_decide, at_options = decide_map @ stream, option_map @ stream
        query, keys = self.pointer_query(at_decide), self.pointer_key(at_options)
        scores = (keys @ query.transpose(1, 2)).squeeze(-1) * self.pointer_key.out_features**-0.5
        is_used = option_map.sum(-1)
        logits: Tensor = scores * is_used + (1.0 - is_used) * MASKED
        return logits

    def _rms_norm(self, norm: Any, stream: Tensor) -> Tensor:
        """x beside -x has mean zero, so its layer norm is x's RMS norm, with no squares to overflow fp16."""
        width = self.decoder.config.hidden_size
        gain: Tensor = norm.weight
        mirrored = torch.cat((stream, -stream), dim=-1)
        return nn.functional.layer_norm(mirrored, (2 * width,), eps=norm.variance_epsilon)[..., :width] * gain

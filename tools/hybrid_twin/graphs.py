"""The two graphs that are exported. `shapes` names each one's inputs, in the order of `forward`."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.hybrid_twin import delta_rule
from tools.hybrid_twin.layers import MASKED, causal_bias, decode, point, rotary_size, size
from tools.hybrid_twin.shapes import CONV_KERNEL, LANE, OPTIONS, QUESTIONS, SLOTS
from tools.twin.reference import ReferenceModel

_LAGS = CONV_KERNEL - 1


class _Graph(nn.Module):
    def __init__(self, model: ReferenceModel, tokens: int, **shapes: tuple[int, ...]) -> None:
        super().__init__()
        self.model = model
        rope = (tokens, rotary_size(model.decoder))
        self.shapes = {"hidden": (1, tokens, model.decoder.config.hidden_size), "cos": rope, "sin": rope, **shapes}
        self.eval()


class RowGraph(_Graph):
    """The state and one question. Padding comes after both, so causality alone hides it."""

    def __init__(self, model: ReferenceModel, tokens: int, options: int) -> None:
        super().__init__(
            model, tokens, decide_onehot=(1, tokens), option_onehot=(options, tokens), option_mask=(options,)
        )
        self.bias = causal_bias(tokens)[None, None]

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        hidden, cos, sin, decide_onehot, option_onehot, option_mask = inputs
        states = decode(self.model.decoder, hidden, (cos, sin), self.bias, delta_rule.over_row)[0]
        return point(self.model, decide_onehot @ states, option_onehot @ states, option_mask)


class FusedGraph(_Graph):
    """A padded state, then questions end to end, each of which goes on from the state's last real token."""

    def __init__(self, model: ReferenceModel, state_tokens: int) -> None:
        super().__init__(
            model,
            state_tokens + SLOTS,
            valid=(state_tokens,),
            tail_onehot=(_LAGS, state_tokens),
            segment=(SLOTS, SLOTS),
            lag_keep=(_LAGS, SLOTS),
            lag_tail=(_LAGS, SLOTS, _LAGS),
            decide_onehot=(QUESTIONS, SLOTS),
            option_onehot=(QUESTIONS, OPTIONS, SLOTS),
            option_mask=(QUESTIONS, OPTIONS),
        )
        self.split = state_tokens
        self.state_bias = causal_bias(state_tokens + SLOTS)[:state_tokens].clone()

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        hidden, cos, sin, valid, tail_onehot, segment, lag_keep, lag_tail, decide_onehot, option_onehot, mask = inputs
        split = self.split

        def delta_net(net: Any, x: Tensor) -> Tensor:
            channels = net.in_proj_qkv(x)[0]
            state, questions = channels[:split], channels[split:]
            tail, taps = tail_onehot @ state, net.conv1d.weight[:, 0]
            sums = [state * taps[:, _LAGS], questions * taps[:, _LAGS]]
            for lag in range(1, CONV_KERNEL):
                earlier = _delayed(questions, lag) * lag_keep[lag - 1][:, None] + lag_tail[lag - 1] @ tail
                for part, values in enumerate([_delayed(state, lag), earlier]):
                    sums[part] = sums[part] + values * taps[:, _LAGS - lag]

            terms = delta_rule.terms_of(net, x, torch.cat(sums))
            query, key, value, rate, log_decay = (term[:, :split] for term in terms)
            # Padding neither writes to the memory nor lets it decay.
            real = delta_rule.Terms(query, key, value, rate * valid[:, None], log_decay * valid[:, None])
            reads, memory = delta_rule.scan(real, delta_rule.invert_by_masks)
            reads.append(delta_rule.branch(delta_rule.Terms(*(t[:, split:] for t in terms)), memory, segment, LANE))
            return delta_rule.gated_output(net, x, torch.cat(reads, 1))

        unseen = [((1.0 - valid) * MASKED)[None].expand(SLOTS, split), (1.0 - segment) * MASKED]
        bias = torch.cat([self.state_bias, torch.cat(unseen, 1)])
        states = decode(self.model.decoder, hidden, (cos, sin), bias, delta_net)[0, split:]
        return point(self.model, decide_onehot @ states, option_onehot @ states, mask)


def _delayed(rows: Tensor, lag: int) -> Tensor:
    return functional.pad(rows[: size(rows, 0) - lag], (0, 0, lag, 0))

"""Turns encoded states, instructions and options into logits. graph_head.py is its Core ML twin.

An option's logit is the sum of:
- match: how near the option is to the state, which decides among topics and intents;
- level x evidence: where the option sits on a scale ("no" low, "yes" high) times how far the state bears out
  the instruction, which decides yes/no questions and ratings;
- a bias, which lets "other" and middle levels win when nothing else does.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.starter.topic.encoder import MASKED, NORM_EPSILON, WIDTH, Tokens

READING_WIDTH = 128
LOOKUP_WIDTH = 64
ROLE_WIDTH = 96
# Small enough to leave a unit vector alone, large enough to be a normal fp16 number.
UNIT_EPSILON = 1e-4
# Cosines differ by tenths, logits by units.
COSINE_SCALE = 10.0
# Length shifts a yes/no answer, and the shift was not trained on long states.
MAX_LENGTH_SEEN = 256


class Summary(NamedTuple):
    """Three vectors for each segment."""

    meaning: Tensor
    """The backbone's own sentence embedding."""
    focus: Tensor
    """The same frozen token vectors under learned weights, which skip framing such as "Is this about"."""
    style: Tensor
    """The tuned branch's mean."""


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.15)
        self.salience = _constant(nn.Linear(WIDTH, 1), 0.0)
        self.lookup_query = _constant(nn.Linear(WIDTH, LOOKUP_WIDTH), 0.0)
        self.lookup_key = nn.Linear(WIDTH, LOOKUP_WIDTH)
        self.reading = nn.Linear(WIDTH, READING_WIDTH)
        self.gist = nn.Linear(WIDTH, READING_WIDTH)
        self.instruction_probe = nn.Linear(WIDTH, READING_WIDTH)
        self.option_probe = _constant(nn.Linear(WIDTH, READING_WIDTH), 0.0)
        # Both mixes weigh the three cosines; the instruction's also sees the state's length.
        self.option_mix = nn.Linear(3, 1)
        self.instruction_mix = nn.Linear(4, 1)
        self.option_mix.load_state_dict({"weight": torch.tensor([[0.8, 0.8, 0.4]]), "bias": torch.tensor([-4.0])})
        self.instruction_mix.load_state_dict(
            {"weight": torch.tensor([[0.3, 0.8, 0.6, 0.0]]), "bias": torch.tensor([-3.5])}
        )
        self.instruction_gate = _constant(nn.Linear(WIDTH, 1), 1.0)
        self.role_of_option = nn.Linear(WIDTH, ROLE_WIDTH)
        self.role_of_peers = nn.Linear(WIDTH, ROLE_WIDTH)
        self.role_of_instruction = nn.Linear(WIDTH, ROLE_WIDTH)
        self.role_of_place = nn.Linear(2, ROLE_WIDTH)
        self.level = _constant(nn.Linear(ROLE_WIDTH, 1), 0.0)
        self.bias = _constant(nn.Linear(ROLE_WIDTH, 1), 0.0)
        # Per question: how far to trust similarity, and whether the options' order is a scale.
        self.match_gate = _constant(nn.Linear(ROLE_WIDTH, 1), 2.0)
        self.order_gate = _constant(nn.Linear(ROLE_WIDTH, 1), -1.0)

    def summarize(self, tokens: Tokens) -> Summary:
        even = (tokens.mask / tokens.mask.sum(-1, keepdim=True))[:, None]
        salient = (self.salience(tokens.tuned).squeeze(-1) + (1 - tokens.mask) * MASKED).softmax(-1)[:, None]
        style = functional.layer_norm(even @ tokens.tuned, (WIDTH,), eps=NORM_EPSILON)
        return Summary(
            _unit(even @ tokens.frozen)[:, 0], _unit(salient @ tokens.frozen)[:, 0], self.dropout(style[:, 0])
        )

    def forward(self, states: Tokens, instructions: Summary, options: Summary, used: Tensor, recall: Tensor) -> Tensor:
        """Score S states against Q questions of K option slots, giving [S, Q, K].

        `used` [Q, K] marks real options. `recall` [Q] is 1 except in training, where 0 hides what was learned
        about particular labels so that similarity alone must answer, as it must for an unseen label.
        """
        state = self.summarize(states)
        state_units = _unit(states.frozen)
        padding = (1 - states.mask)[:, :, None] * MASKED

        def cosines(texts: Summary) -> Tensor:
            meaning, focus = texts.meaning.flatten(0, -2), texts.focus.flatten(0, -2)
            nearest_token = (state_units @ focus.T + padding).amax(1)
            stacked = torch.stack([state.meaning @ meaning.T, state.focus @ focus.T, nearest_token], -1)
            return COSINE_SCALE * stacked.view(-1, *texts.focus.shape[:-1], 3)

        # The instruction chooses which of the state's tokens to read.
        lookup = self.lookup_key(states.tuned) @ self.lookup_query(instructions.style).T * LOOKUP_WIDTH**-0.5
        attention = (lookup + COSINE_SCALE * 0.5 * state_units @ instructions.focus.T + padding).softmax(1)
        reading = attention.transpose(1, 2) @ self.reading(states.tuned)
        reading = reading + self.gist(COSINE_SCALE * state.meaning)[:, None]
        reading = self.dropout(reading) * READING_WIDTH**-0.5 * recall[:, None]

        log_length = states.mask.sum(-1).clamp(max=MAX_LENGTH_SEEN).log()[:, None, None].expand(-1, len(used), 1) - 3
        relevance = self.instruction_mix(torch.cat([cosines(instructions), log_length], -1))
        evidence = self.instruction_gate(instructions.style).sigmoid() * relevance
        evidence = evidence + (reading * self.instruction_probe(instructions.style)).sum(-1, keepdim=True)

        count = used.sum(-1, keepdim=True)
        share = (used / count)[:, None]
        place = (2 * used.cumsum(-1) - 1) / count - 1
        role = functional.gelu(
            self.role_of_option(options.style)
            + self.role_of_peers(share @ options.style)
            + self.role_of_instruction(instructions.style)[:, None]
            + self.role_of_place(torch.stack([place, place.square()], -1))
        )
        question_role = share @ role
        level = self.level(role)[..., 0] + self.order_gate(question_role)[..., 0].sigmoid() * place
        match = self.match_gate(question_role)[..., 0].sigmoid() * self.option_mix(cosines(options))[..., 0]
        match = match + torch.einsum("sqd,qkd->sqk", reading, self.option_probe(options.style))
        logits: Tensor = match + level * evidence + self.bias(role)[..., 0]
        return logits.masked_fill(used == 0, MASKED)


def _unit(vectors: Tensor) -> Tensor:
    return vectors * torch.rsqrt(vectors.square().sum(-1, keepdim=True) + UNIT_EPSILON)


def _constant(layer: nn.Linear, value: float) -> nn.Linear:
    """Start a layer at a constant, so that training begins near plain embedding similarity."""
    nn.init.zeros_(layer.weight)
    nn.init.constant_(layer.bias, value)
    return layer

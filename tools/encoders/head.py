"""The multilingual model's head. src/families/multilingual/head.ts is the same in TypeScript.

The encoder is frozen, and gives one unit vector each for the text, the instruction and every option. An option's logit
has two parts: how near the text is to the option or the instruction, and how it reads on a few learned traits, such as
tone. Neither can tell a fact from its denial, so a gate limits the logits of questions that look like facts.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, ROLE, TRAITS, GATE = 384, 96, 24, 48
# A unit vector's values are small, so they are scaled up for the layers that read them.
GAIN = 8.0
NEARNESS = 15.0
# The widest gap between the logits of a question about a fact: at most 65% for a yes or a no.
FACT_SPREAD = 0.6


class Question(NamedTuple):
    instruction: Tensor
    """All zeros if there is none."""
    options: Tensor
    is_yes_no: bool


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.centre = nn.Parameter(torch.zeros(WIDTH))
        self.traits = nn.Linear(WIDTH, TRAITS)
        self.role = nn.Linear(3 * WIDTH + 3, ROLE)
        # From an option's role: its weights for the traits, its nearness, the instruction's nearness, and a bias.
        self.weights = nn.Linear(ROLE, TRAITS + 3)
        self.gate = nn.Sequential(nn.Linear(2 * WIDTH + 2, GATE), nn.Tanh(), nn.Linear(GATE, 1))
        # From calibration: the shares of these logits and of the plain cosine, for choices and for yes/no questions.
        self.register_buffer("mix", torch.tensor([[1.0, 0.0], [1.0, 0.0]]))
        nn.init.zeros_(self.weights.weight)
        nn.init.zeros_(self.weights.bias)

    def forward(self, texts: Tensor, question: Question, uses_traits: bool = True) -> Tensor:
        """The logits before calibration: [texts, options]."""
        instruction, options, is_yes_no = question
        count = len(options)
        place = torch.linspace(-1, 1, count)[:, None]
        words = torch.cat(
            [options - options.mean(0), options.mean(0).expand(count, -1), instruction.expand(count, -1)], 1
        )
        facts = torch.cat([place, place.square(), torch.full_like(place, is_yes_no)], 1)
        role = functional.relu(self.role(torch.cat([self._dropped(words), facts], 1)))
        by_trait, by_option, by_instruction, bias = self.weights(role).split([TRAITS, 1, 1, 1], 1)

        def direction(vectors: Tensor) -> Tensor:
            return functional.normalize(vectors - self.centre, dim=-1)

        aims = 2 * by_option.sigmoid() * direction(options) + by_instruction * direction(instruction)
        logits = NEARNESS * direction(texts) @ aims.T + bias.T
        return logits + torch.tanh(self.traits(self._dropped(texts))) @ by_trait.T if uses_traits else logits

    def opinions(self, texts: Tensor, question: Question) -> Tensor:
        """These logits, and the plain cosine's, which does better on unfamiliar topics: [texts, options, 2]."""
        return torch.stack([self(texts, question), NEARNESS * texts @ question.options.T], -1)

    def gate_inputs(self, question: Question) -> Tensor:
        mean = question.options.mean(0)
        return torch.cat([GAIN * question.instruction, GAIN * mean, torch.tensor([mean.norm(), question.is_yes_no])])

    def answer(self, texts: Tensor, question: Question) -> Tensor:
        """The logits that kev-serve gives."""
        logits = self.opinions(texts, question) @ self.get_buffer("mix")[int(question.is_yes_no)]
        spread = (logits.amax(1) - logits.amin(1))[:, None]
        limited = FACT_SPREAD * torch.tanh(spread / 2) / spread.clamp_min(1e-6)
        can_judge = self.gate(self.gate_inputs(question)) > 0
        return logits * (1 if can_judge else limited)

    def _dropped(self, vectors: Tensor) -> Tensor:
        return functional.dropout(GAIN * vectors, 0.3, self.training)

"""Decides from a question alone whether the reader runs, and how its scores mix with the topic network's."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.starter.topic.encoder import WIDTH
from tools.starter.topic.head import COSINE_SCALE, Summary

# What a question asks about: subject or tone, a fact, or something of both, such as what the writer wants.
TOPIC, BOTH, FACT = range(3)
FEW_OPTIONS = 5
MAX_READ_OPTIONS = 8
_HIDDEN = 64


class Mix(NamedTuple):
    topic: Tensor
    reader: Tensor
    yes: Tensor
    """Added to the logit of "yes"."""

    def logits(self, topic_logits: Tensor, scores: Tensor, yes_no: bool) -> Tensor:
        """`scores` has the reader's log odds for each claim."""
        read = self.reader * scores
        return self.topic * topic_logits + (functional.pad(read + self.yes, (1, 0)) if yes_no else read)


def features(instruction: Summary, options: Summary, yes_no: bool) -> Tensor:
    meaning = options.meaning.mean(0)
    # Options that differ by a fact lie close together, which makes their mean long.
    numbers = torch.tensor([float(yes_no), math.log(len(options.meaning)), COSINE_SCALE * float(meaning.norm())])
    vectors = [COSINE_SCALE * instruction.meaning, instruction.style, COSINE_SCALE * meaning, options.style.mean(0)]
    return torch.cat([*vectors, numbers])


class Gate(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(4 * WIDTH + 3, _HIDDEN)
        self.kind = nn.Linear(_HIDDEN, 3)
        # [choice or yes/no, kind, Mix]
        self.mixes = nn.Parameter(torch.tensor([[1.0, 0.3, 0], [0.4, 0.7, 0], [0.1, 0.9, 0]]).repeat(2, 1, 1))
        # The reader runs while TOPIC is less likely than this: with few options, and with more, which cost more.
        self.read_below = nn.Parameter(torch.tensor([0.9, 0.05]), requires_grad=False)

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.kind(functional.gelu(self.hidden(inputs)))
        return logits

    def reads(self, kinds: Tensor, options: int) -> bool:
        """`kinds` holds the three kinds' probabilities."""
        return 2 <= options <= MAX_READ_OPTIONS and bool(kinds[TOPIC] < self.read_below[int(options > FEW_OPTIONS)])

    def mix(self, kinds: Tensor, yes_no: bool) -> Mix:
        return Mix(*(kinds @ self.mixes[int(yes_no)]).split(1, -1))

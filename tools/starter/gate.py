"""Decides from a question alone whether the reader is needed, and how its scores mix with the topic network's."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.starter.topic.encoder import WIDTH
from tools.starter.topic.head import COSINE_SCALE, Summary

# What a question asks about: subject or tone, a fact, or something of both, such as what the writer wants.
TOPIC, BOTH, FACT = range(3)
_MOST_OPTIONS_SEEN = 8
_HIDDEN = 64
# With this chance of TOPIC, the topic network answers alone wherever it is that sure.
TOPIC_QUESTION = 0.9
SURE_ALONE = 0.7
# It learned from texts of about this many tokens, and is too sure of longer ones.
_USUAL_TOKENS = 16
# Reading takes a row for each option, so beyond this many, length alone is no reason to read.
_FEW_OPTIONS = 4


class Mix(NamedTuple):
    topic: Tensor
    reader: Tensor
    yes: Tensor
    """Added to the logit of "yes"."""

    def logits(self, topic_logits: Tensor, scores: Tensor, yes_no: bool) -> Tensor:
        """`scores` has the reader's log odds for each claim."""
        read = self.reader * scores
        return self.topic * topic_logits + (functional.pad(read + self.yes, (1, 0)) if yes_no else read)


def alone(kinds: Tensor, topic_logits: Tensor, tokens: int) -> Tensor | None:
    """The question's logits, if the reader is not needed."""
    logits = topic_logits * min(1, math.sqrt(_USUAL_TOKENS / tokens))
    judged = topic_logits if len(logits) > _FEW_OPTIONS else logits
    return logits if kinds[TOPIC] >= TOPIC_QUESTION and judged.softmax(-1).max() >= SURE_ALONE else None


def features(instruction: Summary, options: Summary, yes_no: bool) -> Tensor:
    meaning = options.meaning.mean(0)
    # Options that differ by a fact lie close together, which makes their mean long.
    count = min(len(options.meaning), _MOST_OPTIONS_SEEN)
    numbers = torch.tensor([float(yes_no), math.log(count), COSINE_SCALE * float(meaning.norm())])
    vectors = [COSINE_SCALE * instruction.meaning, instruction.style, COSINE_SCALE * meaning, options.style.mean(0)]
    return torch.cat([*vectors, numbers])


class Gate(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(4 * WIDTH + 3, _HIDDEN)
        self.kind = nn.Linear(_HIDDEN, 3)
        # [choice or yes/no, kind, Mix]
        self.mixes = nn.Parameter(torch.tensor([[0.4, 0.6, 0], [0.3, 0.6, 0], [0.1, 0.7, 0]]).repeat(2, 1, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.kind(functional.gelu(self.hidden(inputs)))
        return logits

    def mix(self, kinds: Tensor, yes_no: bool) -> Mix:
        return Mix(*(kinds @ self.mixes[int(yes_no)]).split(1, -1))

"""The whole starter as the host runs it on a request that fits, in PyTorch with the weights as they are stored."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from tools.starter import gate
from tools.starter.gate import Gate
from tools.starter.quantize import round_to_stored
from tools.starter.reader import rows
from tools.starter.reader.network import UNSAID, YES, Reader, log_odds
from tools.starter.topic import released
from tools.starter.topic.encoder import Tokens, pad
from tools.starter.topic.head import Summary
from tools.starter.topic.model import LENGTH

PIECE_TOKENS = LENGTH - 2

Rows = Sequence[Sequence[int]]


class Question(NamedTuple):
    instruction: str
    options: tuple[str, ...]
    yes_no: bool


class Prepared(NamedTuple):
    """All that depends on the question alone."""

    instruction: Summary
    options: Summary
    features: Tensor
    kinds: Tensor
    claims: list[list[int]]
    """Empty where the reader does not run."""


class Model:
    def __init__(self, reader: Reader, question_gate: Gate) -> None:
        self.topics, self.reader, self.gate = released.load(), reader, question_gate
        round_to_stored(reader)
        # The two packages. half_precision.py puts their programs here.
        self.run_topics: Callable[[Rows], list[tuple[Tensor, Tensor]]] = self.topics.encoder
        self.run_reader: Callable[[Rows], Tensor] = reader
        self.summary = cache(self._summary)
        self.encode = lru_cache(1024)(self._encode)

    @torch.no_grad()
    def _encode(self, text: str) -> Tokens:
        """A long text is encoded in pieces, each with its own delimiters, whose token vectors are joined."""
        ids, markers = self.topics.tokenize(text), self.topics.rows
        starts = range(0, max(len(ids), 1), PIECE_TOKENS)
        pieces = self.run_topics([(markers.open_id, *ids[at : at + PIECE_TOKENS], markers.close_id) for at in starts])
        frozen, tuned = (torch.cat(branch) for branch in zip(*pieces, strict=True))
        return pad([(frozen, tuned)])

    @torch.no_grad()
    def _summary(self, text: str) -> Summary:
        return self.topics.head.summarize(self._encode(text))

    @torch.no_grad()
    def prepare(self, question: Question) -> Prepared:
        instruction = self.summary(question.instruction)
        options = Summary(*(torch.cat(part) for part in zip(*map(self.summary, question.options), strict=True)))
        features = gate.features(Summary(*(part[0] for part in instruction)), options, question.yes_no)
        kinds = self.gate(features).softmax(-1)
        claims = rows.claims(*question) if self.gate.reads(kinds, len(question.options)) else []
        return Prepared(instruction, options, features, kinds, claims if all(claims) else [])

    @torch.no_grad()
    def topic_logits(self, state: Tokens, prepared: Prepared) -> Tensor:
        options = Summary(*(part[None] for part in prepared.options))
        used = torch.ones(options.meaning.shape[:2])
        logits: Tensor = self.topics.head(state, prepared.instruction, options, used, torch.ones(1))[0, 0]
        return logits / released.TEMPERATURE

    @torch.no_grad()
    def scores(self, state: str, claims: Rows) -> Tensor:
        """Each claim's log odds, in the passage that is likeliest to speak of it."""
        verdicts = torch.stack(
            [self.run_reader([rows.row(one, claim) for claim in claims]) for one in rows.passages(state)]
        )
        return log_odds(verdicts, YES).gather(0, log_odds(verdicts, UNSAID).argmin(0, keepdim=True))[0]

    @torch.no_grad()
    def logits(self, state: str, question: Question) -> Tensor:
        prepared = self.prepare(question)
        topic_logits = self.topic_logits(self.encode(state), prepared)
        if not prepared.claims:
            return topic_logits
        mix = self.gate.mix(prepared.kinds, question.yes_no)
        return mix.logits(topic_logits, self.scores(state, prepared.claims), question.yes_no)

"""The whole starter as the host runs it, in PyTorch with the weights as they are stored.

The request must fit, and have no boilerplate or guidance: only the host tells those from the rest.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from tools.starter import gate
from tools.starter.gate import Gate
from tools.starter.quantize import round_to_stored
from tools.starter.reader import rows
from tools.starter.reader.network import Reader
from tools.starter.topic import released
from tools.starter.topic.encoder import Tokens, pad
from tools.starter.topic.head import COSINE_SCALE, UNIT_EPSILON, Summary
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
    kinds: Tensor
    can_read: bool


class Model:
    def __init__(self, reader: Reader, question_gate: Gate) -> None:
        self.topics, self.reader, self.gate = released.load(), reader, question_gate
        round_to_stored(reader)
        # The two packages. half_precision.py puts their programs here.
        self.run_topics: Callable[[Rows], list[tuple[Tensor, Tensor]]] = self.topics.encoder
        self.run_reader: Callable[[Rows], Tensor] = reader
        self.summary = cache(self._summary)
        self.prepare = lru_cache(1024)(self._prepare)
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
    def _prepare(self, question: Question) -> Prepared:
        instruction = self.summary(question.instruction)
        options = Summary(*(torch.cat(part) for part in zip(*map(self.summary, question.options), strict=True)))
        features = gate.features(Summary(*(part[0] for part in instruction)), options, question.yes_no)
        kinds = self.gate(features).softmax(-1)
        can_read = len(question.options) > 1 and all(rows.claims(*question))
        return Prepared(instruction, options, kinds, can_read)

    @torch.no_grad()
    def topic_logits(self, state: str, question: Question) -> Tensor:
        prepared = self.prepare(question)
        options = Summary(*(part[None] for part in prepared.options))
        used = torch.ones(options.meaning.shape[:2])
        logits: Tensor = self.topics.head(self.encode(state), prepared.instruction, options, used, torch.ones(1))[0, 0]
        return logits / released.TEMPERATURE

    def _nearness(self, state: str, focus: Tensor) -> Tensor:
        """Return [tokens, texts]."""
        tokens = self.encode(state).frozen[0]
        return COSINE_SCALE * (tokens @ focus.T) * (tokens.square().sum(-1, keepdim=True) + UNIT_EPSILON).rsqrt()

    def _excerpt(self, state: str, question: Question, options: Tensor) -> list[int]:
        """A sentence is as relevant as its token that is nearest to the instruction or to one of these options."""
        prepared = self.prepare(question)
        near = self._nearness(state, torch.cat([prepared.instruction.focus, prepared.options.focus[options]])).amax(-1)
        inner = [value for at, value in enumerate(near.tolist()) if (at + 1) % LENGTH > 1]
        sentences, relevance = [], []
        for sentence in rows.sentences(state):
            if count := len(self.topics.tokenize(sentence)):
                sentences.append(rows.state_tokens(sentence))
                relevance.append(max([0, *inner[:count]]))
                del inner[:count]
        return rows.excerpt(sentences, question.yes_no, relevance)

    @torch.no_grad()
    def scores(self, state: str, question: Question, topic_logits: Tensor) -> Tensor:
        """Each claim's log odds. An option that is left off the shortlist gets the worst."""
        claims = rows.claims(*question)
        if question.yes_no:
            return self.run_reader([rows.row(self._excerpt(state, question, torch.tensor([1])), claims[0])])
        mentions = self._nearness(state, self.prepare(question).options.focus).amax(0)
        by_turns = torch.stack([topic_logits, mentions], 1).argsort(dim=0, descending=True, stable=True).flatten()
        shortlist = torch.tensor([*dict.fromkeys(by_turns.tolist())][: rows.MOST_OPTIONS_READ])
        excerpt = self._excerpt(state, question, shortlist)
        read = self.run_reader([rows.row(excerpt, claims[at]) for at in shortlist])
        return read.min().repeat(len(claims)).scatter(0, shortlist, read)

    @torch.no_grad()
    def logits(self, state: str, question: Question) -> Tensor:
        prepared, topic_logits = self.prepare(question), self.topic_logits(state, question)
        if not prepared.can_read:
            return topic_logits
        if (alone := gate.alone(prepared.kinds, topic_logits, self.encode(state).frozen.shape[1])) is not None:
            return alone
        mix = self.gate.mix(prepared.kinds, question.yes_no)
        return mix.logits(topic_logits, self.scores(state, question, topic_logits), question.yes_no)

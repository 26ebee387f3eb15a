"""Requests of exact token counts, on each side of every limit of the packages."""

import json
import random
from collections.abc import Sequence
from typing import Any

from tools.kev_encoding import RowEncoder, render_question

Json = dict[str, Any]


class _Writer:
    """Writes seeded text of words that are one token each."""

    def __init__(self, encoder: RowEncoder, vocabulary: Sequence[str]) -> None:
        self._encoder = encoder
        self._random = random.Random(0)
        words = sorted(" " + token[1:] for token in vocabulary if token.startswith("Ġ") and token[1:].isalpha())
        self._words = [word for word in words if word.isascii() and len(encoder.tokenize(word)) == 1]

    def text(self, tokens: int) -> str:
        text = "".join(self._random.choices(self._words, k=tokens))
        assert len(self._encoder.tokenize(text)) == tokens
        return text

    def question(self, tokens: int, options: int = 2) -> Json:
        """It takes a delimiter at each end, and three tokens an option. Only a scale's options may repeat."""
        if options <= len(self._words):
            question: Json = {"type": "choice", "criteria": dict.fromkeys(self._random.sample(self._words, options))}
        else:
            question = {"type": "score", "criteria": self._random.choices(self._words, k=options)}
        instructions = self.text(tokens - 2 - 3 * options)
        question = {"type": question["type"], "instructions": instructions, "criteria": question["criteria"]}
        assert len(self._encoder.branch(render_question("", question))[0]) == tokens
        return question

    def request(self, state_tokens: int, *sizes: tuple[int, int]) -> str:
        """A state's count includes its delimiter."""
        questions = {f"q{index}": self.question(*size) for index, size in enumerate(sizes)}
        return json.dumps({"state": self.text(state_tokens - 1), "questions": questions})


def long_requests(encoder: RowEncoder, vocabulary: Sequence[str]) -> dict[str, str]:
    """Each request's text, by name. Only the fast graph takes these whole."""
    writer = _Writer(encoder, vocabulary)
    return {
        "state-1500": writer.request(1500, (20, 3), (300, 4), (9, 2), (250, 5), (31, 5)),
        "row-8192": writer.request(8192 - 30, (30, 4)),
        "options-255": writer.request(300, (12, 2), (800, 255)),
    }


def boundary_requests(encoder: RowEncoder, vocabulary: Sequence[str]) -> dict[str, str]:
    """Each request's text, by name."""
    writer = _Writer(encoder, vocabulary)
    requests = {}

    def add(name: str, state_tokens: int, *sizes: tuple[int, int]) -> None:
        requests[name] = writer.request(state_tokens, *sizes)

    for tokens in (1, 2, 3, 4, 32, 33, 64, 65, 128, 129, 192, 193, 256, 257, 384, 385):
        add(f"state-{tokens}", tokens, (20, 3), (9, 2), (31, 5))
    for count in (12, 16, 17):
        add(f"questions-{count}", 40, *[(11, 2)] * count)
    for count in (16, 17, 80):
        add(f"options-{count}", 20, (3 * count + 8, count))
    add("ends-at-slot-128", 20, (100, 3), (28, 4), (64, 3))
    add("would-cross-slot-128", 20, (100, 3), (29, 4), (35, 3))
    add("would-pass-slot-192", 20, (100, 3), (29, 4), (36, 3))
    for tokens in (128, 129):
        add(f"question-{tokens}", 20, (tokens, 3))
    for tokens in (512, 513, 1024):
        add(f"row-{tokens}", tokens - 30, (30, 4))
    add("fused-and-rows", 50, (15, 2), (60, 17), (12, 3), (140, 2), (20, 4))
    add("too-long", 1100, (30, 4), (50, 3))
    return requests

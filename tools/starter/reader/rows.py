"""What the reader is shown: a passage of the state, then a claim made from the question."""

import re
from collections.abc import Sequence
from itertools import groupby

from tools.starter.reader.vocabulary import CLOSE, OPEN, UNKNOWN, tokenize

LENGTH = 256
PASSAGE_TOKENS = 189
CLAIM_TOKENS = 64
INSTRUCTION_TOKENS = 40
_SENTENCE_BREAK = re.compile(r"(?<=[.?!]) |(?<=[^\n])(?=\n)")


def claims(instruction: str, options: Sequence[str], yes_no: bool) -> list[list[int]]:
    """One claim for a yes/no question, and otherwise one for each option."""
    asked = tokenize(instruction) if instruction else []
    if yes_no and options[1] == "yes":
        return [asked[-CLAIM_TOKENS:]]
    answers = options[1:] if yes_no else options
    return [(asked[-INSTRUCTION_TOKENS:] + tokenize(answer))[:CLAIM_TOKENS] for answer in answers]


def passages(state: str) -> list[list[int]]:
    """Fill passages with whole sentences or lines. One that is too long by itself is split. Unknown runs count once."""
    found: list[list[int]] = [[]]
    for sentence in filter(str.strip, _SENTENCE_BREAK.split(state)):
        ids = [id_ for id_, run in groupby(tokenize(sentence)) for _ in ([0] if id_ == UNKNOWN else run)]
        for start in range(0, len(ids), PASSAGE_TOKENS):
            piece = ids[start : start + PASSAGE_TOKENS]
            if len(found[-1]) + len(piece) > PASSAGE_TOKENS:
                found.append([])
            found[-1] += piece
    return found


def row(passage: Sequence[int], claim: Sequence[int]) -> list[int]:
    return [OPEN, *passage, CLOSE, *claim, CLOSE]

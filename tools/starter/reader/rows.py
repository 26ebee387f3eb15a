"""What the reader is shown: an excerpt of the state, then a claim made from the question."""

import re
from collections.abc import Sequence
from itertools import groupby

from tools.starter.reader.vocabulary import CLOSE, OPEN, UNKNOWN, tokenize

LENGTH = 256
EXCERPT_TOKENS = 189
CHOICE_EXCERPT_TOKENS = 96
MOST_OPTIONS_READ = 6
OPENING_BONUS = 3
CLAIM_TOKENS = 64
INSTRUCTION_TOKENS = 40
_SENTENCE_BREAK = re.compile(r"(?<=[.?!]) |(?<=[^\n])(?=\n)")
_PIECE = re.compile(r".{1,300}(?= |\Z)|.[^ ]*", re.DOTALL)


def claims(instruction: str, options: Sequence[str], yes_no: bool) -> list[list[int]]:
    """One claim for a yes/no question, and otherwise one for each option. Any guidance must stand first."""
    asked, is_bare = tokenize(instruction) if instruction else [], yes_no and options[1] == "yes"
    room = CLAIM_TOKENS if is_bare else INSTRUCTION_TOKENS
    if len(asked) > room:
        asked = asked[: room // 2] + asked[-room // 2 :]
    if is_bare:
        return [asked]
    return [(asked + tokenize(answer))[:CLAIM_TOKENS] for answer in (options[1:] if yes_no else options)]


def state_tokens(text: str) -> list[int]:
    """A run of unknown characters counts once."""
    return [id_ for id_, run in groupby(tokenize(text)) for _ in ([0] if id_ == UNKNOWN else run)]


def sentences(state: str) -> list[str]:
    """Sentences and lines, with long ones divided at spaces."""
    return [piece for sentence in filter(str.strip, _SENTENCE_BREAK.split(state)) for piece in _PIECE.findall(sentence)]


def excerpt(sentences: Sequence[list[int]], yes_no: bool, relevance: Sequence[float]) -> list[int]:
    """The most relevant sentences that fit, in the text's order."""
    left, kept = EXCERPT_TOKENS if yes_no else CHOICE_EXCERPT_TOKENS, dict[int, list[int]]()
    for at in sorted(range(len(sentences)), key=lambda at: -relevance[at] - OPENING_BONUS / (1 + at)):
        if len(sentences[at]) <= left or not kept:
            kept[at] = sentences[at][:left]
            left -= len(sentences[at])
    return [id_ for at in sorted(kept) for id_ in kept[at]]


def row(passage: Sequence[int], claim: Sequence[int]) -> list[int]:
    return [OPEN, *passage, CLOSE, *claim, CLOSE]

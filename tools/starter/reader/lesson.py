"""One training or validation question about one state."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

YES_NO = ("no", "yes")
Part = Literal["train", "validation"]


@dataclass(frozen=True)
class Lesson:
    state: str
    instruction: str
    answer: int
    options: tuple[str, ...] = YES_NO
    belief: float | None = None
    """The teachers' probability that the last option holds. Without one, `answer` is certain."""


def part_of(text: str) -> Part:
    """Keep a tenth of the written material out of training, to fit the gate on."""
    return "validation" if zlib.crc32(text.encode()) % 10 == 0 else "train"


def is_yes_no(options: Sequence[str]) -> bool:
    """Whether these are the options of a noul question, as the product renders them."""
    return [option.split(":")[0] for option in options] == list(YES_NO)

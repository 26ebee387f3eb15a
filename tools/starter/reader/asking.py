"""Turns a statement about a text into the forms in which callers ask it."""

import random
import re
from typing import NamedTuple

from tools.starter.wording import ASKING, FOLDER


class Predicate(NamedTuple):
    text: str
    """Starts with {it}, for the text, or {they}, for its writer. A verb in the present tense follows."""
    example: str = ""

    @property
    def holds_of_a_part(self) -> bool:
        """Whether one sentence can make it true of a longer text. What a text "is" depends on all of it."""
        return self.text.split(" ")[1] != "is"

    def statement(self, it: str, they: str) -> str:
        return f"{self.text.format(it=it, they=they)}."

    def question(self, it: str, they: str) -> str:
        subject, verb, *rest = self.text.split(" ")
        words = ["Is", subject] if verb == "is" else ["Does", subject, _base_form(verb)]
        return f"{' '.join(words + rest).format(it=it, they=they)}?"

    def asked(self, rng: random.Random) -> str:
        it, they = rng.choice(ASKING["it"]), rng.choice(ASKING["they"])
        if rng.random() < 0.85:
            return self.question(it, they)
        return str(rng.choice(ASKING["checks"])).format(self.statement(it, they)[:-1])


def _base_form(verb: str) -> str:
    return (
        "have" if verb == "has" else re.sub(r"((?<=sh)e|(?<=ch)e|(?<=ss)e|(?<=x)e)?s$", "", re.sub("ies$", "ys", verb))
    )


_LINES = (FOLDER / "predicates.txt").read_text(encoding="utf-8").splitlines()
PREDICATES = [Predicate(*line.split(" ~ ")) for line in _LINES if not line.startswith(";")]

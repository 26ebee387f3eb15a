"""Lessons from the real texts that teach.py labelled."""

import json
import math
import random
import zlib
from pathlib import Path
from typing import NamedTuple

from tools.starter.reader.asking import PREDICATES, Predicate
from tools.starter.reader.lesson import Lesson
from tools.starter.reader.material import records_in
from tools.starter.wording import ASKING, PURPOSES

# The backbone's logits are twice as wide as flan-t5's, and it says no too often.
ENTAILMENT_WEIGHT, ENTAILMENT_SHIFT = 0.5, 1.0
CLEAR = 0.2
# The two teachers are often wrong on the texts that are hardest, so a label that only they gave is drawn less.
TEACHERS_ALONE = 0.25
SURE = 0.97


class Label(NamedTuple):
    text: str
    belief: float
    trust: float


def _belief(flan: float, entailment: float) -> float:
    return 1 / (1 + math.exp(-flan - ENTAILMENT_WEIGHT * (entailment + ENTAILMENT_SHIFT)))


def _in_some_form(rng: random.Random, state: str, predicate: Predicate, belief: float, name: str = "") -> Lesson:
    """As a yes/no question, as one option of a choice, or as guidance that a bare question refers to."""
    statement, form = predicate.statement(rng.choice(ASKING["it"]), rng.choice(ASKING["they"]))[:-1], rng.random()
    if form < (0.35 if name else 0.15):
        means = rng.choice([statement, predicate.text.split(" ", 1)[1].removeprefix("is ").removeprefix("about ")])
        options = [name, f"{name}: {means}"] if name else [means, f"{rng.choice(ASKING['names'])}: {means}"]
        return Lesson(state, rng.choice(ASKING["choose"]), 0, (rng.choice(options),), belief)
    instruction = rng.choice(ASKING["defined"]).format(statement) if form > 0.95 else predicate.asked(rng)
    return Lesson(state, instruction, int(belief > 0.5), belief=belief)


class Taught:
    def __init__(self, rng: random.Random, labels: Path) -> None:
        self._rng = rng
        opinions = {
            (predicate, checksum): belief
            for predicate, *groups in records_in("second-opinions.txt")
            for group, belief in zip(groups, (SURE, 1 - SURE, 0.5), strict=True)
            for checksum in group.split()
        }
        self._labels = {one: [Label(one.example, SURE, 1)] for one in PREDICATES}
        predicates = {one.text: one for one in PREDICATES}
        for row in map(json.loads, labels.read_text(encoding="utf-8").splitlines()):
            opinion = opinions.get((row["predicate"], f"{zlib.crc32(row['text'].encode()):08x}"))
            belief = opinion or _belief(row["flan"], row["entailment"])
            trust = 1 if opinion in (SURE, 1 - SURE) or belief < CLEAR / 4 else TEACHERS_ALONE
            self._labels[predicates[row["predicate"]]].append(Label(row["text"], belief, trust))

    def draw(self) -> Lesson:
        """Yes is about as likely as no for every question, so that the wording alone tells the reader nothing."""
        rng = self._rng
        predicate = rng.choice(PREDICATES)
        labels, side = self._labels[predicate], rng.random() < 0.5
        weights = [one.trust * (one.belief if side else 1 - one.belief) ** 2 for one in labels]
        [(state, belief, _)] = rng.choices(labels, weights)
        unrelated = [one.text for one in labels if one.belief < CLEAR and one.text != state]
        if predicate.holds_of_a_part and len(unrelated) >= 3 and rng.random() < 0.2:
            parts = [state, *rng.sample(unrelated, rng.choice([1, 1, 2, 3]))]
            state = rng.choice([" ", "\n"]).join(rng.sample(parts, len(parts)))
        return _in_some_form(rng, state, predicate, belief)


def purpose(rng: random.Random) -> Lesson:
    """From wording/purposes.toml."""
    [group] = rng.choices(list(PURPOSES.values()), [len(group) for group in PURPOSES.values()])
    asked, other = rng.sample(list(group.values()), 2)
    holds = rng.random() < 0.5
    state = " ".join(rng.sample((asked if holds else other)["texts"], rng.choice([1, 1, 1, 2])))
    return _in_some_form(rng, state, Predicate(rng.choice(asked["said"])), float(holds), rng.choice(asked["names"]))

"""Benchmarks of reading: one question, like states, opposite answers."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tools.kev_encoding import option_text, render
from tools.starter.benchmarks import Benchmark, Case
from tools.starter.reader.lesson import YES_NO, part_of
from tools.starter.reader.material import CHOICES, FACTS, VALIDATION_CHOICES, VALIDATION_FACTS
from tools.starter.wording import PROBES


def _pairs(question: str, yes: Sequence[str], no: Sequence[str]) -> list[Case]:
    return [Case(state, question, YES_NO, answer) for answer, states in enumerate((no, yes)) for state in states]


def _among(cases: list[Case], fillers: Sequence[str], count: int) -> list[Case]:
    rng, hidden = random.Random(count), []
    for case in cases:
        sentences = rng.sample(fillers, count) if count <= len(fillers) else rng.choices(fillers, k=count)
        sentences.insert(rng.randint(0, count), case.state)
        hidden.append(case._replace(state=" ".join(sentences)))
    return hidden


def validation() -> Iterator[Benchmark]:
    """The model-written material that the reader did not train on."""
    facts = VALIDATION_FACTS + [fact for fact in FACTS if part_of(fact.questions[0]) == "validation"]
    cases = [case for fact in facts for case in _pairs(fact.questions[0], fact.true, fact.false)]
    cases += [case for fact in facts for one in fact.opposites[:1] for case in _pairs(one, fact.false, fact.true)]
    yield Benchmark("Contrast pairs", True, cases)
    choices = VALIDATION_CHOICES + [choice for choice in CHOICES if part_of(choice.instructions[0]) == "validation"]
    cases = [
        Case(state, choice.instructions[0], tuple(one.names[0] for one in choice.options), answer)
        for choice in choices
        for answer, option in enumerate(choice.options)
        for state in option.states
    ]
    yield Benchmark("Choices and scales by a fact", True, cases)


def _choice(entry: dict[str, Any]) -> Case:
    names, answer = list(entry["options"]), entry["answer"]
    described = isinstance(entry["options"], dict)
    options = tuple(option_text(name, entry["options"][name] if described else None) for name in names)
    return Case(
        render(entry["state"]), entry["question"], options, answer if isinstance(answer, int) else names.index(answer)
    )


def held_out(path: Path) -> Iterator[Benchmark]:
    """The test suite's cases, written apart from the training material and on other subjects."""
    file = json.loads(path.read_text(encoding="utf-8"))

    def cases(entries: list[dict[str, Any]]) -> list[Case]:
        return [case for one in entries for case in _pairs(one["question"], [render(one["yes"])], [render(one["no"])])]

    pairs = cases(file["pairs"])
    yield Benchmark("Contrast pairs", True, pairs)
    yield Benchmark("Among 4 other sentences", True, _among(pairs, file["fillers"], 4))
    yield Benchmark("Among 40 other sentences", True, _among(pairs, file["fillers"], 40))
    yield Benchmark("Contrast pairs in JSON", True, cases(file["json"]))
    yield Benchmark("Choices and scales by a fact", True, [_choice(entry) for entry in file["choices"]])


def probes() -> Iterator[Benchmark]:
    for name, tables in PROBES.items():
        yield Benchmark(
            name, True, [case for one in tables for case in _pairs(one["question"][0], one["yes"], one["no"])]
        )

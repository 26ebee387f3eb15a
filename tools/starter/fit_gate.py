"""Fit the gate's mixes, which also calibrate the answers, on rows that neither network trained on."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tools.starter import contrasts, host, real_text, stored
from tools.starter.benchmarks import Benchmark, benchmarks
from tools.starter.gate import Gate
from tools.starter.reader.lesson import is_yes_no
from tools.starter.reference import Model, Question

ROWS_PER_TOPIC_SET = 40
# Beside a real task's weight of 1. They are easy, and more of them would make every answer too sure.
WRITTEN_WEIGHT = 1.0
# Holds a mix near its starting value where few rows bear on it.
MIX_PRIOR = 2.0


class Answered(NamedTuple):
    kinds: Tensor
    yes_no: bool
    topic_logits: Tensor
    scores: Tensor
    answer: int
    weight: float


def answers(model: Model, benchmark: Benchmark, weight: float) -> Iterator[Answered]:
    """Run the reader whatever the gate says, so that the mix for topics is fitted too."""
    for case in benchmark.cases:
        question = Question(case.instruction, case.options, is_yes_no(case.options))
        kinds, topic_logits = model.prepare(question).kinds, model.topic_logits(case.state, question)
        scores = model.scores(case.state, question, topic_logits)
        yield Answered(kinds, question.yes_no, topic_logits, scores, case.answer, weight / len(benchmark.cases))


def validation(data: Path, repositories: Path) -> Iterator[tuple[Benchmark, float]]:
    for benchmark in real_text.benchmarks(repositories, "validation"):
        yield host.without_boilerplate(benchmark), 1
    for benchmark in benchmarks(data, "validation", ROWS_PER_TOPIC_SET):
        if benchmark.held_out:
            yield benchmark, 0.5
    for benchmark in contrasts.validation():
        yield benchmark, WRITTEN_WEIGHT


def fit_mixes(gate: Gate, rows: list[Answered]) -> None:
    groups: dict[tuple[bool, int], list[Answered]] = {}
    for row in rows:
        groups.setdefault((row.yes_no, len(row.topic_logits)), []).append(row)
    start = Gate().mixes.detach()
    gate.mixes.data.copy_(start)
    optimizer = torch.optim.Adam([gate.mixes], 0.02)
    for _ in range(300):
        loss = MIX_PRIOR * (gate.mixes - start).square().sum()
        for (yes_no, _), group in groups.items():
            kinds, _, topic_logits, scores, right, weights = zip(*group, strict=True)
            logits = gate.mix(torch.stack(kinds), yes_no).logits(torch.stack(topic_logits), torch.stack(scores), yes_no)
            loss = loss + functional.cross_entropy(logits, torch.tensor(right), reduction="none") @ torch.tensor(
                weights
            )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        gate.mixes.data[..., :2].clamp_(min=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled sets")
    parser.add_argument("--repositories", type=Path, required=True, help="folder of cloned repositories")
    parser.add_argument("--reader", type=Path, required=True)
    parser.add_argument("--gate", type=Path, required=True, help="file to write")
    arguments = parser.parse_args()
    model = stored.load(arguments.reader, None)
    groups = validation(arguments.data, arguments.repositories)
    fit_mixes(model.gate, [row for benchmark, weight in groups for row in answers(model, benchmark, weight)])
    print(model.gate.mixes.detach())
    torch.save(model.gate.state_dict(), arguments.gate)


if __name__ == "__main__":
    main()

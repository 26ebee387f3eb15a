"""Print the model card's tables, for starter-1 and the starter, from the weights as they are stored."""

import argparse
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from tools.starter import contrasts, stored
from tools.starter.benchmarks import Benchmark, Case, benchmarks, fit_state
from tools.starter.reader import public
from tools.starter.reader.lesson import is_yes_no
from tools.starter.reference import Model, Question
from tools.starter.topic.encoder import pad
from tools.starter.topic.evaluate import calibration_error, print_row
from tools.starter.topic.model import Prompt

_COLUMNS = ("Rows", "Majority", "starter-1", "ECE", "starter", "ECE", "Read", "Yeses found", "False alarms")


class Outcome(NamedTuple):
    old: Tensor
    new: Tensor
    was_read: bool


@cache
@torch.no_grad()
def answer(model: Model, case: Case) -> Outcome:
    question = Question(case.instruction, case.options, is_yes_no(case.options))
    prepared, tokenize = model.prepare(question), model.topics.tokenize
    new = model.logits(case.state, question)
    # starter-1 cuts the state to fit one row with the question.
    state = fit_state(tokenize(case.state), Prompt(tokenize(case.instruction), [tokenize(one) for one in case.options]))
    is_same = not prepared.claims and state == tokenize(case.state)
    old = new if is_same else model.topic_logits(pad(model.topics.encode([state])), prepared)
    return Outcome(old.softmax(-1), new.softmax(-1), bool(prepared.claims))


def _scores(probabilities: Iterable[Tensor], answers: Tensor) -> tuple[float, float]:
    confidence, chosen = (torch.stack(part) for part in zip(*(one.max(0) for one in probabilities), strict=True))
    correct = (chosen == answers).float()
    return float(correct.mean()), calibration_error(confidence, correct)


def print_table(model: Model, title: str, group: Iterable[Benchmark]) -> None:
    print()
    print_row(title, *_COLUMNS)
    print("|---|" + "--:|" * len(_COLUMNS))
    for benchmark in group:
        cases, answers = benchmark.cases, benchmark.answers
        old, new, was_read = zip(*(answer(model, case) for case in cases), strict=True)
        labels = [case.options[case.answer] for case in cases]
        rates: list[object] = ["-", "-"]
        if all(is_yes_no(case.options) for case in cases):
            said_yes = torch.stack(new).argmax(-1).float()
            rates = [float(said_yes[answers == truth].mean()) for truth in (1, 0)]
        majority = max(map(labels.count, set(labels))) / len(cases)
        figures = [*_scores(old, answers), *_scores(new, answers), sum(was_read) / len(cases)]
        print_row(benchmark.name, len(cases), majority, *figures, *rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled sets")
    stored.add_arguments(parser)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--contrasts", type=Path, default=Path("test/fixtures/reading/cases.json"), help="for test")
    parser.add_argument("--rows", type=int, help="most rows of each public set")
    arguments = parser.parse_args()
    data, is_test = arguments.data, arguments.split == "test"
    model = stored.load(arguments.reader, arguments.gate)
    reading = contrasts.held_out(arguments.contrasts) if is_test else contrasts.validation(public.everyday(data))
    print_table(model, "Reading", [*reading, *contrasts.inference(data, arguments.split)])
    everything = list(benchmarks(data, arguments.split, arguments.rows))
    print_table(model, "Held out", [one for one in everything if one.held_out])
    print_table(model, "Trained on", [one for one in everything if not one.held_out])
    if is_test:
        print_table(model, "Probes", contrasts.probes())


if __name__ == "__main__":
    main()

"""Step 4: print the model card's tables, from the weights as the package stores them."""

import argparse
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from tools.starter.benchmarks import Benchmark, Case, benchmarks, model_logits, similarity_scores
from tools.starter.quantize import round_to_stored
from tools.starter.topic.model import Starter

CALIBRATION_BINS = 10


class Scores(NamedTuple):
    majority: float
    accuracy: float
    confidence: float
    calibration_error: float


def calibration_error(confidence: Tensor, correct: Tensor) -> float:
    """The mean gap between the top probability and accuracy, over equal-width bins."""
    bins = (confidence * CALIBRATION_BINS).long().clamp(max=CALIBRATION_BINS - 1)
    return float(torch.bincount(bins, confidence - correct).abs().sum() / len(correct))


def measure(model: Starter, benchmark: Benchmark, temperature: float) -> Scores:
    answers = benchmark.answers
    labels = [case.options[case.answer] for case in benchmark.cases]
    confidence, chosen = (model_logits(model, benchmark.cases) / temperature).softmax(-1).max(-1)
    correct = (chosen == answers).float()
    return Scores(
        majority=max(map(labels.count, set(labels))) / len(labels),
        accuracy=float(correct.mean()),
        confidence=float(confidence.mean()),
        calibration_error=calibration_error(confidence, correct),
    )


def baseline_accuracy(untuned: Starter, cases: list[Case]) -> float:
    answers = torch.tensor([case.answer for case in cases])
    return float((similarity_scores(untuned, cases).argmax(-1) == answers).float().mean())


def print_held_out(model: Starter, group: list[Benchmark], temperature: float) -> None:
    untuned = Starter()
    _print_header("Similarity")
    for benchmark in group:
        baseline = baseline_accuracy(untuned, benchmark.baseline) if benchmark.baseline else "-"
        print_row(*_describe(benchmark), baseline, *measure(model, benchmark, temperature))


def print_trained(model: Starter, group: list[Benchmark], temperature: float) -> None:
    _print_header()
    measured = []
    for benchmark in group:
        measured.append(measure(model, benchmark, temperature))
        print_row(*_describe(benchmark), *measured[-1])
    print_row("Mean", "", "", *torch.tensor(measured).mean(0).tolist())


def _describe(benchmark: Benchmark) -> tuple[str, int, int]:
    return benchmark.name, len(benchmark.cases), len(benchmark.cases[0].options)


def _print_header(*baselines: str) -> None:
    figures = ["Rows", "Options", *baselines, "Majority", "Starter", "Mean top probability", "ECE"]
    print()
    print_row("Set", *figures)
    print("|---|" + "--:|" * len(figures))


def print_row(*cells: object) -> None:
    texts = [f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled sets")
    parser.add_argument("--checkpoint", type=Path, required=True)
    parser.add_argument("--temperature", type=float, required=True)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--rows", type=int, help="most rows of each set")
    arguments = parser.parse_args()
    model = Starter.from_checkpoint(arguments.checkpoint)
    round_to_stored(model)
    everything = list(benchmarks(arguments.data, arguments.split, arguments.rows))
    print_held_out(model, [one for one in everything if one.held_out], arguments.temperature)
    print_trained(model, [one for one in everything if not one.held_out], arguments.temperature)


if __name__ == "__main__":
    main()

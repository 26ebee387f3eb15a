"""Step 2: print the temperature that best fits the validation rows."""

import argparse
from pathlib import Path

import torch
from torch.nn.functional import cross_entropy

from tools.starter.benchmarks import benchmarks, model_logits
from tools.starter.quantize import round_to_stored
from tools.starter.topic.model import Starter

ROWS_PER_BENCHMARK = 300


def fit_temperature(model: Starter, data: Path) -> float:
    """Minimise log loss, giving the held-out sets as much say as the trained ones: callers bring new labels."""
    candidates = torch.arange(0.5, 3, 0.01)
    losses: dict[bool, list[torch.Tensor]] = {False: [], True: []}
    for benchmark in benchmarks(data, "validation", ROWS_PER_BENCHMARK):
        logits, answers = model_logits(model, benchmark.cases, bfloat16=True), benchmark.answers
        losses[benchmark.held_out].append(torch.stack([cross_entropy(logits / t, answers) for t in candidates]))
    trained, held_out = (torch.stack(group).mean(0) for group in losses.values())
    return float(candidates[(trained + held_out).argmin()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled sets")
    parser.add_argument("--checkpoint", type=Path, required=True)
    arguments = parser.parse_args()
    model = Starter.from_checkpoint(arguments.checkpoint)
    round_to_stored(model)
    print(f"{fit_temperature(model, arguments.data):.2f}")


if __name__ == "__main__":
    main()

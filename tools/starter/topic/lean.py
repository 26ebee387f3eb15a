"""Shift a trained head towards plain similarity, which is what answers for labels that it has never seen."""

import argparse
from pathlib import Path

import torch

# Both were chosen on validation rows.
SIMILARITY_GAIN = 0.8
LEARNED_MATCH_SHARE = 0.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--checkpoint", type=Path, required=True, help="file to write")
    arguments = parser.parse_args()
    weights = torch.load(arguments.source)
    weights["head.option_mix.weight"][0, 0] += SIMILARITY_GAIN
    for part in ("weight", "bias"):
        weights[f"head.option_probe.{part}"] *= LEARNED_MATCH_SHARE
    torch.save(weights, arguments.checkpoint)


if __name__ == "__main__":
    main()

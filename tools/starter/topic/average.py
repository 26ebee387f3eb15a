"""Average checkpoints of one training history. Later ones fit the trained labels better, earlier ones new labels."""

import argparse
from pathlib import Path

import torch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--checkpoint", type=Path, required=True, help="file to write")
    arguments = parser.parse_args()
    sources = [torch.load(path) for path in arguments.sources]
    mean = {name: torch.stack([source[name] for source in sources]).mean(0) for name in sources[0]}
    torch.save(mean, arguments.checkpoint)


if __name__ == "__main__":
    main()

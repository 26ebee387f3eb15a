"""Write a model folder that holds a twin, its tokenizer and its expected probabilities."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args

from tools.twin.build import copy_tokenizer, write_twin
from tools.twin.errors import TwinError
from tools.twin.presets import PRESETS, Weights


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.twin", description=__doc__)
    parser.add_argument("--preset", required=True, choices=PRESETS)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the model folder to write")
    parser.add_argument("--weights", choices=get_args(Weights), help="e8: int8 embedding; w8: int8 matrices too")
    parser.add_argument("--tokenizer", type=Path, metavar="DIR", help="holds tokenizer.json and tokenizer_config.json")
    parser.add_argument("--base", metavar="MODEL", help="Hub id or folder of a decoder to use instead of a seeded one")
    arguments = parser.parse_args()

    preset = PRESETS[arguments.preset]
    preset = replace(
        preset, weights=arguments.weights or preset.weights, tokenizer=arguments.tokenizer or preset.tokenizer
    )
    try:
        write_twin(preset, arguments.out, arguments.base)
        copy_tokenizer(preset.tokenizer, arguments.out)
    except (TwinError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

"""Rewrite the committed tiny twins and the tokenizer that they share."""

from tools.twin.build import write_twin
from tools.twin.presets import TINY_PRESETS, TINY_TOKENIZER, TWIN_FIXTURES
from tools.twin.tiny_tokenizer import write_tiny_tokenizer


def main() -> None:
    write_tiny_tokenizer(TINY_TOKENIZER)
    for name, preset in TINY_PRESETS.items():
        write_twin(preset, TWIN_FIXTURES / name)


if __name__ == "__main__":
    main()

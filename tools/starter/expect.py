"""Refresh the answers that the engines are tested against, keeping each file's requests and texts."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from tools.kev_encoding import render_request
from tools.starter import stored
from tools.starter.reference import Model, Question
from tools.starter.topic import backbone


def read_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def questions(request_text: str) -> Iterator[tuple[str, str, Question]]:
    """Each question of a request, after its id and the state."""
    request, entries = render_request(request_text), json.loads(request_text)["questions"]
    for one in request.questions:
        question = Question(one.instruction_text, tuple(one.option_texts), entries[one.id]["type"] == "noul")
        yield one.id, request.state_text, question


def _rounded(values: torch.Tensor) -> list[float]:
    return [round(value, 6) for value in values.tolist()]


def _expected(model: Model, id_: str, state: str, question: Question) -> dict[str, Any]:
    return {
        "id": id_,
        "probabilities": _rounded(model.logits(state, question).softmax(-1)),
    }


@torch.no_grad()
def _original_embedding(text: str) -> list[float]:
    """From the publisher's weights and transformers' own code, so that it checks the int8 copy independently."""
    tokens = AutoTokenizer.from_pretrained(backbone.REPOSITORY)(text, return_tensors="pt")
    mean = AutoModel.from_pretrained(backbone.REPOSITORY)(**tokens).last_hidden_state[0].mean(0)
    return _rounded(mean / mean.norm())


def _write_lines(path: Path, lines: list[dict[str, Any]]) -> None:
    texts = [json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines]
    path.write_text("".join(texts), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stored.add_arguments(parser)
    parser.add_argument("--model-dir", type=Path, required=True)
    arguments = parser.parse_args()
    model = stored.load(arguments.reader, arguments.gate)
    path = arguments.model_dir / "reference.jsonl"
    cases = read_lines(path)
    for case in cases:
        case["questions"] = [_expected(model, *one) for one in questions(case["request_text"])]
    _write_lines(path, cases)
    path = arguments.model_dir / "embeddings.jsonl"
    _write_lines(path, [{**line, "embedding": _original_embedding(line["text"])} for line in read_lines(path)])


if __name__ == "__main__":
    main()

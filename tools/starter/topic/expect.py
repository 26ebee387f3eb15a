"""Step 5: refresh the rows and probabilities that the engines are tested against, keeping the file's requests."""

import argparse
import json
from pathlib import Path
from typing import Any

import torch

from tools.kev_encoding import Question, render_request
from tools.starter.benchmarks import fit_state
from tools.starter.quantize import round_to_stored
from tools.starter.topic.model import LENGTH, MAX_OPTIONS, Grid, Prompt, Starter


@torch.no_grad()
def expected(model: Starter, temperature: float, state: str, question: Question) -> dict[str, Any]:
    prompt = Prompt(model.tokenize(question.instruction_text), [model.tokenize(text) for text in question.option_texts])
    (logits,) = model([Grid([fit_state(model.tokenize(state), prompt)], [prompt])])
    return {
        "id": question.id,
        "ids": model.rows.row(state, question, LENGTH, MAX_OPTIONS).ids,
        "probabilities": [round(value, 6) for value in (logits[0, 0] / temperature).softmax(-1).tolist()],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", type=Path, required=True)
    parser.add_argument("--temperature", type=float, required=True)
    parser.add_argument("--fixture", type=Path, required=True, help="JSON lines with `name` and `request_text`")
    arguments = parser.parse_args()
    model = Starter.from_checkpoint(arguments.checkpoint)
    round_to_stored(model)
    with arguments.fixture.open(encoding="utf-8") as file:
        cases = [json.loads(line) for line in file]
    for case in cases:
        request = render_request(case["request_text"])
        case["questions"] = [
            expected(model, arguments.temperature, request.state_text, one) for one in request.questions
        ]
    lines = [json.dumps(case, ensure_ascii=False, separators=(",", ":")) + "\n" for case in cases]
    arguments.fixture.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()

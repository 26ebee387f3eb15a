"""Write a twin of d3 as a model folder, with the reference's tokens and probabilities in `expected.jsonl`."""

import argparse
import json
import re
from bisect import bisect_right
from pathlib import Path
from typing import Any

from tools.d3_twin.folder import BUCKETS, write_folder
from tools.d3_twin.prompt import SPECIAL_TOKENS, Json, option_texts, render
from tools.d3_twin.reference import SHAPE, Reference
from tools.d3_twin.samples import prompt_requests, sized_requests
from tools.d3_twin.tokenizer import read_tokenizer, write_tokenizer
from tools.twin.presets import REPOSITORY

_WINDOW = max(BUCKETS)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.d3_twin", description=__doc__)
    parser.add_argument("--out", type=Path, default=REPOSITORY / "test/fixtures/d3-tiny")
    out: Path = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)

    requests = prompt_requests()
    prompts = [
        render(request["state"], question)
        for request in map(json.loads, requests.values())
        for question in request["questions"].values()
    ]
    write_tokenizer(out / "tokenizer.json", prompts, SHAPE["vocab_size"])
    tokenizer = read_tokenizer(out / "tokenizer.json")

    def ids_of(state: Any, question: Json) -> list[int]:
        return list(tokenizer.encode(render(state, question)).ids)

    def cut_to_fit(state: Any, question: Json) -> list[int]:
        """A state that is too long ends with its last word that fits, and the prompt is tokenized again."""
        ids = ids_of(state, question)
        if len(ids) <= _WINDOW:
            return ids
        starts = [state[: word.end()] for word in re.finditer(r"\w+", state)]
        fitting = bisect_right(starts, _WINDOW, key=lambda start: len(ids_of(start, question)))
        return ids_of(starts[fitting - 1], question)

    model = Reference()
    write_folder(out, model, pad_id=tokenizer.token_to_id(SPECIAL_TOKENS[0]))

    def expected(state: Any, key: str, question: Json) -> Json:
        ids, options = cut_to_fit(state, question), len(option_texts(question))
        causal = model.probabilities(ids, options, is_causal=True)
        return {"id": key, "row": model.probabilities(ids, options), "causal": causal, "ids": ids}

    requests |= sized_requests(lambda state, question: len(ids_of(state, question)), list(BUCKETS))
    with (out / "expected.jsonl").open("w", encoding="utf-8") as file:
        for name, text in requests.items():
            request = json.loads(text)
            questions = [expected(request["state"], *each) for each in request["questions"].items()]
            line = {"name": name, "request_text": text, "questions": questions}
            print(json.dumps(line, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main()

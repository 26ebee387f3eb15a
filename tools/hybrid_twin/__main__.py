"""Write a twin of Kev 0.8B as a model folder, with the reference's probabilities in `expected.jsonl`."""

import argparse
import json
import shutil
from pathlib import Path

from tokenizers import Tokenizer

from tools.hybrid_twin import shapes
from tools.hybrid_twin.folder import write_folder
from tools.hybrid_twin.reference import make_reference, probabilities
from tools.hybrid_twin.samples import boundary_requests, long_requests
from tools.kev_encoding import Row, RowEncoder, render_request
from tools.twin.presets import REPOSITORY, TINY_TOKENIZER
from tools.twin.samples import sample_requests

_WINDOW = max(tokens for tokens, _ in shapes.ROW_BUCKETS)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.hybrid_twin", description=__doc__)
    parser.add_argument("--out", type=Path, default=REPOSITORY / "test/fixtures/kev-0.8b-tiny")
    parser.add_argument(
        "--full-size", action="store_true", help="Qwen3.5-0.8B's shape, with one fused function and no rows"
    )
    parser.add_argument("--expected-only", action="store_true", help="keep the packages, whose hashes tests pin")
    arguments = parser.parse_args()

    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(TINY_TOKENIZER / "tokenizer.json", out / "tokenizer.json")
    encoder = RowEncoder.from_folder(out)
    vocabulary = list(Tokenizer.from_file(str(out / "tokenizer.json")).get_vocab())
    texts = boundary_requests(encoder, vocabulary) | dict(list(sample_requests().items())[:4])
    if arguments.full_size:
        texts = {name: texts[name] for name in ("questions-12",)}

    def rows_of(text: str, window: int | None) -> dict[str, Row]:
        request = render_request(text)
        return {question.id: encoder.row(request.state_text, question, window) for question in request.questions}

    calibration = list(rows_of(texts["questions-12"], _WINDOW).values())
    model = make_reference(shapes.FULL if arguments.full_size else shapes.TINY, calibration)

    def write_expected(name: str, requests: dict[str, str], window: int | None) -> None:
        with (out / name).open("w", encoding="utf-8") as file:
            for case, text in requests.items():
                questions = [
                    {"id": key, "row": probabilities(model, row)} for key, row in rows_of(text, window).items()
                ]
                line = {"name": case, "request_text": text, "questions": questions}
                print(json.dumps(line, separators=(",", ":")), file=file)

    write_expected("expected.jsonl", texts, _WINDOW)
    if not arguments.full_size:
        write_expected("expected-long.jsonl", long_requests(encoder, vocabulary), None)
    if not arguments.expected_only:
        write_folder(out, model, encoder, one_function=arguments.full_size)


if __name__ == "__main__":
    main()

"""`expected.jsonl`: the reference model's probabilities for the sample requests."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tools.kev_encoding import Row, RowDoesNotFitError, RowEncoder, render_request
from tools.twin.presets import Preset
from tools.twin.reference import ReferenceModel


@dataclass
class Case:
    """One question of a sample request, and the probabilities recorded for it so far."""

    request_name: str
    question_id: str
    whole: Row
    # Cut to the package's length; None if the question cannot fit.
    row: Row | None
    probabilities: dict[str, list[float]] = field(default_factory=dict)


def encode_cases(requests: Mapping[str, str], encoder: RowEncoder, preset: Preset) -> list[Case]:
    cases = []
    for name, text in requests.items():
        request = render_request(text)
        for question in request.questions:
            try:
                row = encoder.row(request.state_text, question, preset.length, preset.max_options)
            except RowDoesNotFitError:
                row = None
            cases.append(Case(name, question.id, encoder.row(request.state_text, question), row))
    return cases


def record_unquantized(cases: Sequence[Case], model: ReferenceModel) -> None:
    for case in cases:
        if case.row is not None:
            case.probabilities["row_unquantized"] = model.probabilities(case.row)


def record_expected(cases: Sequence[Case], model: ReferenceModel) -> None:
    for case in cases:
        whole = model.probabilities(case.whole)
        if case.row is not None:
            case.probabilities["row"] = model.probabilities(case.row) if case.row.truncated else whole
        case.probabilities["whole"] = whole


def write_expected(path: Path, requests: Mapping[str, str], cases: Sequence[Case]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for name, text in requests.items():
            questions = [{"id": case.question_id, **case.probabilities} for case in cases if case.request_name == name]
            line = {"name": name, "request_text": text, "questions": questions}
            print(json.dumps(line, separators=(",", ":")), file=file)

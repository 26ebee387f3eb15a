"""Kev's request encoding: JSON to text, text to token rows, rows to a package's input tensors.

Requests are expected to be well formed; validation belongs to the TypeScript runtime.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

_SPECIAL_TOKEN_SPELLING = re.compile(r"<\|([A-Za-z0-9_]+)\|>")


@dataclass(frozen=True)
class Delimiters:
    """The tokens that frame a row. The defaults are Kev's."""

    state: str = "<|fim_prefix|>"
    question: str = "<|fim_middle|>"
    open: str = "<|box_start|>"
    close: str = "<|box_end|>"
    decide: str = "<|fim_suffix|>"
    pad: str = "<|endoftext|>"


KEV_DELIMITERS = Delimiters()


@dataclass(frozen=True)
class Question:
    """A question as the model reads it. `keys[i]` names `option_texts[i]` in the answer."""

    id: str
    keys: list[str]
    instruction_text: str
    option_texts: list[str]


@dataclass(frozen=True)
class Request:
    state_text: str
    questions: list[Question]


@dataclass(frozen=True)
class Row:
    """One question after its state, unpadded. Each option is indexed by its closing delimiter."""

    ids: list[int]
    option_indexes: list[int]
    truncated: bool

    @property
    def decide_index(self) -> int:
        return len(self.ids) - 1


class RowDoesNotFitError(ValueError):
    """The question alone exceeds the package's length or option capacity."""

    def __init__(self, code: Literal["branch_too_long", "too_many_options"], message: str) -> None:
        super().__init__(message)
        self.code = code


def render(value: Any, depth: int = 0) -> str:
    """Write a JSON value as the indented text that the model reads."""
    indent = "  " * depth
    if value is None:
        return ""
    if isinstance(value, list):
        return "\n".join(f"{indent}- {render(item, depth + 1).lstrip()}" for item in value)
    if isinstance(value, dict):
        return "\n".join(indent + _render_entry(key, item, depth) for key, item in value.items())
    return str(value)


def _render_entry(key: str, value: Any, depth: int) -> str:
    if isinstance(value, (list, dict)):
        return f"{key}:\n{render(value, depth + 1)}"
    return f"{key}: {render(value)}"


def option_text(name: str, description: Any) -> str:
    return name if description is None or description == "" else f"{name}: {render(description)}"


def render_question(question_id: str, question: Mapping[str, Any]) -> Question:
    """Render one `{type, instructions?, criteria}` entry of a request."""
    criteria = question.get("criteria") or {}
    match question["type"]:
        case "noul":
            keys = ["false", "true"]
            texts = [option_text("no", criteria.get("false")), option_text("yes", criteria.get("true"))]
        case "choice":
            keys = list(criteria)
            texts = [option_text(name, description) for name, description in criteria.items()]
        case "score":
            keys = [str(level) for level in range(len(criteria))]
            texts = [render(description) for description in criteria]
        case unknown:
            raise ValueError(f"question {question_id!r} has the unknown type {unknown!r}")
    return Question(question_id, keys, render(question.get("instructions")), texts)


def render_request(request_text: str) -> Request:
    request = json.loads(request_text)
    questions = [render_question(question_id, question) for question_id, question in request["questions"].items()]
    return Request(render(request["state"]), questions)


def escape(text: str) -> str:
    """Respell `<|name|>` so that a request's text can never yield a delimiter."""
    return _SPECIAL_TOKEN_SPELLING.sub("<\u00a6\\1\u00a6>", text)


class RowEncoder:
    """Builds rows with one tokenizer and one set of delimiters."""

    def __init__(self, tokenizer: Tokenizer, delimiters: Delimiters = KEV_DELIMITERS) -> None:
        self._tokenizer = tokenizer
        self.state_id = self._delimiter_id(delimiters.state)
        self.question_id = self._delimiter_id(delimiters.question)
        self.open_id = self._delimiter_id(delimiters.open)
        self.close_id = self._delimiter_id(delimiters.close)
        self.decide_id = self._delimiter_id(delimiters.decide)
        self.pad_id = self._delimiter_id(delimiters.pad)

    @classmethod
    def from_folder(cls, folder: Path, delimiters: Delimiters = KEV_DELIMITERS) -> "RowEncoder":
        """Load `tokenizer.json`, ignoring any padding or truncation saved in it."""
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return cls(tokenizer, delimiters)

    def tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(escape(text), add_special_tokens=False).ids)

    def branch(self, question: Question) -> tuple[list[int], list[int]]:
        """Return a question's tokens and the offset of each option's closing delimiter among them."""
        ids = [self.question_id, *self.tokenize(question.instruction_text)]
        option_offsets = []
        for text in question.option_texts:
            ids += [self.open_id, *self.tokenize(text), self.close_id]
            option_offsets.append(len(ids) - 1)
        return [*ids, self.decide_id], option_offsets

    def row(
        self, state_text: str, question: Question, length: int | None = None, max_options: int | None = None
    ) -> Row:
        """Build a row, cutting the state's end to fit `length`. Without limits the row is whole."""
        branch, option_offsets = self.branch(question)
        if length is not None and len(branch) >= length:
            raise RowDoesNotFitError("branch_too_long", f"the question takes {len(branch)} of {length - 1} tokens")
        if max_options is not None and len(option_offsets) > max_options:
            raise RowDoesNotFitError("too_many_options", f"{len(option_offsets)} options exceed {max_options}")
        state = [self.state_id, *self.tokenize(state_text)]
        kept = state if length is None else state[: length - len(branch)]
        return Row(kept + branch, [len(kept) + offset for offset in option_offsets], len(kept) < len(state))

    def tensors(self, rows: Sequence[Row], length: int, max_options: int) -> dict[str, NDArray[Any]]:
        """Pad rows into a package's four inputs, one row per batch entry."""
        input_ids = np.full((len(rows), length), self.pad_id, np.int32)
        attention_mask = np.zeros((len(rows), length), np.int32)
        decide_map = np.zeros((len(rows), 1, length), np.float32)
        option_map = np.zeros((len(rows), max_options, length), np.float32)
        for entry, row in enumerate(rows):
            input_ids[entry, : len(row.ids)] = row.ids
            attention_mask[entry, : len(row.ids)] = 1
            decide_map[entry, 0, row.decide_index] = 1
            option_map[entry, range(len(row.option_indexes)), row.option_indexes] = 1
        return {
            "input_ids": input_ids,
            "attention_mask": attention_mask,
            "decide_map": decide_map,
            "option_map": option_map,
        }

    def _delimiter_id(self, token: str) -> int:
        token_id: int | None = self._tokenizer.token_to_id(token)
        if token_id is None:
            raise ValueError(f"the tokenizer lacks the delimiter {token}")
        return token_id

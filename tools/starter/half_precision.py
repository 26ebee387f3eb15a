"""Run the exported programs as a Mac might, rounding to fp16 after every operation, against reference.jsonl."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tools.starter import stored
from tools.starter.expect import questions, read_lines
from tools.starter.program import DTYPES, Array, Program, arguments
from tools.starter.reference import Rows
from tools.starter.stored import READER, TOPICS
from tools.starter.topic import released


def _layer_norm(x: Array, axes: Array, gamma: Array, beta: Array, epsilon: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    # Some hardware squares in fp16, so an overflow here must show.
    variance = np.square(centred).astype(np.float16).mean(-1, keepdims=True, dtype=np.float32)
    return np.where(np.isfinite(variance), centred / np.sqrt(variance + epsilon) * gamma + beta, np.nan)


def _split(x: Array, axis: Array, num_splits: Array | None = None, split_sizes: Sequence[int] = ()) -> list[Array]:
    return np.split(x, np.cumsum(split_sizes)[:-1] if num_splits is None else int(num_splits), int(axis))


# Each computes in fp32, as the hardware accumulates, and its result is then rounded to its declared type.
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": lambda x, y: x + y,
    "cast": lambda x, dtype: x,
    "concat": lambda values, axis, interleave: np.concatenate(values, int(axis)),
    "equal": lambda x, y: x == y,
    "expand_dims": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "gather": lambda x, indices, axis, **_: np.take(x, indices, int(axis)),
    "gelu": lambda x, mode: torch.nn.functional.gelu(torch.from_numpy(x)).numpy(),
    "layer_norm": _layer_norm,
    "linear": lambda x, weight, bias: x @ weight.T + bias,
    "matmul": lambda x, y, transpose_x, transpose_y: x @ (y.swapaxes(-1, -2) if transpose_y else y),
    "mul": lambda x, y: x * y,
    "reshape": lambda x, shape: x.reshape(shape),
    "slice_by_index": lambda x, begin, end, **_: x[tuple(slice(a, b or None) for a, b in zip(begin, end, strict=True))],
    "slice_by_size": lambda x, begin, size: x[..., begin[-1] : begin[-1] + size[-1]],
    "softmax": lambda x, axis: torch.from_numpy(x).softmax(int(axis)).numpy(),
    "split": _split,
    "sub": lambda x, y: x - y,
    "transpose": lambda x, perm: x.transpose(perm),
}


def _rounded(value: Array, dtype: Any) -> Array:
    if dtype is not np.float16:
        return value.astype(dtype)
    return torch.tensor(value).half().float().numpy()


class Package:
    def __init__(self, program: Program) -> None:
        self.largest = 0.0
        self._block = program.block
        self._length = int(program.specification.description.metadata.userDefined["length"])
        constants = program.constants().items()
        self._constants = {name: _rounded(one, np.float16) if one.dtype.kind == "f" else one for name, one in constants}

    def run(self, row: Sequence[int]) -> list[Tensor]:
        """Return each output for the row's tokens, from a pass at the full, padded length."""
        given = {"input_ids": row, "positions": range(len(row)), "segments": [1] * len(row)}
        padding = [0] * (self._length - len(row))
        values = self._constants | {name: np.array([[*one, *padding]], np.int32) for name, one in given.items()}
        for operation in self._block.operations:
            output = operation.outputs[0]
            if output.name in values:
                continue
            inputs: dict[str, Any] = {key: values[name] for key, name in arguments(operation).items()}
            if operation.type == "concat":
                inputs["values"] = [values[one.name] for one in operation.inputs["values"].arguments]
            result = _OPERATIONS[operation.type](**inputs)
            for one, part in zip(operation.outputs, result if operation.type == "split" else [result], strict=True):
                values[one.name] = _rounded(part, DTYPES[one.type.tensorType.dataType])
                if not np.isfinite(values[one.name]).all():
                    raise FloatingPointError(f"{one.name} is not finite in fp16")
            if operation.type in ("linear", "matmul", "layer_norm"):
                self.largest = max(self.largest, float(np.abs(result).max()))
        return [torch.from_numpy(values[name][0, : len(row)]) for name in self._block.outputs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stored.add_arguments(parser)
    parser.add_argument("--model-dir", type=Path, required=True)
    options = parser.parse_args()
    topics = Package(Program(options.model_dir / TOPICS, released.PACKAGE))
    reader = Package(Program(options.model_dir / READER))

    def run_topics(rows: Rows) -> list[tuple[Tensor, Tensor]]:
        return [(frozen, tuned) for frozen, tuned in map(topics.run, rows)]

    model = stored.load(options.reader, options.gate)
    model.run_topics, model.run_reader = (
        run_topics,
        lambda rows: torch.stack([reader.run(row)[0][0, 0] for row in rows]),
    )
    differences, changed = [], 0
    for case in read_lines(options.model_dir / "reference.jsonl"):
        for (_, state, question), entry in zip(questions(case["request_text"]), case["questions"], strict=True):
            found, expected = model.logits(state, question).softmax(-1), torch.tensor(entry["probabilities"])
            differences.append(float((found - expected).abs().max()))
            changed += int(found.argmax() != expected.argmax())
    print(f"{len(differences)} questions: largest probability difference {max(differences):.4f}, {changed} changed")
    print(f"largest activation: topics {topics.largest:.0f}, reader {reader.largest:.0f}")


if __name__ == "__main__":
    main()

"""How a case is written down, and the inputs that cases draw on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Op:
    """A call of the MIL builder. An argument is one of INPUTS, another Op, a list of those, or else a constant."""

    def __init__(self, op_type: str, **arguments: Any) -> None:
        self.op_type = op_type
        self.arguments = arguments


@dataclass(frozen=True)
class Case:
    """`expected` is computed with NumPy or PyTorch, never by coremltools."""

    name: str
    op: Op
    expected: Any


def sample(*shape: int, seed: int = 0) -> Array:
    """Distinct non-zero multiples of 1/8 of both signs: exact in fp16, and short in JSON."""
    count = int(np.prod(shape))
    eighths = np.setdiff1d(np.arange(-max(count, 24), max(count, 24) + 1), [0])
    chosen = np.random.default_rng([seed, *shape]).choice(eighths, shape, replace=False)
    return np.asarray(chosen / 8, np.float32)


CUBE = sample(2, 3, 4)
OTHER_CUBE = sample(2, 3, 4, seed=1)
POSITIVE = np.abs(sample(2, 3, 4, seed=2))
MATRIX = sample(3, 4)
COLUMN = sample(3, 1)
THIN = sample(1, 3, 1, 4)
# These two tie in places, which tells > from >=.
INTEGERS = np.array([[3, -1, 0, 7], [2, 2, -5, 1], [0, 4, 2, -1]], np.int32)
INTEGER_ROW = np.array([2, -1, 0, 1], np.int32)
INDICES = np.array([[1, 0], [1, 1], [0, 1]], np.int32)
NEGATIVE_INDICES = np.array([-1, 0, -2], np.int32)

INPUTS = {
    "cube": CUBE,
    "other_cube": OTHER_CUBE,
    "positive": POSITIVE,
    "matrix": MATRIX,
    "column": COLUMN,
    "thin": THIN,
    "integers": INTEGERS,
    "integer_row": INTEGER_ROW,
    "indices": INDICES,
    "negative_indices": NEGATIVE_INDICES,
}

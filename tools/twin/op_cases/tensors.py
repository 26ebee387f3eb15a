"""Operations that move values without changing them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tools.twin.op_cases.case import (
    COLUMN,
    CUBE,
    INDICES,
    INTEGERS,
    MATRIX,
    NEGATIVE_INDICES,
    OTHER_CUBE,
    POSITIVE,
    THIN,
    Case,
    Op,
    sample,
)


def cases() -> Iterator[Case]:
    yield from _shapes()
    yield from _fills()
    yield from _joins_and_splits()
    yield from _slices()
    yield from _gathers()


def negative_gather_cases() -> Iterator[Case]:
    """Only opsets before iOS 17 allow these."""
    for axis in (0, 1):
        gather = Op("gather", x=CUBE, indices=NEGATIVE_INDICES, axis=axis)
        yield Case(f"gather_negative_indices_axis_{axis}", gather, CUBE.take(NEGATIVE_INDICES, axis))
    table = sample(5, 3)
    yield Case("gather_negative_indices_table", Op("gather", x=table, indices=NEGATIVE_INDICES), table[[-1, 0, -2]])


def _shapes() -> Iterator[Case]:
    yield Case("reshape", Op("reshape", x=CUBE, shape=[4, 6]), CUBE.reshape(4, 6))
    yield Case("reshape_inferred", Op("reshape", x=CUBE, shape=[3, -1, 2, 1]), CUBE.reshape(3, 4, 2, 1))
    yield Case("reshape_zero_copies", Op("reshape", x=CUBE, shape=[0, -1, 2]), CUBE.reshape(2, 6, 2))
    yield Case("transpose", Op("transpose", x=CUBE, perm=[2, 0, 1]), CUBE.transpose(2, 0, 1))
    yield Case("transpose_negative", Op("transpose", x=CUBE, perm=[-2, -1, 0]), CUBE.transpose(1, 2, 0))
    yield Case("expand_dims", Op("expand_dims", x=MATRIX, axes=[1]), MATRIX[:, None])
    yield Case("expand_dims_negative", Op("expand_dims", x=MATRIX, axes=[0, -1]), MATRIX[None, :, :, None])
    yield Case("squeeze_all", Op("squeeze", x=THIN), THIN.squeeze())
    yield Case("squeeze_axes", Op("squeeze", x=THIN, axes=[0]), THIN.squeeze(0))
    yield Case("squeeze_negative", Op("squeeze", x=THIN, axes=[-2]), THIN.squeeze(2))
    yield Case("tile", Op("tile", x=CUBE, reps=[2, 1, 3]), np.tile(CUBE, (2, 1, 3)))


def _fills() -> Iterator[Case]:
    yield Case("pad_last_axis", Op("pad", x=CUBE, pad=[3, 0]), np.pad(CUBE, [(0, 0), (0, 0), (3, 0)]))
    yield Case(
        "pad_two_axes_with_value",
        Op("pad", x=CUBE, pad=[1, 2, 0, 3], constant_val=-1.5),
        np.pad(CUBE, [(0, 0), (1, 2), (0, 3)], constant_values=-1.5),
    )
    yield Case("fill", Op("add", x=MATRIX, y=Op("fill", shape=(2, 3, 1), value=2.5)), np.stack([MATRIX + 2.5] * 2))
    yield Case("fill_like", Op("fill_like", ref_tensor=CUBE, value=-3.0), np.full_like(CUBE, -3))
    yield Case("fill_like_default", Op("fill_like", ref_tensor=MATRIX), np.zeros_like(MATRIX))


def _joins_and_splits() -> Iterator[Case]:
    cubes = [CUBE, OTHER_CUBE, POSITIVE]
    yield Case("concat", Op("concat", values=cubes, axis=1), np.concatenate(cubes, 1))
    yield Case("concat_negative", Op("concat", values=[MATRIX, COLUMN], axis=-1), np.hstack([MATRIX, COLUMN]))
    yield Case(
        "concat_interleave", Op("concat", values=cubes, axis=1, interleave=True), np.stack(cubes, 2).reshape(2, 9, 4)
    )
    yield Case(
        "concat_interleave_negative",
        Op("concat", values=cubes, axis=-1, interleave=True),
        np.stack(cubes, 3).reshape(2, 3, 12),
    )
    yield Case("stack", Op("stack", values=cubes, axis=1), np.stack(cubes, 1))
    yield Case("stack_negative", Op("stack", values=cubes, axis=-1), np.stack(cubes, -1))
    yield Case("split_evenly", Op("split", x=CUBE, num_splits=3, axis=1), np.split(CUBE, 3, 1))
    yield Case("split_sizes_negative", Op("split", x=CUBE, split_sizes=[1, 3], axis=-1), np.split(CUBE, [1], -1))


def _slice(name: str, expected: Any, **arguments: Any) -> Case:
    return Case(f"slice_by_index_{name}", Op("slice_by_index", x=CUBE, **arguments), expected)


def _slices() -> Iterator[Case]:
    first, last, every = [True, False, False], [False, False, True], [True, True, True]
    yield Case("slice_by_size", Op("slice_by_size", x=CUBE, begin=[0, 1, 1], size=[-1, -1, 2]), CUBE[:, 1:, 1:3])
    yield _slice("plain", CUBE[0:1, 1:3, 1:4], begin=[0, 1, 1], end=[1, 3, 4])
    yield _slice("negative", CUBE[-1:2, 0:-1, -3:-1], begin=[-1, 0, -3], end=[2, -1, -1])
    yield _slice("past_the_end", CUBE[:, 1:, 2:], begin=[0, 1, 2], end=[2, 9, 100])
    yield _slice("begin_mask", CUBE[:2, 1:3, 2:4], begin=[1, 1, 2], end=[2, 3, 4], begin_mask=first)
    yield _slice("end_mask", CUBE[0:1, 0:2, 1:], begin=[0, 0, 1], end=[1, 2, 0], end_mask=last)
    yield _slice("squeeze_mask", CUBE[1, 0:2, 1:3], begin=[1, 0, 1], end=[0, 2, 3], squeeze_mask=first)
    yield _slice("squeeze_last", CUBE[:, :, -1], begin=[0, 0, -1], end=[2, 3, 0], squeeze_mask=last)
    yield _slice("stride", CUBE[:, ::2, 1::2], begin=[0, 0, 1], end=[2, 3, 4], stride=[1, 2, 2])
    yield _slice("negative_stride", CUBE[:, 2:0:-1, 3:0:-2], begin=[0, 2, 3], end=[2, 0, 0], stride=[1, -1, -2])
    yield _slice(
        "negative_stride_masked",
        CUBE[:, ::-1, ::-2],
        begin=[0, 0, 0],
        end=[0, 0, 0],
        stride=[1, -1, -2],
        begin_mask=every,
        end_mask=every,
    )


def _gathers() -> Iterator[Case]:
    table = sample(5, 3)
    yield Case("gather_table", Op("gather", x=table, indices=INDICES), table[INDICES])
    yield Case("gather_axis_0", Op("gather", x=CUBE, indices=INDICES, axis=0), CUBE[INDICES])
    yield Case("gather_axis_1", Op("gather", x=CUBE, indices=INDICES, axis=1), CUBE[:, INDICES])
    yield Case("gather_negative_axis", Op("gather", x=CUBE, indices=[3, 0], axis=-1), CUBE[..., [3, 0]])
    yield Case("gather_scalar_index", Op("gather", x=CUBE, indices=2, axis=1), CUBE[:, 2])
    yield Case("gather_int32", Op("gather", x=INTEGERS, indices=INDICES), INTEGERS[INDICES])
    narrow = Op("cast", x=INDICES, dtype="int16")
    yield Case("gather_int16_indices", Op("gather", x=table, indices=narrow), table[INDICES])

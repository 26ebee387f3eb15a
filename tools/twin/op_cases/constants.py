"""Compressed and fp16 constants. Each is combined with an input, as a real package's weights are."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tools.twin.op_cases.case import COLUMN, INDICES, MATRIX, Array, Case, Op, sample

_SIGNED = np.array([[-128, -7, 0, 127], [5, 64, -33, 1], [90, -2, 18, -100]], np.int8)
_UNSIGNED = np.array([[0, 7, 128, 255], [5, 64, 200, 1], [90, 131, 18, 100]], np.uint8)
_ROW_SCALES = np.array([0.5, 0.125, 0.03125], np.float32)
_COLUMN_SCALES = np.array([0.25, 0.5, 0.0625, 0.125], np.float32)


def _added(name: str, constant: Any, value: Array) -> Case:
    """Add the constant to an input. One of under 10 values is stored in the program, a larger one in weight.bin."""
    return Case(name, Op("add", x=COLUMN, y=Op("cast", x=constant, dtype="fp32")), COLUMN + value)


def _affine(data: Array, scale: Any, zero_point: Any, axis: int) -> tuple[Op, Array]:
    zero_point = np.asarray(zero_point, data.dtype)[()]
    along_axis = (-1, 1) if axis == 0 else (1, -1)
    value = (data.astype(np.float32) - np.reshape(zero_point, along_axis)) * np.reshape(scale, along_axis)
    return Op("constexpr_affine_dequantize", quantized_data=data, zero_point=zero_point, scale=scale, axis=axis), value


def cases() -> Iterator[Case]:
    quarter = np.float32(0.25)
    variants = {
        "int8_scalar": _affine(_SIGNED, quarter, 0, 0),
        "int8_scalar_zero_point": _affine(_SIGNED, quarter, -3, 0),
        "int8_axis_0": _affine(_SIGNED, _ROW_SCALES, [4, 0, -9], 0),
        "int8_axis_0_scalar_zero_point": _affine(_SIGNED, _ROW_SCALES, 5, 0),
        "int8_axis_1": _affine(_SIGNED, _COLUMN_SCALES, [1, -2, 3, 0], 1),
        "int8_negative_axis": _affine(_SIGNED, _COLUMN_SCALES, [1, -2, 3, 0], -1),
        "int8_fp16_scale": _affine(_SIGNED, _ROW_SCALES.astype(np.float16), [0, 0, 0], 0),
        "int8_immediate": _affine(_SIGNED[:, :2].copy(), _ROW_SCALES, [4, 0, -9], 0),
        "uint8_scalar": _affine(_UNSIGNED, quarter, 128, 0),
        "uint8_axis_0": _affine(_UNSIGNED, _ROW_SCALES, [200, 0, 127], 0),
    }
    for name, (op, value) in variants.items():
        yield _added(f"affine_dequantize_{name}", op, value)
    op, value = _affine(_SIGNED, _ROW_SCALES, [4, 0, -9], 0)
    yield Case("affine_dequantize_linear", Op("linear", x=MATRIX, weight=op), MATRIX @ value.T)
    yield Case("affine_dequantize_gather", Op("gather", x=op, indices=INDICES), value[INDICES])
    yield _added("fp16_immediate", sample(4).astype(np.float16), sample(4))
    yield _added("fp16_blob", sample(3, 5).astype(np.float16), sample(3, 5))


def _blockwise(name: str, data: Array, scale: Array, offset: Array | None = None) -> Case:
    block = np.ones(np.floor_divide(data.shape, scale.shape))
    shifted = data if offset is None else data - np.kron(offset, block)
    optional = {} if offset is None else {"offset": offset}
    op = Op("constexpr_blockwise_shift_scale", data=data, scale=scale, **optional)
    return _added(f"blockwise_shift_scale_{name}", op, shifted * np.kron(scale, block))


def blockwise_cases() -> Iterator[Case]:
    """These need the iOS 18 opset."""
    pairs = np.outer(_ROW_SCALES, [1, 0.25]).astype(np.float32)
    yield _blockwise("per_tensor", _SIGNED, np.full((1, 1), 0.25, np.float32))
    yield _blockwise("per_row", _SIGNED, _ROW_SCALES[:, None].astype(np.float16))
    yield _blockwise("per_column", _SIGNED, _COLUMN_SCALES[None])
    yield _blockwise("blocks", _SIGNED, pairs)
    yield _blockwise("int8_offset", _SIGNED, pairs, np.array([[1, -2], [0, 7], [-5, 3]], np.int8))
    yield _blockwise("uint8_offset", _UNSIGNED, pairs, np.array([[128, 2], [0, 200], [5, 127]], np.uint8))

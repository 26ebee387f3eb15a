"""Arithmetic, activations, comparisons and casts."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from tools.twin.op_cases.case import COLUMN, CUBE, INTEGER_ROW, INTEGERS, MATRIX, OTHER_CUBE, POSITIVE, Case, Op, sample

_ARITHMETIC: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "real_div": np.divide,
    "maximum": np.maximum,
    "minimum": np.minimum,
}
_COMPARISONS: dict[str, np.ufunc] = {
    "equal": np.equal,
    "not_equal": np.not_equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
    "less": np.less,
    "less_equal": np.less_equal,
}


def cases() -> Iterator[Case]:
    yield from _binary()
    yield from _unary()
    yield from _logic()
    yield from _casts()


def _binary() -> Iterator[Case]:
    for name, function in _ARITHMETIC.items():
        yield Case(f"{name}_same_shape", Op(name, x=CUBE, y=OTHER_CUBE), function(CUBE, OTHER_CUBE))
        yield Case(f"{name}_broadcast", Op(name, x=CUBE, y=COLUMN), function(CUBE, COLUMN))
        yield Case(f"{name}_scalar_first", Op(name, x=1.5, y=MATRIX), function(1.5, MATRIX))
        if name != "real_div":
            yield Case(f"{name}_int32", Op(name, x=INTEGERS, y=INTEGER_ROW), function(INTEGERS, INTEGER_ROW))
    # Large enough for weight.bin: without that file the package has an empty folder, which git would drop.
    yield Case("add_constant", Op("add", x=CUBE, y=sample(3, 4, seed=1)), CUBE + sample(3, 4, seed=1))
    yield Case("pow_negative_base", Op("pow", x=CUBE, y=2.0), CUBE**2)
    yield Case("pow_broadcast", Op("pow", x=POSITIVE, y=COLUMN), POSITIVE**COLUMN)


def _unary() -> Iterator[Case]:
    cube = torch.from_numpy(CUBE)
    yield Case("gelu_default", Op("gelu", x=CUBE), functional.gelu(cube))
    yield Case("gelu_exact", Op("gelu", x=CUBE, mode="EXACT"), functional.gelu(cube))
    yield Case("gelu_tanh", Op("gelu", x=CUBE, mode="TANH_APPROXIMATION"), functional.gelu(cube, approximate="tanh"))
    yield Case("gelu_sigmoid", Op("gelu", x=CUBE, mode="SIGMOID_APPROXIMATION"), cube * (1.702 * cube).sigmoid())
    yield Case("silu", Op("silu", x=CUBE), functional.silu(cube))
    yield Case("softplus", Op("softplus", x=CUBE), functional.softplus(cube))
    yield Case("softplus_large", Op("softplus", x=Op("mul", x=CUBE, y=40.0)), functional.softplus(cube * 40))
    for name in ("tanh", "sigmoid", "relu", "exp", "square", "abs"):
        yield Case(name, Op(name, x=CUBE), getattr(torch, name)(cube))
    yield Case("sqrt", Op("sqrt", x=POSITIVE), np.sqrt(POSITIVE))
    yield Case("log", Op("log", x=POSITIVE), np.log(POSITIVE))
    yield Case("log_epsilon", Op("log", x=POSITIVE, epsilon=0.5), np.log(POSITIVE + 0.5))
    yield Case("rsqrt", Op("rsqrt", x=POSITIVE), POSITIVE**-0.5)
    yield Case("rsqrt_epsilon", Op("rsqrt", x=POSITIVE, epsilon=0.5), (POSITIVE + 0.5) ** -0.5)
    yield Case("clip", Op("clip", x=CUBE, alpha=-1.0, beta=0.5), CUBE.clip(-1, 0.5))
    yield Case("identity", Op("identity", x=CUBE), CUBE)


def _logic() -> Iterator[Case]:
    for name, function in _COMPARISONS.items():
        tie = MATRIX[1, 2]
        yield Case(f"{name}_int32", Op(name, x=INTEGERS, y=INTEGER_ROW), function(INTEGERS, INTEGER_ROW))
        yield Case(f"{name}_scalar", Op(name, x=MATRIX, y=tie), function(MATRIX, tie))
    in_cube, in_matrix = Op("greater", x=CUBE, y=0.0), Op("greater", x=MATRIX, y=0.0)
    yield Case("logical_and", Op("logical_and", x=in_cube, y=in_matrix), (CUBE > 0) & (MATRIX > 0))
    yield Case("logical_or", Op("logical_or", x=in_cube, y=in_matrix), (CUBE > 0) | (MATRIX > 0))
    yield Case("logical_not", Op("logical_not", x=in_cube), CUBE <= 0)
    yield Case("select", Op("select", cond=in_cube, a=CUBE, b=OTHER_CUBE), np.where(CUBE > 0, CUBE, OTHER_CUBE))
    yield Case("select_broadcast", Op("select", cond=in_matrix, a=CUBE, b=-1e4), np.where(MATRIX > 0, CUBE, -1e4))
    yield Case(
        "select_int32",
        Op("select", cond=in_matrix, a=INTEGERS, b=INTEGER_ROW),
        np.where(MATRIX > 0, INTEGERS, INTEGER_ROW),
    )
    mask = np.array([True, False, False, True])
    yield Case("select_constant_mask", Op("select", cond=mask, a=CUBE, b=MATRIX), np.where(mask, CUBE, MATRIX))


def _casts() -> Iterator[Case]:
    yield Case("cast_int32_truncates", Op("cast", x=CUBE, dtype="int32"), np.trunc(CUBE))
    yield Case("cast_int32_to_fp32", Op("cast", x=INTEGERS, dtype="fp32"), INTEGERS)
    yield Case("cast_int32_to_bool", Op("cast", x=INTEGERS, dtype="bool"), INTEGERS != 0)
    yield Case("cast_fp32_to_bool", Op("cast", x=Op("relu", x=CUBE), dtype="bool"), CUBE > 0)
    yield Case("cast_bool_to_fp32", Op("cast", x=Op("greater", x=CUBE, y=0.0), dtype="fp32"), CUBE > 0)
    # The values are exact in fp16, so an engine that widens fp16 to fp32 gives the same result.
    yield Case("cast_fp16", Op("cast", x=CUBE, dtype="fp16"), CUBE)
    yield Case("cast_int32_to_fp16", Op("cast", x=INTEGERS, dtype="fp16"), INTEGERS)
    # The converter does this to the token ids of a vocabulary under 32,768.
    yield Case("cast_int16", Op("cast", x=INTEGERS, dtype="int16"), INTEGERS)

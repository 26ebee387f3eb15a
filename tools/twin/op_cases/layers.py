"""Matrix products, norms and reductions."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from tools.twin.op_cases.case import CUBE, INTEGERS, MATRIX, OTHER_CUBE, THIN, Array, Case, Op, sample


def cases() -> Iterator[Case]:
    yield from _products()
    yield from _convolutions()
    yield from _norms()
    yield from _reductions()
    yield from _running_sums()


def unsupported_cases() -> Iterator[Case]:
    """An operation that no Kev package has, for an engine to refuse by name."""
    pooled = Op("max_pool", x=CUBE, kernel_sizes=[2], strides=[2], pad_type="valid")
    yield Case("output", pooled, torch.max_pool1d(torch.tensor(CUBE), 2))


def _products() -> Iterator[Case]:
    weight, bias = sample(5, 4), sample(5)
    yield Case("linear_rank_2", Op("linear", x=MATRIX, weight=weight, bias=bias), MATRIX @ weight.T + bias)
    yield Case("linear_rank_3", Op("linear", x=CUBE, weight=weight, bias=bias), CUBE @ weight.T + bias)
    yield Case("linear_no_bias", Op("linear", x=CUBE, weight=weight), CUBE @ weight.T)
    right, left = sample(4, 5), sample(5, 3)
    yield Case("matmul_constant", Op("matmul", x=CUBE, y=right), CUBE @ right)
    yield Case("matmul_transpose_x", Op("matmul", x=CUBE, y=OTHER_CUBE, transpose_x=True), CUBE.mT @ OTHER_CUBE)
    yield Case("matmul_transpose_y", Op("matmul", x=CUBE, y=OTHER_CUBE, transpose_y=True), CUBE @ OTHER_CUBE.mT)
    yield Case(
        "matmul_transpose_both", Op("matmul", x=CUBE, y=left, transpose_x=True, transpose_y=True), CUBE.mT @ left.T
    )
    yield Case("matmul_broadcast", Op("matmul", x=THIN, y=MATRIX, transpose_y=True), THIN @ MATRIX.T)


def _convolutions() -> Iterator[Case]:
    cube, kernel, taps, bias = torch.tensor(CUBE), sample(2, 3, 2), sample(3, 1, 3), sample(2)
    yield Case("conv_default", Op("conv", x=CUBE, weight=kernel), torch.conv1d(cube, torch.tensor(kernel)))
    yield Case(
        "conv_causal_depthwise",
        Op("conv", x=CUBE, weight=taps, groups=3, pad_type="custom", pad=[2, 0]),
        torch.conv1d(functional.pad(cube, (2, 0)), torch.tensor(taps), groups=3),
    )
    yield Case(
        "conv_bias_strides",
        Op("conv", x=CUBE, weight=kernel, bias=bias, strides=[2]),
        torch.conv1d(cube, torch.tensor(kernel), torch.tensor(bias), stride=2),
    )
    plane = sample(2, 3, 2, 2)
    yield Case(
        "conv_two_axes_dilated",
        Op("conv", x=THIN, weight=plane, dilations=[1, 2], pad_type="custom", pad=[1, 0, 2, 3]),
        torch.conv2d(functional.pad(torch.tensor(THIN), (2, 3, 1, 0)), torch.tensor(plane), dilation=(1, 2)),
    )


def _normalized(axes: tuple[int, ...], epsilon: float = 1e-5) -> Array:
    return np.asarray((CUBE - CUBE.mean(axes, keepdims=True)) / np.sqrt(CUBE.var(axes, keepdims=True) + epsilon))


def _norms() -> Iterator[Case]:
    yield Case("softmax_default", Op("softmax", x=CUBE), torch.tensor(CUBE).softmax(-1))
    yield Case("softmax_axis_0", Op("softmax", x=CUBE, axis=0), torch.tensor(CUBE).softmax(0))
    yield Case("softmax_negative_axis", Op("softmax", x=CUBE, axis=-2), torch.tensor(CUBE).softmax(1))
    gamma, beta, plane = sample(4), sample(4, seed=1), sample(3, 4, seed=1)
    rows = _normalized((2,))
    yield Case("layer_norm_bare", Op("layer_norm", x=CUBE, axes=[-1]), rows)
    yield Case("layer_norm_gamma", Op("layer_norm", x=CUBE, axes=[2], gamma=gamma), rows * gamma)
    # coremltools cannot build one with beta but no gamma.
    yield Case(
        "layer_norm_gamma_beta", Op("layer_norm", x=CUBE, axes=[-1], gamma=gamma, beta=beta), rows * gamma + beta
    )
    yield Case("layer_norm_epsilon", Op("layer_norm", x=CUBE, axes=[-1], epsilon=0.5), _normalized((2,), 0.5))
    yield Case("layer_norm_two_axes", Op("layer_norm", x=CUBE, axes=[-2, -1], gamma=plane), _normalized((1, 2)) * plane)


def _reductions() -> Iterator[Case]:
    for kind in ("sum", "mean", "max"):
        name, function = f"reduce_{kind}", getattr(np, kind)
        yield Case(f"{name}_negative_axis", Op(name, x=CUBE, axes=[-1]), function(CUBE, -1))
        yield Case(f"{name}_two_axes", Op(name, x=CUBE, axes=[0, 2], keep_dims=False), function(CUBE, (0, 2)))
        yield Case(f"{name}_keep_dims", Op(name, x=CUBE, axes=[1], keep_dims=True), function(CUBE, 1, keepdims=True))
        yield Case(f"{name}_all_keep_dims", Op(name, x=CUBE, keep_dims=True), function(CUBE, keepdims=True))
        # A package's output cannot be a scalar, so the result is given one axis.
        yield Case(f"{name}_all", Op("expand_dims", x=Op(name, x=CUBE), axes=[0]), function(CUBE)[None])
    yield Case("reduce_sum_int32", Op("reduce_sum", x=INTEGERS, axes=[1]), INTEGERS.sum(1))


def _running_sums() -> Iterator[Case]:
    backwards = np.flip(np.flip(CUBE, 1).cumsum(1), 1)
    yield Case("cumsum_default", Op("cumsum", x=CUBE), CUBE.cumsum(0))
    yield Case("cumsum_int32_negative_axis", Op("cumsum", x=INTEGERS, axis=-1), INTEGERS.cumsum(-1))
    yield Case("cumsum_exclusive", Op("cumsum", x=CUBE, axis=2, exclusive=True), CUBE.cumsum(2) - CUBE)
    yield Case("cumsum_reverse", Op("cumsum", x=CUBE, axis=1, reverse=True), backwards)
    yield Case("cumsum_exclusive_reverse", Op("cumsum", x=CUBE, axis=1, exclusive=True, reverse=True), backwards - CUBE)

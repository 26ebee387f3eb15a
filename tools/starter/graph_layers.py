"""PyTorch layers as Core ML operations, in fp16. No constant here holds the row's length."""

from collections.abc import Callable
from typing import Any, TypeAlias

import coremltools as ct
import numpy as np
from coremltools.converters.mil import Builder as mb
from torch import Tensor, nn

from tools.starter.quantize import Quantized, stored
from tools.starter.topic.encoder import HEADS, MASKED, WIDTH, Layer

Var: TypeAlias = Any
"""A value in a MIL program; coremltools has no type annotations."""

half = np.float16


def convert(function: Callable[..., Any], inputs: list[Any]) -> Any:
    """Make a package for macOS 14 and iOS 17."""
    package = ct.convert(
        mb.program(input_specs=inputs, opset_version=ct.target.iOS17)(function),
        convert_to="mlprogram",
        minimum_deployment_target=ct.target.iOS17,
        # The program is fp16 already. The optimising passes would recast it and could fold the length into constants.
        compute_precision=ct.precision.FLOAT32,
        pass_pipeline=ct.PassPipeline.EMPTY,
        skip_model_load=True,
    )
    package.license = "Apache-2.0"
    package.user_defined_metadata["padding"] = "optional"
    return package


def weight(tensor: Tensor) -> Var:
    value = stored(tensor)
    if not isinstance(value, Quantized):
        return value
    zero = np.zeros(len(value.scale), np.int8)
    return mb.constexpr_affine_dequantize(quantized_data=value.data, zero_point=zero, scale=value.scale, axis=0)


def linear(layer: nn.Linear, x: Var) -> Var:
    return mb.linear(x=x, weight=weight(layer.weight), bias=weight(layer.bias))


def layer_norm(layer: nn.LayerNorm, x: Var) -> Var:
    return mb.layer_norm(x=x, axes=[-1], gamma=weight(layer.weight), beta=weight(layer.bias), epsilon=half(layer.eps))


def as_half(x: Var) -> Var:
    return mb.cast(x=x, dtype="fp16")


def scaled(x: Var, factor: float) -> Var:
    return mb.mul(x=x, y=half(factor))


def total(*terms: Var) -> Var:
    result, *rest = terms
    for term in rest:
        result = mb.add(x=result, y=term)
    return result


def row_sums(x: Var) -> Var:
    return mb.reduce_sum(x=x, axes=[-1], keep_dims=True)


def swap(x: Var) -> Var:
    return mb.transpose(x=x, perm=[0, 2, 1])


def dots(x: Var, y: Var) -> Var:
    return mb.matmul(x=x, y=y, transpose_y=True)


def mask_bias(allowed: Var) -> Var:
    """Turn 1 into 0 and 0 into a number that softmax ignores."""
    return scaled(mb.sub(x=half(1), y=allowed), MASKED)


def segment_bias(segments: Var) -> Var:
    """Let tokens attend only within their own segment: [1, 1, tokens, tokens]."""
    across = mb.expand_dims(x=segments, axes=[1])
    return mb.expand_dims(x=mask_bias(as_half(mb.equal(x=swap(across), y=across))), axes=[1])


def transformer_layer(layer: Layer, hidden: Var, attention_bias: Var) -> Var:
    def heads(projection: nn.Linear) -> Var:
        split = mb.reshape(x=linear(projection, hidden), shape=[1, -1, HEADS, WIDTH // HEADS])
        return mb.transpose(x=split, perm=[0, 2, 1, 3])

    scores = dots(scaled(heads(layer.query), (WIDTH // HEADS) ** -0.5), heads(layer.key))
    attended = mb.matmul(x=mb.softmax(x=total(scores, attention_bias), axis=-1), y=heads(layer.value))
    merged = mb.reshape(x=mb.transpose(x=attended, perm=[0, 2, 1, 3]), shape=[1, -1, WIDTH])
    hidden = layer_norm(layer.attention_norm, total(hidden, linear(layer.merge, merged)))
    expanded = mb.gelu(x=linear(layer.expand, hidden), mode="EXACT")
    return layer_norm(layer.output_norm, total(hidden, linear(layer.contract, expanded)))

"""Opens an encoder's package with coremltools, and runs it as a Mac might, rounding to fp16 after every operation.

It reads one JSON line for each pass, with the inputs, and writes one with the outputs, as base64. It needs no PyTorch.
"""

import base64
import json
import math
import sys
from collections.abc import Callable
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.converters.mil.frontend.milproto.load import load
from coremltools.converters.mil.mil import types
from numpy.typing import NDArray

Array = NDArray[Any]
# The error function, at every fp16 value.
_HALVES = np.arange(65536, dtype=np.uint16).view(np.float16)
_ERF = np.array([math.erf(float(value) / math.sqrt(2)) for value in _HALVES], np.float32)


def _layer_norm(x: Array, gamma: Array, beta: Array, epsilon: Array, **_: Any) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    # Some hardware squares in fp16, so an overflow here must show.
    variance = np.square(centred).astype(np.float16).mean(-1, keepdims=True, dtype=np.float32)
    return np.where(np.isfinite(variance), centred / np.sqrt(variance + epsilon) * gamma + beta, np.nan)


def _softmax(x: Array, **_: Any) -> Any:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


# Each computes in fp32, as the hardware accumulates.
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": lambda x, y: x + y,
    "cast": lambda x, dtype: x,
    "constexpr_affine_dequantize": lambda quantized_data, zero_point, scale, axis: (
        (quantized_data - zero_point[:, None]) * scale[:, None]
    ),
    "equal": lambda x, y: x == y,
    "expand_dims": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "gelu": lambda x, mode: x * (1 + _ERF[x.astype(np.float16).view(np.uint16)]) / 2,
    "layer_norm": _layer_norm,
    "linear": lambda x, weight, bias: x @ weight.T + bias,
    "matmul": lambda x, y, transpose_x, transpose_y: x @ (y.swapaxes(-1, -2) if transpose_y else y),
    "mul": lambda x, y: x * y,
    "reshape": lambda x, shape: x.reshape(shape),
    "softmax": _softmax,
    "sub": lambda x, y: x - y,
    "transpose": lambda x, perm: x.transpose(perm),
}


def run(function: Any, inputs: dict[str, Array]) -> dict[str, Array]:
    values = dict(inputs)
    for operation in function.operations:
        (output,) = operation.outputs
        arguments = {key: values[var.name] for key, var in operation.inputs.items() if operation.op_type != "const"}
        result = output.val if operation.op_type == "const" else _OPERATIONS[operation.op_type](**arguments)
        if output.dtype is types.fp16:
            result = np.asarray(result).astype(np.float16).astype(np.float32)
            if not np.isfinite(result).all():
                raise FloatingPointError(f"{output.name} is not finite in fp16")
        values[output.name] = result
    return {output.name: values[output.name] for output in function.outputs}


def main() -> None:
    package = ct.models.MLModel(sys.argv[1], skip_model_load=True)
    specification = package.get_spec()
    # This reads every weight with coremltools' own reader, and checks every operation's types.
    function = load(specification, specification.specificationVersion, package.weights_dir).functions["main"]
    for line in sys.stdin:
        inputs = {
            name: np.frombuffer(base64.b64decode(one["data"]), one["dtype"]).reshape(one["shape"])
            for name, one in json.loads(line).items()
        }
        outputs = run(function, inputs)
        print(json.dumps({name: base64.b64encode(one.tobytes()).decode() for name, one in outputs.items()}), flush=True)


if __name__ == "__main__":
    main()

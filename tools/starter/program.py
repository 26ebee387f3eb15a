"""Reads the program and the constants of a saved package, which coremltools cannot run on Linux."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from coremltools.proto import MIL_pb2, Model_pb2
from numpy.typing import NDArray

SPECIFICATION = "Data/com.apple.CoreML/model.mlmodel"
WEIGHTS = "Data/com.apple.CoreML/weights/weight.bin"
DTYPES: dict[int, Any] = {
    MIL_pb2.FLOAT16: np.float16,
    MIL_pb2.FLOAT32: np.float32,
    MIL_pb2.INT8: np.int8,
    MIL_pb2.INT32: np.int32,
    MIL_pb2.BOOL: np.bool_,
    MIL_pb2.STRING: np.str_,
}
Array = NDArray[Any]
_PARAMETERS = {"gather": ("x",), "layer_norm": ("gamma", "beta"), "linear": ("weight", "bias"), "matmul": ("y",)}


class Program:
    def __init__(self, package: Path, weights_from: Path | None = None) -> None:
        self.specification = Model_pb2.Model.FromString((package / SPECIFICATION).read_bytes())
        function = self.specification.mlProgram.functions["main"]
        self.block = function.block_specializations[function.opset]
        self._weights = ((weights_from or package) / WEIGHTS).read_bytes()

    def blobs(self) -> Iterator[tuple[Any, bytes]]:
        """Each reference into the weight file, with the bytes that it names."""
        for operation in self.block.operations:
            for value in operation.attributes.values():
                if value.HasField("blobFileValue"):
                    yield value.blobFileValue, self._blob(value.blobFileValue.offset)

    def constants(self) -> dict[str, Array]:
        """By name. Quantised ones come as fp32, which holds them exactly."""
        found = {}
        for operation in self.block.operations:
            if operation.type == "const":
                found[operation.outputs[0].name] = self._array(operation.attributes["val"])
            elif operation.type == "constexpr_affine_dequantize":
                data, scale = (self._array(operation.attributes[name]) for name in ("quantized_data", "scale"))
                found[operation.outputs[0].name] = data * scale.astype(np.float32)[:, None]
        return found

    def weights(self) -> list[Array]:
        """The learned constants, in the order of their use."""
        constants = self.constants()
        names = (arguments(one).get(key) for one in self.block.operations for key in _PARAMETERS.get(one.type, ()))
        return [constants[name] for name in names if name in constants]

    def _blob(self, offset: int) -> bytes:
        size, start = struct.unpack_from("<QQ", self._weights, offset + 8)
        return self._weights[start : start + size]

    def _array(self, value: Any) -> Array:
        tensor_type = value.type.tensorType
        dtype, shape = DTYPES[tensor_type.dataType], [one.constant.size for one in tensor_type.dimensions]
        if value.HasField("blobFileValue"):
            return np.frombuffer(self._blob(value.blobFileValue.offset), dtype).reshape(shape)
        tensor = value.immediateValue.tensor
        values = getattr(tensor, tensor.WhichOneof("value")).values
        flat = np.frombuffer(values, dtype) if isinstance(values, bytes) else np.array(list(values), dtype)
        return flat.reshape(shape)


def arguments(operation: Any) -> dict[str, str]:
    """The name of the value that each of an operation's parameters is bound to."""
    return {parameter: bound.arguments[0].name for parameter, bound in operation.inputs.items()}

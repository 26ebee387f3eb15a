"""int8 packages, and reading their weights back so that expected values describe what a package holds."""

from typing import Any

import torch
from coremltools.converters.mil.frontend.milproto.load import load as load_program
from coremltools.optimize import coreml as optimize

from tools.twin.errors import TwinError
from tools.twin.presets import Preset
from tools.twin.reference import ReferenceModel


def quantize(package: Any, preset: Preset) -> Any:
    """Store the embedding (e8), or it and the linears' matrices (w8), as symmetric int8."""
    readers = {"gather"} if preset.weights == "e8" else {"gather", "linear"}
    matrices = [
        name
        for name, weight in optimize.get_weights_metadata(package).items()
        if weight.val.ndim == 2 and any(reader.op_type in readers for reader in weight.child_ops)
    ]
    scales: dict[str, Any] = {"granularity": "per_channel"}
    if preset.block_size is not None:
        scales = {"granularity": "per_block", "block_size": preset.block_size}
    int8 = optimize.OpLinearQuantizerConfig(mode="linear_symmetric", dtype="int8", **scales)
    config = optimize.OptimizationConfig(op_name_configs=dict.fromkeys(matrices, int8))
    return optimize.linear_quantize_weights(package, config)


def adopt_quantized_weights(model: ReferenceModel, package: Any) -> None:
    """Overwrite each parameter that the package holds as int8 with the value that it stands for."""
    spec = package.get_spec()
    program = load_program(spec, spec.specificationVersion, package.weights_dir)
    # The converter names a constant after its parameter, then appends a suffix for each pass that rewrites it.
    parameters = {name.replace(".", "_"): parameter for name, parameter in model.named_parameters()}
    for operation in program.functions["main"].operations:
        if not operation.op_type.startswith("constexpr_"):
            continue
        parameter = parameters.get(operation.name.removesuffix("_to_fp16_quantized"))
        if parameter is None:
            raise TwinError(f"the quantised constant {operation.name} matches no parameter")
        parameter.data.copy_(_dequantize(operation))


def _dequantize(operation: Any) -> torch.Tensor:
    """Multiply in fp32, like the rest of the reference. Symmetric quantisation has no zero point."""
    is_blockwise = operation.op_type == "constexpr_blockwise_shift_scale"
    levels = torch.tensor((operation.data if is_blockwise else operation.quantized_data).val).float()
    scales = torch.tensor(operation.scale.val).float().reshape(len(levels), -1)
    return levels * scales.repeat_interleave(levels.shape[1] // scales.shape[1], dim=1)

"""The reference: transformers' own Qwen3.5 decoder in fp32, on seeded weights that are exact in fp16."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import Qwen3_5TextConfig, Qwen3_5TextModel

from tools.hybrid_twin.shapes import CONV_KERNEL, ROPE_THETA, TEMPERATURE
from tools.kev_encoding import Row
from tools.twin.reference import ReferenceModel

SEED = 0
# Of a question's logits after the temperature: probabilities are then neither uniform nor saturated.
_LOGIT_SPREAD = 1.0


def make_decoder(shape: dict[str, Any]) -> Any:
    rope = {"rope_type": "default", "rope_theta": ROPE_THETA, "partial_rotary_factor": 0.25}
    config = Qwen3_5TextConfig(
        **shape,
        num_hidden_layers=len(shape["layer_types"]),
        linear_conv_kernel_dim=CONV_KERNEL,
        rope_parameters=rope,
        attn_implementation="eager",
    )
    return Qwen3_5TextModel(config)


def seed_weights(model: nn.Module) -> None:
    generator = torch.Generator().manual_seed(SEED)
    for name, parameter in model.named_parameters():
        parameter.data.copy_(parameter.data.normal_(*_distribution(name, parameter), generator=generator).half())


def make_reference(shape: dict[str, Any], calibration_rows: Sequence[Row]) -> ReferenceModel:
    model = ReferenceModel(make_decoder(shape), pointer_size=shape["head_dim"])
    seed_weights(model)
    spread = torch.stack([model(row).var() for row in calibration_rows]).mean().sqrt().item() / TEMPERATURE
    for parameter in model.pointer_query.parameters():
        # A power of two keeps the weights exact in fp16.
        parameter.data *= 2 ** round(math.log2(_LOGIT_SPREAD / spread))
    return model


def probabilities(model: ReferenceModel, row: Row) -> list[float]:
    return [round(value, 6) for value in model(row).div(TEMPERATURE).softmax(-1).tolist()]


def _distribution(name: str, parameter: Tensor) -> tuple[float, float]:
    if name.endswith("A_log"):
        # Slow decay, so that a question still depends on the start of a long state.
        return -3.5, 0.7
    if name.endswith("bias"):
        return 0, 0.2
    if name.endswith("linear_attn.norm.weight"):
        return 1, 0.25
    if name.endswith("norm.weight"):
        # These are stored less one. Attention is made sharp, so that positions matter.
        return 0.4 if "self_attn" in name else 0, 0.25
    if name.endswith(("embed_tokens.weight", "conv1d.weight")):
        return 0, 0.5
    return 0, 1 / math.sqrt(parameter.shape[1])

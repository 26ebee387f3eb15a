"""A twin's weights: seeded or from a base model, and always exact in fp16, so conversion loses nothing."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel
from transformers.modeling_utils import no_init_weights

from tools.kev_encoding import Row
from tools.twin.errors import TwinError
from tools.twin.presets import Decoder, Preset
from tools.twin.reference import ReferenceModel

SEED = 0

# Attention must be sharp enough that positions and single tokens matter, yet not so sharp that 24 layers amplify the
# rounding of the package's fp16 RoPE tables past the tests' tolerance of 0.002.
_QUERY_KEY_GAIN = 1.2
_NORM_SPREAD = 0.25
_BIAS_SPREAD = 0.2
# Standard deviation of a question's logits: probabilities are then neither uniform nor saturated.
_LOGIT_SPREAD = 0.8


def make_reference(preset: Preset, base: str | None, calibration_rows: Sequence[Row]) -> ReferenceModel:
    """Build the model. The pointer head is seeded even on a real base."""
    generator = torch.Generator().manual_seed(SEED)
    decoder = seeded_decoder(preset.decoder, generator) if base is None else _base_decoder(preset.decoder, base)
    model = ReferenceModel(decoder, preset.pointer_size)
    _seed(model.pointer_query, generator)
    _seed(model.pointer_key, generator)
    _round_to_fp16(model)
    _calibrate_head(model, calibration_rows)
    _round_to_fp16(model.pointer_query)
    return model


def seeded_decoder(shape: Decoder, generator: torch.Generator) -> Any:
    with no_init_weights():
        decoder = AutoModel.from_config(AutoConfig.for_model(**asdict(shape)), attn_implementation="eager")
    _seed(decoder, generator)
    return decoder


def _base_decoder(shape: Decoder, base: str) -> Any:
    try:
        _require_shape(AutoConfig.from_pretrained(base), shape, base)
        return AutoModel.from_pretrained(base, dtype=torch.float32, attn_implementation="eager")
    except (OSError, ValueError) as error:
        raise TwinError(f"cannot load the base model {base}: {error}") from error


def _require_shape(config: Any, shape: Decoder, base: str) -> None:
    settings = config.to_dict()
    if config.model_type == "qwen2":
        settings.setdefault("head_dim", config.hidden_size // config.num_attention_heads)
    for name, wanted in asdict(shape).items():
        if settings.get(name) != wanted:
            raise TwinError(f"{base} has {name} {settings.get(name)}, but the preset needs {wanted}")


def _seed(module: nn.Module, generator: torch.Generator) -> None:
    for name, parameter in module.named_parameters():
        mean, spread = _distribution(name, parameter)
        parameter.data.normal_(mean, spread, generator=generator)


def _distribution(name: str, parameter: Tensor) -> tuple[float, float]:
    if name.endswith("bias"):
        return 0, _BIAS_SPREAD
    if name.endswith(("q_norm.weight", "k_norm.weight")):
        # Qwen3 normalises away any gain on the projections.
        return _QUERY_KEY_GAIN, _NORM_SPREAD
    if name.endswith("norm.weight"):
        return 1, _NORM_SPREAD
    if name.endswith("embed_tokens.weight"):
        return 0, 0.5
    gain = _QUERY_KEY_GAIN if name.endswith(("q_proj.weight", "k_proj.weight")) else 1
    return 0, gain / math.sqrt(parameter.shape[1])


def _round_to_fp16(module: nn.Module) -> None:
    for parameter in module.parameters():
        parameter.data.copy_(parameter.data.half())


def _calibrate_head(model: ReferenceModel, rows: Sequence[Row]) -> None:
    spread = torch.stack([model(row).var() for row in rows]).mean().sqrt().item()
    # Coarse steps, so that another machine's rounding yields the same weights.
    factor = 2 ** (round(2 * math.log2(_LOGIT_SPREAD / spread)) / 2)
    for parameter in model.pointer_query.parameters():
        parameter.data *= factor

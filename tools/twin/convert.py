"""Trace the graph and convert it to an fp16 ML Program, as the published packages were."""

from typing import Any

import coremltools as ct
import numpy as np
import torch
from numpy.typing import NDArray

from tools.twin.graph import FixedLengthGraph
from tools.twin.presets import Preset
from tools.twin.reference import ReferenceModel
from tools.twin.weights import SEED


def convert(model: ReferenceModel, preset: Preset, example: dict[str, NDArray[Any]]) -> Any:
    graph = FixedLengthGraph(model, preset.length)
    traced = torch.jit.trace(graph, tuple(map(torch.from_numpy, example.values())), check_trace=False)
    passes = ct.PassPipeline.DEFAULT
    # This pass narrows the token ids of a small vocabulary. It leaves Qwen's alone, so no published package shows it.
    passes.remove_passes(["common::add_int16_cast"])
    return ct.convert(
        traced,
        inputs=[ct.TensorType(name, tensor.shape, tensor.dtype.type) for name, tensor in example.items()],
        outputs=[ct.TensorType(name, dtype=np.float32) for name in ("logits", "probabilities")],
        minimum_deployment_target=ct.target.iOS17 if preset.block_size is None else ct.target.iOS18,
        compute_precision=ct.precision.FLOAT16,
        pass_pipeline=passes,
        skip_model_load=True,
    )


def label_as_twin(package: Any, preset: Preset, base: str | None, base_revision: str | None) -> None:
    """Set the published packages' metadata keys, with values that cannot be taken for theirs."""
    decoder_weights = "seeded decoder" if base is None else f"decoder from {base}"
    package.short_description = "A twin for tests, not Kev: its answers mean nothing"
    package.user_defined_metadata.update(
        twin=f"{decoder_weights}, seeded pointer head (seed {SEED})",
        length=str(preset.length),
        max_options=str(preset.max_options),
        sequence_format="<state> state <q> instructions (<opt> option </opt>)* <decide>",
        checkpoint_repo="none",
        checkpoint_revision="none",
        base_repo=base or "none",
        base_revision=base_revision or "none",
    )
    if preset.weights != "fp16":
        package.user_defined_metadata["precision"] = preset.weights

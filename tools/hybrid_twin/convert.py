"""Trace a graph of fixed sizes, and convert it to an fp16 ML Program."""

import warnings
from typing import Any

import coremltools as ct
import torch


def convert(graph: Any, input_type: Any, output_types: dict[str, Any], target: Any) -> Any:
    """The graph's `shapes` names its inputs, in the order of `forward`."""
    with warnings.catch_warnings():
        # Sizes are meant to be recorded as constants.
        warnings.simplefilter("ignore", torch.jit._trace.TracerWarning)
        traced = torch.jit.trace(graph, tuple(map(torch.zeros, graph.shapes.values())), check_trace=False)
    return ct.convert(
        traced,
        inputs=[ct.TensorType(name, shape, input_type) for name, shape in graph.shapes.items()],
        outputs=[ct.TensorType(name, dtype=dtype) for name, dtype in output_types.items()],
        minimum_deployment_target=target,
        compute_precision=ct.precision.FLOAT16,
        skip_model_load=True,
    )

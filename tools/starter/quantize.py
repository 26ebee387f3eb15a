"""The package's weights: int8 matrices with an fp16 scale per row, and fp16 for everything else."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

# The head's smallest layers cost nothing to keep precise, and nor do the reader's tables of distances.
_MIN_QUANTIZED_SIZE = 2048


class Quantized(NamedTuple):
    data: NDArray[np.int8]
    scale: NDArray[np.float16]


def stored(weight: Tensor) -> Quantized | NDArray[np.float16]:
    values = weight.detach().numpy()
    if values.ndim != 2 or values.size < _MIN_QUANTIZED_SIZE:
        return values.astype(np.float16)
    # Some hardware flushes subnormal fp16 numbers to zero.
    scale = np.maximum(np.abs(values).max(1) / 127, np.finfo(np.float16).tiny).astype(np.float16)
    return Quantized(np.round(values / scale[:, None]).clip(-127, 127).astype(np.int8), scale)


@torch.no_grad()
def round_to_stored(model: nn.Module) -> None:
    """Give a model the values that its package holds, so that measuring one measures the other."""
    for weight in model.parameters():
        value = stored(weight)
        rounded = value.data * value.scale[:, None].astype(np.float32) if isinstance(value, Quantized) else value
        weight.copy_(torch.from_numpy(rounded.astype(np.float32)))

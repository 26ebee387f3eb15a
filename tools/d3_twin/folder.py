"""Write the packages, the embeddings, the readout and their settings, in the published layout."""

import json
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.optimize import coreml as optimize
from torch import Tensor, nn

from tools.d3_twin.prompt import CODES
from tools.d3_twin.reference import SHAPE, TEMPERATURE, Reference
from tools.hybrid_twin import delta_rule
from tools.hybrid_twin.convert import convert
from tools.hybrid_twin.layers import MASKED, decode, norm, rotary_size
from tools.hybrid_twin.reference import SEED
from tools.hybrid_twin.shapes import ROPE_THETA

_NOT_D3 = f"a twin for tests, not d3: its weights are seeded (seed {SEED}), so its answers mean nothing"
_INT8 = optimize.OpLinearQuantizerConfig(mode="linear_symmetric", dtype="int8", weight_threshold=128)
_INT8_MATRICES = optimize.OptimizationConfig(op_type_configs={"linear": _INT8, "conv": _INT8})

# By tokens: the target, which decides how int8 is spelt, and the type and leading axes of `final`. The published
# packages' are not known, so each bucket tries others.
BUCKETS: dict[int, tuple[Any, Any, tuple[int, ...]]] = {
    256: (ct.target.iOS17, np.float32, (1,)),
    640: (ct.target.iOS18, np.float16, ()),
    1536: (ct.target.iOS18, np.float32, (1, 1)),
}


class Graph(nn.Module):
    """One padded row. Full attention sees every real token; the linear layers are causal, so never see the padding."""

    def __init__(self, decoder: Any, tokens: int, leading_axes: tuple[int, ...]) -> None:
        super().__init__()
        self.decoder, self.leading_axes = decoder, leading_axes
        rope = (tokens, rotary_size(decoder))
        hidden = (1, tokens, decoder.config.hidden_size)
        self.shapes = {"hidden": hidden, "cos": rope, "sin": rope, "key_valid": (tokens,), "last_onehot": (1, tokens)}
        self.eval()

    def forward(self, hidden: Tensor, cos: Tensor, sin: Tensor, key_valid: Tensor, last_onehot: Tensor) -> Tensor:
        bias = ((1.0 - key_valid) * MASKED)[None, None, None]
        states = decode(self.decoder, hidden, (cos, sin), bias, delta_rule.over_row)[0]
        return norm(self.decoder.norm, last_onehot @ states).reshape(*self.leading_axes, -1)


def write_folder(out: Path, model: Reference, pad_id: int) -> None:
    for tokens, (target, final_type, leading_axes) in BUCKETS.items():
        package = convert(Graph(model.decoder, tokens, leading_axes), np.float16, {"final": final_type}, target)
        package = optimize.linear_quantize_weights(package, _INT8_MATRICES)
        package.user_defined_metadata.update(twin=_NOT_D3)
        package.save(str(out / f"d3_E{tokens}.mlpackage"))

    model.decoder.embed_tokens.weight.half().numpy().tofile(out / "embeddings.f16")
    model.readout.weight.numpy().tofile(out / "readout.f32")
    config = {
        "twin": _NOT_D3,
        "model_name": "d3-tiny",
        "hidden_size": SHAPE["hidden_size"],
        "vocab_size": SHAPE["vocab_size"],
        "pad_token_id": pad_id,
        "text_buckets": list(BUCKETS),
        "rope": {"rotary_dim": rotary_size(model.decoder), "theta": ROPE_THETA, "mrope_section": [2, 1, 1]},
        "temperature": TEMPERATURE,
        "codes": CODES,
    }
    (out / "coreml_config.json").write_text(json.dumps(config) + "\n")

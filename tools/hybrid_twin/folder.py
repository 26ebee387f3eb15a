"""Write the packages, the embeddings and their settings, in the published layout."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np

from tools.hybrid_twin import shapes
from tools.hybrid_twin.convert import convert
from tools.hybrid_twin.graphs import FusedGraph, RowGraph
from tools.hybrid_twin.layers import rotary_size
from tools.hybrid_twin.reference import SEED
from tools.kev_encoding import RowEncoder
from tools.twin.reference import ReferenceModel

_NOT_KEV = f"a twin for tests, not Kev: its weights are seeded (seed {SEED}), so its answers mean nothing"
_OUTPUTS = {"logits": np.float32, "probabilities": np.float32}


def write_folder(out: Path, model: ReferenceModel, encoder: RowEncoder, one_function: bool) -> None:
    """With `one_function`, there are no row packages, and the fused one is only for states of up to 64 tokens."""
    shared = {
        "source_run": _NOT_KEV,
        "hidden_size": model.decoder.config.hidden_size,
        "rotary_dim": rotary_size(model.decoder),
        "rope_theta": shapes.ROPE_THETA,
        "vocab_size": model.decoder.config.vocab_size,
        "pad_id": encoder.pad_id,
        "special_tokens": {
            "state": encoder.state_id,
            "q": encoder.question_id,
            "opt": encoder.open_id,
            "close_opt": encoder.close_id,
            "decide": encoder.decide_id,
        },
        "temperature": shapes.TEMPERATURE,
    }
    _write_config(out, {"twin": _NOT_KEV})

    for index, (tokens, options) in enumerate(shapes.ROW_BUCKETS):
        folder = out / f"L{tokens}_K{options}"
        _write_config(folder, {**shared, "length": tokens, "max_options": options, "precision": "fp16"})
        if index == 0:
            model.decoder.embed_tokens.weight.half().numpy().tofile(folder / "embeddings.f16")
        if one_function:
            break
        package = convert(RowGraph(model, tokens, options), np.float32, _OUTPUTS, ct.target.iOS17)
        package.user_defined_metadata.update(twin=_NOT_KEV, length=str(tokens), max_options=str(options))
        package.save(str(folder / "KevRow_fp16.mlpackage"))

    fused = {"conv_kernel": shapes.CONV_KERNEL, "chunk_size": shapes.CHUNK, "lane": shapes.LANE}
    _write_config(out / "fused", shared | fused)
    _write_fused(out / "fused/KevFused.mlpackage", model, [64] if one_function else list(shapes.STATE_BUCKETS))


def _write_fused(path: Path, model: ReferenceModel, state_buckets: list[int]) -> None:
    names = {
        tokens: f"fused_S{tokens}_P{shapes.SLOTS}_B{shapes.QUESTIONS}_K{shapes.OPTIONS}" for tokens in state_buckets
    }
    functions = ct.utils.MultiFunctionDescriptor()
    with tempfile.TemporaryDirectory() as scratch:
        for tokens, name in names.items():
            single = f"{scratch}/{name}.mlpackage"
            convert(FusedGraph(model, tokens), np.float16, _OUTPUTS, ct.target.iOS18).save(single)
            functions.add_function(single, "main", name)
        functions.default_function_name = min(names.values())
        shutil.rmtree(path, ignore_errors=True)
        ct.utils.save_multifunction(functions, str(path))


def _write_config(folder: Path, settings: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(settings, indent=2) + "\n")

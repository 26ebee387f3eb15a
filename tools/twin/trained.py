"""Write a twin whose decoder is trained: SmolLM2-135M, which is a Qwen2 decoder without biases.

Seeded weights have none of the outliers that trained ones have, so they understate the error of int8 precision.
"""

import argparse
import tempfile
from dataclasses import asdict, astuple
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from transformers import AutoConfig, AutoModel

from tools.kev_encoding import KEV_DELIMITERS
from tools.twin.build import write_twin
from tools.twin.presets import Decoder, Preset

SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SHAPE = Decoder("qwen2", 49152, 576, 1536, 30, 9, 3, 64, rope_theta=1e5, rms_norm_eps=1e-5)
# Special tokens of the source that become Kev's delimiters, in the order of KEV_DELIMITERS.
_SPARE_TOKENS = ("<|im_start|>", "<issue_start>", "<issue_comment>", "<issue_closed>", "<|im_end|>", "<|endoftext|>")


def _write_tokenizer(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    text = Path(hf_hub_download(SOURCE, "tokenizer.json")).read_text(encoding="utf-8")
    for spare, delimiter in zip(_SPARE_TOKENS, astuple(KEV_DELIMITERS), strict=True):
        text = text.replace(f'"{spare}"', f'"{delimiter}"')
    (folder / "tokenizer.json").write_text(text, encoding="utf-8")
    (folder / "tokenizer_config.json").write_text("{}\n", encoding="utf-8")


def save_as_qwen2(folder: str) -> None:
    decoder = AutoModel.from_config(AutoConfig.for_model(**asdict(_SHAPE)))
    zero_biases = {name: torch.zeros_like(value) for name, value in decoder.state_dict().items() if "bias" in name}
    decoder.load_state_dict(zero_biases | AutoModel.from_pretrained(SOURCE, dtype=torch.float32).state_dict())
    decoder.save_pretrained(folder)


def trained_preset(folder: Path) -> Preset:
    return Preset("smollm2_135m", _SHAPE, pointer_size=256, tokenizer=folder / "tokenizer", request_count=20)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.twin.trained", description=__doc__)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the model folder to write")
    out: Path = parser.parse_args().out

    _write_tokenizer(out / "tokenizer")
    with tempfile.TemporaryDirectory() as base:
        save_as_qwen2(base)
        write_twin(trained_preset(out), out, base)


if __name__ == "__main__":
    main()

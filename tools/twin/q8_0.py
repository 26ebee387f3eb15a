"""Print the error that llama.cpp's Q8_0 would have on the trained twin, for the rows that bench/accuracy.mjs asks.

It is simulated: each of the decoder's linears has its weights and its inputs rounded as Q8_0 rounds them, in blocks of
32 with an fp16 scale. The embedding, the attention and the head stay in fp32, which favours Q8_0 a little.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from torch import Tensor, nn

from tools.kev_encoding import RowEncoder
from tools.twin.build import CALIBRATION_ROWS
from tools.twin.expected import encode_cases
from tools.twin.samples import sample_requests
from tools.twin.trained import save_as_qwen2, trained_preset
from tools.twin.weights import make_reference

_BLOCK = 32


def _rounded(values: Tensor) -> Tensor:
    blocks = values.reshape(-1, _BLOCK)
    scales = blocks.abs().amax(1, keepdim=True) / 127
    return ((blocks / scales).nan_to_num().round() * scales.half()).reshape(values.shape)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.twin.q8_0", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a model folder from tools.twin.trained")
    preset = trained_preset(parser.parse_args().folder)
    cases = encode_cases(sample_requests(preset.request_count), RowEncoder.from_folder(preset.tokenizer), preset)
    with tempfile.TemporaryDirectory() as base:
        save_as_qwen2(base)
        model = make_reference(preset, base, [case.row for case in cases if case.row is not None][:CALIBRATION_ROWS])

    exact = [model(case.whole).softmax(-1) for case in cases]
    for linear in model.decoder.modules():
        if isinstance(linear, nn.Linear):
            linear.weight.data = _rounded(linear.weight.data)
            linear.register_forward_pre_hook(lambda _, inputs: _rounded(inputs[0]))
    pairs = [(model(case.whole).softmax(-1), expected) for case, expected in zip(cases, exact, strict=True)]

    errors = [(actual - expected).abs().max().item() for actual, expected in pairs]
    changed = sum(int(actual.argmax() != expected.argmax()) for actual, expected in pairs)
    print(f"{len(errors)} questions: median error {statistics.median(errors):.4f}, largest {max(errors):.4f}", end="")
    print(f", top option changed in {changed}")


if __name__ == "__main__":
    main()

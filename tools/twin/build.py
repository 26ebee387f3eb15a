"""Write one twin: its package and its expected probabilities."""

import shutil
from pathlib import Path

from tools.kev_encoding import RowEncoder
from tools.twin.convert import convert, label_as_twin
from tools.twin.errors import TwinError
from tools.twin.expected import encode_cases, record_expected, record_unquantized, write_expected
from tools.twin.presets import Preset
from tools.twin.published import count_operations, hold_to_published, weight_file_bytes
from tools.twin.quantize import adopt_quantized_weights, quantize
from tools.twin.samples import sample_requests
from tools.twin.weights import make_reference

_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
CALIBRATION_ROWS = 8


def write_twin(preset: Preset, folder: Path, base: str | None = None) -> None:
    package_path = folder / preset.package_name
    encoder = _load_encoder(preset)
    requests = sample_requests(preset.request_count)
    cases = encode_cases(requests, encoder, preset)
    if max(max(case.whole.ids) for case in cases) >= preset.decoder.vocab_size:
        raise TwinError(f"{preset.tokenizer} has more tokens than the preset's {preset.decoder.vocab_size}")
    rows = [case.row for case in cases if case.row is not None]

    model = make_reference(preset, base, rows[:CALIBRATION_ROWS])
    package = convert(model, preset, encoder.tensors(rows[:1], preset.length, preset.max_options))
    if preset.weights != "fp16":
        package = quantize(package, preset)
        record_unquantized(cases, model)
        adopt_quantized_weights(model, package)
    hold_to_published(package, preset.package_name)
    label_as_twin(package, preset, base, model.decoder.config._commit_hash)
    record_expected(cases, model)

    folder.mkdir(parents=True, exist_ok=True)
    package.save(str(package_path))
    write_expected(folder / "expected.jsonl", requests, cases)
    operations = count_operations(package).total()
    print(f"{package_path}: {operations:,} operations, weight.bin of {weight_file_bytes(package):,} bytes")


def copy_tokenizer(source: Path, model_folder: Path) -> None:
    target = model_folder / "tokenizer"
    if target.resolve() == source.resolve():
        return
    target.mkdir(exist_ok=True)
    for name in _TOKENIZER_FILES:
        shutil.copyfile(source / name, target / name)


def _load_encoder(preset: Preset) -> RowEncoder:
    for name in _TOKENIZER_FILES:
        if not (preset.tokenizer / name).is_file():
            raise TwinError(f"{preset.tokenizer / name} is missing: run `npm ci`, or name a folder with --tokenizer")
    try:
        return RowEncoder.from_folder(preset.tokenizer)
    except Exception as error:  # tokenizers raises a bare Exception for a malformed file.
        raise TwinError(f"cannot use the tokenizer in {preset.tokenizer}: {error}") from error

"""Step 3: write the model folder: the package, the tokenizer and kev-serve.json."""

import argparse
import json
from pathlib import Path

import coremltools as ct
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import types

from tools.starter import backbone
from tools.starter.backbone import DELIMITERS
from tools.starter.graph import decide
from tools.starter.graph_layers import Var
from tools.starter.model import LENGTH, MAX_OPTIONS, Starter

PACKAGE_NAME = f"starter_w8_L{LENGTH}_options{MAX_OPTIONS}.mlpackage"


def write_package(model: Starter, temperature: float, path: Path) -> None:
    def function(input_ids: Var, attention_mask: Var, decide_map: Var, option_map: Var) -> tuple[Var, Var]:
        return decide(model, temperature, input_ids, attention_mask, decide_map, option_map)

    inputs = [
        mb.TensorSpec((1, LENGTH), types.int32),
        mb.TensorSpec((1, LENGTH), types.int32),
        mb.TensorSpec((1, 1, LENGTH), types.fp32),
        mb.TensorSpec((1, MAX_OPTIONS, LENGTH), types.fp32),
    ]
    package = ct.convert(
        mb.program(input_specs=inputs, opset_version=ct.target.iOS17)(function),
        convert_to="mlprogram",
        minimum_deployment_target=ct.target.iOS17,
        # The program is fp16 already. The optimising passes would recast it and could fold the length into constants.
        compute_precision=ct.precision.FLOAT32,
        pass_pipeline=ct.PassPipeline.EMPTY,
        skip_model_load=True,
    )
    package.short_description = "kev-serve's starter model: a small typed-decision model. It is not Kev."
    package.license = "Apache-2.0"
    package.user_defined_metadata.update(
        length=str(LENGTH), max_options=str(MAX_OPTIONS), padding="optional", base_repo=backbone.REPOSITORY
    )
    package.save(str(path))


def write_tokenizer(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.json").write_text(backbone.tokenizer_json() + "\n", encoding="utf-8")
    _write_json(
        folder / "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": DELIMITERS.pad}
    )


def write_settings(temperature: float, path: Path) -> None:
    delimiters = {
        "state": DELIMITERS.state,
        "question": DELIMITERS.question,
        "option_open": DELIMITERS.open,
        "option_close": DELIMITERS.close,
        "decide": DELIMITERS.decide,
        "pad": DELIMITERS.pad,
    }
    temperatures = {"temperature": temperature, "graph_temperature": temperature}
    _write_json(path, {"version": 1, "name": "starter", "delimiters": delimiters, **temperatures})


def _write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", type=Path, required=True)
    parser.add_argument("--temperature", type=float, required=True, help="as printed by the calibrate step")
    parser.add_argument("--model-dir", type=Path, required=True, help="folder to write")
    arguments = parser.parse_args()
    write_tokenizer(arguments.model_dir / "tokenizer")
    write_settings(arguments.temperature, arguments.model_dir / "kev-serve.json")
    write_package(
        Starter.from_checkpoint(arguments.checkpoint), arguments.temperature, arguments.model_dir / PACKAGE_NAME
    )


if __name__ == "__main__":
    main()

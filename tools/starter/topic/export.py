"""Step 3: write the model folder: the package, the tokenizer and kev-serve.json."""

import argparse
import json
from pathlib import Path

from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import types

from tools.starter.graph_layers import Var, convert
from tools.starter.topic import backbone
from tools.starter.topic.backbone import DELIMITERS
from tools.starter.topic.graph import decide
from tools.starter.topic.model import LENGTH, MAX_OPTIONS, Starter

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
    package = convert(function, inputs)
    package.short_description = "kev-serve's starter model: a small typed-decision model. It is not Kev."
    package.user_defined_metadata.update(
        length=str(LENGTH), max_options=str(MAX_OPTIONS), base_repo=backbone.REPOSITORY
    )
    package.save(str(path))


def write_tokenizer(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.json").write_text(backbone.tokenizer_json() + "\n", encoding="utf-8")
    write_json(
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
    write_json(path, {"version": 1, "name": "starter-1", "delimiters": delimiters, **temperatures})


def write_json(path: Path, value: object) -> None:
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

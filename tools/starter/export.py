"""Write the starter's folder: two packages, the host's weights, the reader's tokenizer and kev-serve.json."""

import argparse
import shutil
from pathlib import Path

from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import types
from safetensors.torch import save_file

from tools.starter import stored
from tools.starter.graph_layers import Var, convert, segment_bias
from tools.starter.program import SPECIFICATION, WEIGHTS, Program
from tools.starter.reader import rows, vocabulary
from tools.starter.reader.graph import read
from tools.starter.reference import Model
from tools.starter.stored import HOST, READER, TOPICS
from tools.starter.topic import backbone, released
from tools.starter.topic.export import write_json
from tools.starter.topic.graph import encode
from tools.starter.topic.model import LENGTH


def write_topics(model: Model, path: Path) -> None:
    def function(input_ids: Var, positions: Var, segments: Var) -> tuple[Var, Var]:
        frozen, tuned = encode(model.topics.encoder, input_ids, positions, segment_bias(segments))
        return mb.cast(x=frozen, dtype="fp32", name="frozen"), mb.cast(x=tuned, dtype="fp32", name="tuned")

    package = convert(function, [mb.TensorSpec((1, LENGTH), types.int32) for _ in range(3)])
    package.short_description = "The encoder of kev-serve's starter model. Its weight file is starter-1's."
    package.user_defined_metadata.update(length=str(LENGTH), base_repo=backbone.REPOSITORY)
    package.save(str(path))
    borrow_weights(path, released.PACKAGE)


def borrow_weights(package: Path, lender: Path) -> None:
    """Point every constant at the same bytes in the lender's weight file, and drop the package's own."""
    offsets = {data: reference.offset for reference, data in Program(lender).blobs()}
    program = Program(package)
    for reference, data in program.blobs():
        reference.offset = offsets[data]
    (package / SPECIFICATION).write_bytes(program.specification.SerializeToString(deterministic=True))
    shutil.rmtree((package / WEIGHTS).parent)


def write_reader(model: Model, path: Path) -> None:
    def function(input_ids: Var, segments: Var) -> Var:
        return read(model.reader, input_ids, segments)

    package = convert(function, [mb.TensorSpec((1, rows.LENGTH), types.int32) for _ in range(2)])
    package.short_description = "The reader of kev-serve's starter model: an excerpt and a claim, read together."
    package.user_defined_metadata.update(length=str(rows.LENGTH), base_repo=vocabulary.REPOSITORY)
    package.save(str(path))


def write_host_weights(model: Model, path: Path) -> None:
    # fp32, because a dequantised value does not fit fp16 exactly.
    parts = {"head": model.topics.head, "gate": model.gate}
    save_file({f"{part}.{name}": one for part in parts for name, one in parts[part].state_dict().items()}, path)
    path.chmod(0o644)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stored.add_arguments(parser)
    parser.add_argument("--model-dir", type=Path, required=True, help="folder to write")
    arguments = parser.parse_args()
    model, folder = stored.load(arguments.reader, arguments.gate), arguments.model_dir
    tokenizer = folder / "reader-tokenizer"
    tokenizer.mkdir(parents=True, exist_ok=True)
    (tokenizer / "tokenizer.json").write_text(vocabulary.tokenizer_json() + "\n", encoding="utf-8")
    write_json(tokenizer / "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast"})
    write_json(folder / "kev-serve.json", {"version": 1, "name": "starter", "temperature": 1})
    write_host_weights(model, folder / HOST)
    write_topics(model, folder / TOPICS)
    write_reader(model, folder / READER)


if __name__ == "__main__":
    main()

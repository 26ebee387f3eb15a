"""Writes BERT's layers as Core ML programs without weights. src/embedders/bert/build.ts fills them.

Each weight is a constant that has the name of the publisher's tensor, with underscores for its dots. The embedding
table stays on the host, because the Neural Engine takes no dimension over 16,384.
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import coremltools as ct
import numpy as np
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import types

Var: TypeAlias = Any
"""A value in a MIL program; coremltools has no type annotations."""

LENGTH, HEADS = 512, 12
MASKED = -1e4
# Some hardware squares in fp16 to normalise, which overflows from 256. Layer norm does not mind the scale of its input.
HEADROOM = 1 / 8
EPSILON = 1e-7

half = np.float16


class Bert(NamedTuple):
    width: int
    layers: int
    is_int8: bool = False

    def encode(self, embeddings: Var, segments: Var) -> tuple[Var, Var]:
        """Tokens attend only within their segment, so several texts share a row. No constant holds the length."""
        across = mb.expand_dims(x=segments, axes=[1])
        together = mb.cast(x=mb.equal(x=mb.transpose(x=across, perm=[0, 2, 1]), y=across), dtype="fp16")
        bias = mb.expand_dims(x=mb.mul(x=mb.sub(x=half(1), y=together), y=half(MASKED)), axes=[1])
        states = [mb.transpose(x=mb.cast(x=embeddings, dtype="fp16"), perm=[0, 2, 1])]
        for index in range(self.layers):
            states.append(self._layer(f"encoder_layer_{index}", states[-1], bias))
        middle = states[self.layers * 2 // 3]
        return mb.cast(x=states[-1], dtype="fp32", name="last"), mb.cast(x=middle, dtype="fp32", name="middle")

    def _layer(self, name: str, x: Var, bias: Var) -> Var:
        size = self.width // HEADS

        def heads(part: str) -> Var:
            projected = self._linear(f"{name}_attention_self_{part}", x, self.width)
            return mb.transpose(x=mb.reshape(x=projected, shape=[1, -1, HEADS, size]), perm=[0, 2, 1, 3])

        scores = mb.matmul(x=mb.mul(x=heads("query"), y=half(size**-0.5)), y=heads("key"), transpose_y=True)
        attended = mb.matmul(x=mb.softmax(x=mb.add(x=scores, y=bias), axis=-1), y=heads("value"))
        merged = mb.reshape(x=mb.transpose(x=attended, perm=[0, 2, 1, 3]), shape=[1, -1, self.width])
        hidden = self._add_and_norm(f"{name}_attention_output", merged, x)
        expanded = mb.gelu(x=self._linear(f"{name}_intermediate_dense", hidden, 4 * self.width), mode="EXACT")
        return self._add_and_norm(f"{name}_output", expanded, hidden)

    def _add_and_norm(self, name: str, x: Var, residual: Var) -> Var:
        total = mb.mul(x=mb.add(x=self._linear(f"{name}_dense", x, self.width), y=residual), y=half(HEADROOM))
        gamma, beta = (_blank(f"{name}_LayerNorm_{part}", self.width) for part in ("weight", "bias"))
        return mb.layer_norm(x=total, axes=[-1], gamma=gamma, beta=beta, epsilon=half(EPSILON))

    def _linear(self, name: str, x: Var, outputs: int) -> Var:
        shape = (outputs, x.shape[-1])
        if self.is_int8:
            weight = mb.constexpr_affine_dequantize(
                quantized_data=np.zeros(shape, np.int8),
                zero_point=np.zeros(outputs, np.int8),
                scale=np.ones(outputs, half),
                axis=0,
                name=f"{name}_weight",
            )
        else:
            weight = _blank(f"{name}_weight", *shape)
        return mb.linear(x=x, weight=weight, bias=_blank(f"{name}_bias", outputs))


def _blank(name: str, *shape: int) -> Var:
    return mb.const(val=np.zeros(shape, half), name=name)


def write(bert: Bert, target: Path) -> None:
    """Save the package for macOS 14 and iOS 17, all but its weight file."""
    # The length is each input's last axis, which the portable engine lets vary.
    inputs = [mb.TensorSpec((1, bert.width, LENGTH), types.fp32), mb.TensorSpec((1, LENGTH), types.int32)]

    @mb.program(input_specs=inputs, opset_version=ct.target.iOS17)  # type: ignore[untyped-decorator, unused-ignore]
    def program(embeddings: Var, segments: Var) -> tuple[Var, Var]:
        return bert.encode(embeddings, segments)

    package = ct.convert(
        program,
        convert_to="mlprogram",
        minimum_deployment_target=ct.target.iOS17,
        # The program is fp16 already, and the optimising passes would merge or drop the blank weights.
        compute_precision=ct.precision.FLOAT32,
        pass_pipeline=ct.PassPipeline.EMPTY,
        skip_model_load=True,
    )
    package.user_defined_metadata["padding"] = "optional"
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch) / target.name
        package.save(str(saved))
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(saved, target, ignore=shutil.ignore_patterns("weights"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("models/graphs"))
    parser.add_argument("--int8", action="store_true", help="write only the graph of the bundled e5-small-v2")
    options = parser.parse_args()
    usual = [Bert(width, layers) for width in (384, 768) for layers in (6, 12)]
    for bert in [Bert(384, 12, is_int8=True)] if options.int8 else usual:
        write(bert, options.out / f"bert-{bert.width}x{bert.layers}.mlpackage")


if __name__ == "__main__":
    main()

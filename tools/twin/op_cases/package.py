"""Write a list of cases as a package, with its inputs and expected outputs beside it."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.converters.mil import Builder
from coremltools.converters.mil.mil import Function, Program, types

from tools.twin.op_cases.case import INPUTS, Array, Case, Op

# The types that a package cannot return, or that would leave a test to decode fp16.
_OUTPUT_CASTS = {types.bool: "int32", types.int16: "int32", types.fp16: "fp32"}
_INPUT_NAMES = {id(value): name for name, value in INPUTS.items()}


def write_cases(stem: Path, cases: Sequence[Case], opset: Any) -> None:
    used = {name for case in cases for name in _input_names(case.op)}
    inputs = {name: value for name, value in INPUTS.items() if name in used}
    placeholders = {
        name: Builder.placeholder(value.shape, types.numpy_type_to_builtin_type(value.dtype))
        for name, value in inputs.items()
    }
    with Function(placeholders, opset_version=opset) as function:
        outputs = [output for case in cases for output in _build_outputs(case, function.inputs)]
        function.set_outputs([variable for variable, _ in outputs])
    program = Program()
    program.add_function("main", function)
    package = ct.convert(
        program,
        minimum_deployment_target=opset,
        compute_precision=ct.precision.FLOAT32,
        pass_pipeline=ct.PassPipeline.EMPTY,
        skip_model_load=True,
    )
    package.save(str(stem.with_suffix(".mlpackage")))

    described = {
        "inputs": {name: {"dtype": value.dtype.name, **_describe(value)} for name, value in inputs.items()},
        "outputs": {variable.name: _describe(value) for variable, value in outputs},
    }
    stem.with_suffix(".json").write_text(json.dumps(described, separators=(",", ":")) + "\n")


def _input_names(argument: Any) -> Iterator[str]:
    if id(argument) in _INPUT_NAMES:
        yield _INPUT_NAMES[id(argument)]
    elif isinstance(argument, (Op, list)):
        for part in argument.arguments.values() if isinstance(argument, Op) else argument:
            yield from _input_names(part)


def _build(argument: Any, inputs: dict[str, Any]) -> Any:
    if id(argument) in _INPUT_NAMES:
        return inputs[_INPUT_NAMES[id(argument)]]
    if isinstance(argument, list):
        return [_build(part, inputs) for part in argument]
    if isinstance(argument, Op):
        arguments = {name: _build(part, inputs) for name, part in argument.arguments.items()}
        return getattr(Builder, argument.op_type)(**arguments)
    return argument


def _build_outputs(case: Case, inputs: dict[str, Any]) -> Iterator[tuple[Any, Array]]:
    """Yield each output, named after the case, with its expected value. A split's parts are numbered."""
    result = _build(case.op, inputs)
    if isinstance(case.expected, list):
        parts = [(f"{case.name}_{i}", *part) for i, part in enumerate(zip(result, case.expected, strict=True))]
    else:
        parts = [(case.name, result, case.expected)]
    for name, variable, expected in parts:
        value = np.asarray(expected)
        if variable.shape != value.shape:
            raise ValueError(f"{name}: coremltools infers the shape {variable.shape}, not {value.shape}")
        if variable.dtype in _OUTPUT_CASTS:
            variable = Builder.cast(x=variable, dtype=_OUTPUT_CASTS[variable.dtype])
        variable.set_name(name)
        yield variable, value


def _describe(value: Array) -> dict[str, Any]:
    numbers = [float(f"{number:.7g}") for number in value.astype(np.float64).flat]
    return {"shape": value.shape, "data": [int(number) if number.is_integer() else number for number in numbers]}

"""Rewrite the committed operation fixtures."""

import coremltools as ct

from tools.twin.op_cases import constants, elementwise, layers, tensors
from tools.twin.op_cases.package import write_cases
from tools.twin.presets import REPOSITORY

_FOLDER = REPOSITORY / "test/fixtures/ops"
_PACKAGES = {
    "elementwise": (elementwise.cases, ct.target.iOS17),
    "tensors": (tensors.cases, ct.target.iOS17),
    "layers": (layers.cases, ct.target.iOS17),
    "constants": (constants.cases, ct.target.iOS17),
    "negative-gather": (tensors.negative_gather_cases, ct.target.iOS16),
    "blockwise": (constants.blockwise_cases, ct.target.iOS18),
    "unsupported-pool": (layers.unsupported_cases, ct.target.iOS17),
}


def main() -> None:
    _FOLDER.mkdir(parents=True, exist_ok=True)
    for name, (make_cases, opset) in _PACKAGES.items():
        cases = list(make_cases())
        write_cases(_FOLDER / name, cases, opset)
        print(f"{_FOLDER / name}.mlpackage: {len(cases)} cases")


if __name__ == "__main__":
    main()

"""What is known of the published packages, and the check that holds a full-size twin to it."""

from collections import Counter
from pathlib import Path
from typing import Any

from tools.twin.errors import TwinError

_WEIGHT_FILE_BYTES = {
    "kev_0_5b_fp16_L128_options32.mlpackage": 989_113_216,
    "kev_0_5b_e8_L128_options32.mlpackage": 853_434_496,
    "kev_0_6b_fp16_L128_options32.mlpackage": 1_193_346_240,
    "kev_0_6b_w8_L128_options32.mlpackage": 598_001_984,
}

# The total, 1,399, is published. The split by type is that of a graph which meets the total and the file size.
_KEV_0_5B_OPERATIONS = Counter(
    mul=294,
    transpose=216,
    reshape=193,
    linear=170,
    add=123,
    concat=97,
    matmul=51,
    layer_norm=49,
    slice_by_index=49,
    split=48,
    tile=48,
    softmax=25,
    silu=24,
    cast=5,
    sub=2,
    greater_equal=1,
    select=1,
    gather=1,
    squeeze=1,
    reduce_sum=1,
)
_OPERATIONS = {"kev_0_5b_fp16_L128_options32.mlpackage": _KEV_0_5B_OPERATIONS}


def count_operations(package: Any) -> Counter[str]:
    """Count by type, leaving out plain and compressed constants."""
    main = package.get_spec().mlProgram.functions["main"]
    operations = main.block_specializations[main.opset].operations
    return Counter(operation.type for operation in operations if not operation.type.startswith("const"))


def weight_file_bytes(package: Any) -> int:
    return (Path(package.weights_dir) / "weight.bin").stat().st_size


def hold_to_published(package: Any, package_name: str) -> None:
    """Fail unless the twin meets every figure known for the published package of that name."""
    operations = count_operations(package)
    wanted = _OPERATIONS.get(package_name, operations)
    differences = [
        f"{operations[kind]} {kind} operations, not {wanted[kind]}"
        for kind in sorted(operations | wanted)
        if operations[kind] != wanted[kind]
    ]
    size = weight_file_bytes(package)
    wanted_size = _WEIGHT_FILE_BYTES.get(package_name, size)
    if size != wanted_size:
        differences.append(f"a weight.bin of {size:,} bytes, not {wanted_size:,}")
    if differences:
        raise TwinError(f"the twin differs from the published {package_name}: it has {'; '.join(differences)}")

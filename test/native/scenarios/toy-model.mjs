// A made-up model whose tensors have every type and several ranks. Kev's own are too regular to expose stride bugs.

export const TOY_ROWS = 8;

export const TOY_DESCRIPTION = {
  inputs: [
    { name: 'cube', dtype: 'float32', shape: [2, 3, 5] },
    { name: 'half', dtype: 'float16', shape: [2, 2] },
    { name: 'ids', dtype: 'int32', shape: [1, 3] },
  ],
  outputs: [
    { name: 'counts', dtype: 'int32', shape: [2, 3] },
    { name: 'grid', dtype: 'float32', shape: [2, 3, 5] },
    { name: 'narrow', dtype: 'float32', shape: [] },
    { name: 'wide', dtype: 'float32', shape: [3] },
  ],
  metadata: { length: '3', note: 'naïve ✓' },
};

function tensor(dtype, ArrayType, shape, valueAt) {
  const length = shape.reduce((count, size) => count * size, 1);
  return { dtype, shape, data: ArrayType.from({ length }, (_, index) => valueAt(index)) };
}

export function toyInputs(row) {
  return {
    cube: tensor('float32', Float32Array, [2, 3, 5], (index) => row + index / 4),
    half: tensor('float16', Uint16Array, [2, 2], (index) => 0x3c00 + index),
    ids: tensor('int32', Int32Array, [1, 3], (index) => row * 10 - index),
  };
}

/** The last row holds every float16 there is. */
function narrowShape(row) {
  return row === TOY_ROWS - 1 ? [256, 256] : [2, 3];
}

/** What the double returns. Two outputs are not of their declared type, which Core ML is free to do. */
export function toyRawOutputs(row) {
  return {
    counts: tensor('int32', Int32Array, [2, 3], (index) => row - index),
    grid: tensor('float32', Float32Array, [2, 3, 5], (index) => row * 100 + index),
    narrow: tensor('float16', Uint16Array, narrowShape(row), (index) => index),
    wide: tensor('float64', Float64Array, [3], (index) => row + index / 10),
  };
}

function halfToNumber(bits) {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return exponent === 0 ? sign * fraction * 2 ** -14 : sign * (1 + fraction) * 2 ** (exponent - 15);
}

/** What the engine must make of that. */
export function toyOutputs(row) {
  return {
    ...toyRawOutputs(row),
    narrow: tensor('float32', Float32Array, narrowShape(row), halfToNumber),
    wide: tensor('float32', Float32Array, [3], (index) => row + index / 10),
  };
}

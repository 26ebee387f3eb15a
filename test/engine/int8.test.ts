import { describe, expect, test } from 'vitest';
import { Graph } from '../../dist/engine/onnx/graph.js';
import { peakedWeights } from '../../dist/engine/onnx/int8-choice.js';
import { Int8Products } from '../../dist/engine/onnx/int8-products.js';
import { Session } from '../../dist/engine/onnx/session.js';
import { Kev } from '../../dist/index.js';

/** The standard deviation of rounding both sides, whose largest values are 3.5 of theirs, to 90 and 127 steps. */
const ROUNDING_NOISE = Math.hypot(3.5 / 90, 3.5 / 127) / Math.sqrt(12);

const matrix = (count, width, value) =>
  Array.from({ length: count }, (_, row) => Array.from({ length: width }, (_, column) => value(row, column)));
const scattered = (row, column) => Math.sin((row + 1) * 12.9898 * (column + 1) ** 2);
const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

/** rows × weightsᵀ in int8, and the weights' bytes. */
async function multiplied(rows, weights, mode = 'packed') {
  const width = weights[0].length;
  const graph = new Graph();
  const products = new Int8Products(graph);
  const stored = graph.constant('fp32', [weights.length, width], Float32Array.from(weights.flat()));
  const rounded = products.roundWeight(stored, width, Math.min(width & -width, 64));
  graph.output('bytes', 'int8', rounded.bytes);
  graph.output('product', 'fp32', products.multiply(graph.input('rows', 'fp32', ['rows', width]), width, rounded));
  const session = await Session.create({ bytes: graph.finish() }, { weights: mode, threads: 1 });
  const input = { dtype: 'float32', shape: [rows.length, width], data: Float32Array.from(rows.flat()) };
  const { product, bytes } = await session.run({ rows: input }).finally(() => session.release());
  const results = matrix(rows.length, weights.length, (row, column) => product.data[row * weights.length + column]);
  return { results, bytes: bytes.data };
}

/** The largest error of a product, as a share of its two sides' lengths. */
async function largestError(rows, weights, mode?) {
  const { results } = await multiplied(rows, weights, mode);
  const errorOf = (row, weight, result) =>
    Math.abs(result - dot(row, weight)) / Math.hypot(...row) / Math.hypot(...weight);
  return Math.max(...rows.flatMap((row, at) => weights.map((weight, to) => errorOf(row, weight, results[at][to]))));
}

describe('integer products', () => {
  test.each([6, 48, 64, 896])('are near the exact ones at width %i', async (width) => {
    const rows = matrix(5, width, (row, column) => scattered(row + 20, column));
    expect(await largestError(rows, matrix(9, width, scattered))).toBeLessThan((4 * ROUNDING_NOISE) / Math.sqrt(width));
  });

  test('keep the small values of a row that has a very large one', async () => {
    // With one scale and no rotation, every small value would round to zero, and the product with them.
    const small = (_, column) => (column === 3 ? 0 : scattered(0, column));
    const rows = matrix(1, 512, (_, column) => (column === 3 ? 300 : small(0, column)));
    const weights = matrix(1, 512, small);
    const { results } = await multiplied(rows, weights);
    expect(results[0][0] / dot(rows[0], weights[0])).toBeCloseTo(1, 1);
  });

  // Turned, each of these rows is the same number throughout, so every byte is at its largest.
  const spikes = matrix(3, 128, (row, column) => (column % 64 === 0 ? (-2) ** row : 0));

  test.each(['packed', 'streamed'])('do not clip when every byte is at its largest, %s', async (mode) => {
    expect(await largestError(spikes, spikes, mode)).toBeLessThan(0.01);
    expect(await largestError(spikes.slice(0, 1), spikes, mode)).toBeLessThan(0.01);
  });

  test('have weights whose neighbours cannot overflow 16 bits, with inputs of up to 180', async () => {
    const weights = [...spikes, ...matrix(61, 128, scattered)];
    const { bytes } = await multiplied([], weights);
    const at = (input, output) => bytes[input * weights.length + output];
    const sums = matrix(64, weights.length, (pair, output) =>
      Math.abs(at(2 * pair, output) + at(2 * pair + 1, output)),
    );
    expect(180 * Math.max(...sums.flat())).toBeLessThan(2 ** 15);
    expect(Math.max(...bytes)).toBe(127);
  });

  test('give a row the same result beside any others, and zero for zeros', async () => {
    const weights = [...matrix(3, 64, scattered), Array(64).fill(0)];
    const [row, other] = matrix(2, 64, (at, column) => scattered(at + 9, column));
    const { results } = await multiplied([other.map((value) => value * 1e6), row, Array(64).fill(0)], weights);
    expect(results[1]).toEqual((await multiplied([row, row], weights)).results[0]);
    expect([...results[2], results[1][3]].map(Math.abs)).toEqual([0, 0, 0, 0, 0]);
  });

  test("do not hide a damaged weight's NaN", async () => {
    const weights = matrix(2, 128, (row, column) => (row === 1 && column === 70 ? Number.NaN : 1));
    const { results } = await multiplied(matrix(1, 128, scattered), weights);
    expect(results[0].map(Number.isNaN)).toEqual([false, true]);
  });
});

test('one in eight of the widest linears stays in fp32: that whose weight stands out most', () => {
  const weightOf = (width, scale, outlier) => {
    const values = Float32Array.from(matrix(300, width, scattered).flat(), (value) => value * scale);
    values[values.length - 1] = outlier;
    return { kind: 'dense', dtype: 'fp32', shape: [300, width], data: new Uint8Array(values.buffer) };
  };
  const [narrow, large, peaked] = [weightOf(4, 1, 99), weightOf(8, 50, 60), weightOf(8, 1, -9)];
  const plain = Array.from({ length: 6 }, () => weightOf(8, 1, 2));
  expect(peakedWeights([narrow, large, peaked, ...plain])).toEqual([peaked]);
  expect(peakedWeights([narrow, peaked, ...plain])).toEqual([]);
});

test('int8 on the GPU is refused', async () => {
  const options = { model: 'starter', engine: 'portable', precision: 'int8', units: 'cpu-gpu' };
  await expect(Kev.load(options)).rejects.toMatchObject({ code: 'invalid_option', message: /only on the CPU/ });
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { OPERATIONS } from '../../dist/engine/onnx/ops/table.js';
import { Session } from '../../dist/engine/onnx/session.js';
import { translate } from '../../dist/engine/onnx/translate.js';
import { Constants } from '../../dist/mlpackage/constants.js';
import { readPackage } from '../../dist/mlpackage/package.js';
import { valuesOf } from '../../dist/mlpackage/weight.js';
import { FIXTURES } from '../support/fixtures.js';
import { largestDifference } from '../support/vectors.js';

const FAMILIES = ['elementwise', 'tensors', 'layers', 'constants', 'negative-gather', 'blockwise'];
const ARRAYS = { float32: Float32Array, int32: Int32Array };

const packageOf = (name) => readPackage({ packagePath: join(FIXTURES, 'ops', `${name}.mlpackage`) });
const casesOf = (name) => JSON.parse(readFileSync(join(FIXTURES, 'ops', `${name}.json`), 'utf8'));

describe.each(['packed', 'streamed'])('with %s weights', (mode) => {
  test.each(FAMILIES)('the %s operations give the reference values', async (name) => {
    const { inputs, outputs } = casesOf(name);
    const session = await Session.create(translate(await packageOf(name)), { weights: mode, threads: 2 });
    const feeds = Object.entries(inputs).map(([key, { dtype, shape, data }]) => [
      key,
      { dtype, shape, data: ARRAYS[dtype].from(data) },
    ]);
    const actual = await session.run(Object.fromEntries(feeds));
    await session.release();
    for (const [key, { shape, data }] of Object.entries(outputs)) {
      expect.soft(actual[key].shape, key).toEqual(shape);
      expect
        .soft(largestDifference(actual[key].data, data), key)
        .toBeLessThan(1e-4 * Math.max(1, ...data.map(Math.abs)));
    }
  });
});

test('every operation of the table has a case', async () => {
  const packages = await Promise.all(FAMILIES.map(packageOf));
  const covered = new Set(packages.flatMap(({ main }) => main.operations.map((operation) => operation.type)));
  expect([...OPERATIONS.keys()].filter((type) => !covered.has(type))).toEqual([]);
});

test.each(['constants', 'blockwise'])('the host dequantises the %s weights as onnxruntime does', async (name) => {
  const source = await packageOf(name);
  const operations = source.main.operations.filter(({ type }) => type.startsWith('const'));
  const quantized = operations.filter(({ type }) => type !== 'const').map(({ outputs }) => outputs[0].name);
  expect(quantized.length).toBeGreaterThan(2);
  const session = await Session.create(translate({ ...source, main: { inputs: [], operations, outputs: quantized } }), {
    weights: 'packed',
    threads: 2,
  });
  const widened = await session.run({});
  await session.release();
  const constants = new Constants(source);
  for (const key of quantized)
    expect(largestDifference(valuesOf(constants.get(key)), [...widened[key].data]), key).toBeLessThan(1e-6);
});

test('an unknown operation is refused by name', async () => {
  const source = await packageOf('unsupported-pool');
  expect(() => translate(source)).toThrow(
    expect.objectContaining({ code: 'unsupported_operation', message: expect.stringContaining('"max_pool"') }),
  );
});

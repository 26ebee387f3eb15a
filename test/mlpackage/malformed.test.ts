// Programs that are well-formed protobuf, and make no sense.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { expect, test } from 'vitest';
import { translate } from '../../dist/engine/onnx/translate.js';
import { parseModelFile } from '../../dist/mlpackage/model-file.js';
import { readPackage } from '../../dist/mlpackage/package.js';
import { editAt, OPERATIONS } from '../support/edit-package.js';
import { FIXTURES } from '../support/fixtures.js';

const packageOf = (name) => join(FIXTURES, 'ops', `${name}.mlpackage`);
const corrupt = (words) =>
  expect.objectContaining({ code: 'package_corrupt', message: expect.stringContaining(words) });

function literal(values, shape = [values.length]) {
  return { dtype: values instanceof Int32Array ? 'int32' : 'fp32', shape, bytes: new Uint8Array(values.buffer) };
}
const ones = (...shape) => literal(new Float32Array(shape.reduce((a, b) => a * b)).fill(1), shape);

test.each([
  ['tensors', 'transpose', 'perm', literal(Float32Array.of(1.75, 0)), 'perm is not whole'],
  ['tensors', 'concat', 'axis', literal(Float32Array.of(Number.NaN), []), 'axis is not whole'],
  ['tensors', 'pad', 'pad', literal(Int32Array.of(1, 2, 3)), 'pad is not in pairs'],
  ['layers', 'linear', 'weight', ones(4), 'weight is no matrix'],
  ['blockwise', 'constexpr_blockwise_shift_scale', 'scale', ones(1), 'does not fit its data'],
  ['blockwise', 'constexpr_blockwise_shift_scale', 'scale', ones(1, 11), 'does not fit its data'],
  ['blockwise', 'constexpr_blockwise_shift_scale', 'offset', ones(0, 1), 'does not fit its data'],
  ['constants', 'constexpr_affine_dequantize', 'scale', ones(1, 3), 'does not fit its data'],
])('in %s, a %s with a wrong %s is refused (%#)', async (name, type, argument, value, words) => {
  const source = await readPackage({ packagePath: packageOf(name) });
  const { inputs, attributes } = source.main.operations.find((operation) => operation.type === type);
  attributes.delete(argument);
  inputs.set(argument, [value]);
  expect(() => translate(source)).toThrow(corrupt(words));
});

const sized = (size) =>
  new BinaryWriter().tag(1, WireType.LengthDelimited).fork().tag(1, WireType.Varint).int64(size).join().finish();
const [OUTPUT_AXES, CONSTANT_AXES] = [
  [3, 2, 1, 3],
  [5, 2, 2, 1, 3],
];

test.each([
  ['a tensor has an axis of size -2', OUTPUT_AXES, sized(-2)],
  ['a tensor has an axis of size 2147483648', OUTPUT_AXES, sized(2 ** 31)],
  ['a constant has no fixed size', CONSTANT_AXES, new Uint8Array()],
])('a model is refused when %s', (words, path, axis) => {
  const bytes = readFileSync(join(packageOf('layers'), 'Data/com.apple.CoreML/model.mlmodel'));
  const edited = editAt(bytes, [...OPERATIONS, ...path], () => axis);
  expect(() => parseModelFile(edited, 'model.mlmodel')).toThrow(corrupt(words));
});

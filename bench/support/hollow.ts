// Parts of a model folder with the published tensor sizes and no program, for measuring the host against the double.
import { randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

/** Qwen3.5-0.8B's. */
export const [VOCABULARY, HIDDEN, ROTARY] = [248_320, 1024, 64];
const FEATURE_TYPES = { float16: 65552, float32: 65568 };

/** A protobuf message, from pairs of a field's number and its value. */
function message(...fields) {
  const writer = new BinaryWriter();
  for (const [number, value] of fields) {
    if (typeof value === 'number') writer.tag(number, WireType.Varint).int64(value);
    else writer.tag(number, WireType.LengthDelimited).bytes(Buffer.from(value));
  }
  return writer.finish();
}

/** One function that takes these inputs, and has no operations. */
export function modelFile(name, inputs) {
  const array = ({ dtype, shape }) => message(...shape.map((size) => [1, size]), [2, FEATURE_TYPES[dtype]]);
  const features = inputs.map((spec) => [2, message([1, spec.name], [3, message([5, array(spec)])])]);
  const description = message([20, message([1, name], ...features)], [21, name]);
  const body = message([2, 'CoreML8'], [3, message([1, 'CoreML8'], [2, ''])]);
  return message([1, 9], [2, description], [502, message([2, message([1, name], [2, body])])]);
}

export function writeEmbeddings(path) {
  const part = randomBytes((VOCABULARY / 64) * HIDDEN * 2);
  for (let count = 0; count < 64; count++) appendFileSync(path, part);
}

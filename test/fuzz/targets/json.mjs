// The JSON reader and writers, against JSON.parse.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseJson } from '../../../dist/core/json/parse.js';
import { stringifyRequest } from '../../../dist/core/json/stringify.js';
import { toPlain } from '../../../dist/core/json/value.js';
import { writeJson } from '../../../dist/core/json/write.js';
import { mutateBytes, mutateValue } from '../mutate.mjs';

export const REFUSALS = ['invalid_json', 'limit_exceeded'];

const VALUES = fc.oneof(fc.jsonValue(), fc.jsonValue({ stringUnit: 'binary', depthSize: 'large' }));
const WORDS = [
  ...'{}[]",:\\/ \n\t\r\0\v\u00a0\u2028\ufeff-+.eE01\'',
  ...['\\u', '\\ud83d', '\\u0000', '\\"', '//', '/*', 'null', 'true', 'NaN', '-Infinity', '1e999', '-0', '[{"a":'],
  '"__proto__":1,',
];

export function generate(random) {
  const value = random.sample(VALUES);
  const text = JSON.stringify(random.oneIn(2) ? value : mutateValue(random, value), null, random.pick([0, 1, '\t']));
  return { bytes: random.oneIn(4) ? Buffer.from(text) : mutateBytes(random, text, WORDS) };
}

/** Undefined if the text is no JSON. */
function reference(text) {
  try {
    return JSON.parse(text.replace(/^\ufeff/, ''));
  } catch {
    return undefined;
  }
}

export function check({ bytes }) {
  const text = bytes.toString();
  const expected = reference(text);
  let value;
  try {
    value = parseJson(text);
  } catch (error) {
    if (error.code === 'invalid_json') assert.equal(expected, undefined, error.message);
    throw error;
  }
  assert.deepEqual(toPlain(value), expected);
  assert.deepEqual(JSON.parse(writeJson(value, 2)), expected);
  assert.deepEqual(parseJson(writeJson(value)), value);
  const finite = JSON.parse(JSON.stringify(expected));
  assert.deepEqual(JSON.parse(stringifyRequest(finite)), finite);
}

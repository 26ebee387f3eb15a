// Request tensors of V2, TF Serving and Seldon. A whole body must give back the table that it was made from.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { serveSets } from '../../../dist/core/named-sets.js';
import { parseQuestionSet } from '../../../dist/core/question-set.js';
import { readSeldon } from '../../../dist/http/protocols/seldon/request.js';
import { readTf } from '../../../dist/http/protocols/tf/request.js';
import { readV2 } from '../../../dist/http/protocols/v2/request.js';
import { EDGES, mutateBytes, mutateValue } from '../mutate.mjs';

export const REFUSALS = ['invalid_json', 'invalid_request', 'invalid_encoding', 'limit_exceeded'];

const QUESTIONS = { q: { type: 'noul' } };
const setWith = (columns) => parseQuestionSet(JSON.stringify({ questions: QUESTIONS, columns }), 'set');
const SETS = serveSets(new Map(Object.entries({ plain: setWith(), columns: setWith(['c0', 'c1']) })));
const READERS = { v2: readV2, tf: readTf, seldon: readSeldon };

const packed = (Type, convert) => (values) => Buffer.from(Type.from(values, convert).buffer);
const integers = (Type, min, max, convert) => ({ values: fc.integer({ min, max }), pack: packed(Type, convert) });
const withLength = (text) => [packed(Uint32Array)([Buffer.byteLength(text)]), Buffer.from(text)];

/** Node's typed arrays write the bytes. */
const TYPES = {
  BYTES: {
    values: fc.string({ unit: 'binary' }).filter((text) => !text.startsWith('\ufeff')),
    pack: (texts) => Buffer.concat(texts.flatMap(withLength)),
  },
  BOOL: { values: fc.boolean(), pack: packed(Uint8Array) },
  // Quarters are spelt alike at every precision.
  FP32: { values: fc.integer({ min: -999, max: 999 }).map((count) => count / 4), pack: packed(Float32Array) },
  FP64: {
    values: fc.double({ noNaN: true, noDefaultInfinity: true }).map((each) => each + 0),
    pack: packed(Float64Array),
  },
  INT8: integers(Int8Array, -128, 127),
  UINT16: integers(Uint16Array, 0, 65_535),
  INT32: integers(Int32Array, -(2 ** 31), 2 ** 31 - 1),
  INT64: integers(BigInt64Array, -(2 ** 31), 2 ** 31 - 1, BigInt),
};

const ODD = [
  ...Object.keys(TYPES),
  ...['FP16', 'UINT64', 'state', 'state_json', 'questions', JSON.stringify(QUESTIONS)],
  ...[{ b64: 'aGk=' }, { b64: '/9j/' }, [1, 0], [1, 0, 2 ** 53 - 1], [128, 2 ** 32], { binary_data_size: 0 }],
];
const WORDS = [...'[]{},"-.', 'NaN', '-Infinity', '1e999', 'null', '\0\0\0\0', ...EDGES.map(String)];

function v2(random, columns, rows) {
  const binary = [];
  const inputs = columns.map(({ name, datatype, values }) => {
    const head = { name, datatype, shape: random.pick([[rows.length], [rows.length, 1]]) };
    if (random.oneIn(2)) return { ...head, data: values };
    binary.push(TYPES[datatype].pack(values));
    return { ...head, parameters: { binary_data_size: binary.at(-1).length } };
  });
  const json = { id: 'a', inputs, outputs: [{ name: 'predict' }], parameters: { temperature: 2 } };
  return { reader: 'v2', json, binary: Buffer.concat(binary) };
}

function tf(random, columns, rows) {
  const encoded = (value) =>
    typeof value === 'string' && random.oneIn(2) ? { b64: Buffer.from(value).toString('base64') } : value;
  const inputs = Object.fromEntries(columns.map(({ name, values }) => [name, values.map(encoded)]));
  return { reader: 'tf', json: random.pick([{ instances: rows }, { inputs }]) };
}

function seldon(random, columns, rows) {
  const ndarray = rows.map(Object.values);
  const tensor = { shape: [rows.length, columns.length], values: ndarray.flat() };
  const data = { names: columns.map(({ name }) => name), ...random.pick([{ ndarray }, { tensor }]) };
  return { reader: 'seldon', json: { meta: { puid: 'a', tags: { kev: { temperature: 2 } } }, data } };
}

export function generate(random) {
  const length = 1 + random.below(3);
  const columns = random.some(3, (index) => {
    const datatype = random.pick(Object.keys(TYPES));
    return { name: `c${index}`, datatype, values: Array.from({ length }, () => random.sample(TYPES[datatype].values)) };
  });
  const rows = Array.from({ length }, (_, row) =>
    Object.fromEntries(columns.map(({ name, values }) => [name, values[row]])),
  );
  const { reader, json, binary = Buffer.of() } = random.pick([v2, v2, tf, seldon])(random, columns, rows);
  const damage = random.pick(['none', 'values', 'values', 'values', 'text', 'binary']);
  const text = Buffer.from(JSON.stringify(damage === 'values' ? mutateValue(random, json, ODD) : json));
  const head = damage === 'text' ? mutateBytes(random, text, WORDS) : text;
  const bytes = Buffer.concat([head, damage === 'binary' ? mutateBytes(random, binary) : binary]);
  const settings = damage === 'none' ? { set: 0, expected: rows } : { set: random.below(SETS.all.length) };
  return { reader, bytes, jsonLength: String(head.length), step: random.pick(['predict', 'route']), ...settings };
}

export function check({ reader, set, expected, ...upload }) {
  let call;
  try {
    call = READERS[reader]({ ...upload, set: SETS.all[set], sets: SETS, puid: 'a' });
  } catch (error) {
    assert.equal(expected, undefined, error.stack);
    throw error;
  }
  // The call has to cross threads.
  const states = structuredClone(call).rows.map(({ state }) => JSON.parse(state));
  assert.notEqual(states.length, 0);
  if (expected) assert.deepEqual(states, expected);
}

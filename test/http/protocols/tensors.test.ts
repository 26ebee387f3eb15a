import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KevError } from '../../../dist/core/errors.js';
import { widenHalves } from '../../../dist/core/half.js';
import { parseJson } from '../../../dist/core/json/parse.js';
import { writeJson } from '../../../dist/core/json/write.js';
import { readTensors } from '../../../dist/http/protocols/v2/tensors.js';
import { damaged, holds } from '../../support/properties.js';
import { lengthPrefixed } from '../../support/protocols.js';

const finite = { noNaN: true, noDefaultInfinity: true };
const integers = (Type, bits, isSigned) => {
  const min = isSigned ? -(2n ** BigInt(bits - 1)) : 0n;
  const values = fc.bigInt(min, min + 2n ** BigInt(bits) - 1n);
  return { values, pack: (list) => Type.from(list, bits < 64 ? Number : BigInt), back: ({ text }) => BigInt(text) };
};

/** Node's typed arrays write the bytes. `back` gives the value that a cell stands for. */
const TYPES = {
  BYTES: {
    values: fc.string({ unit: 'binary' }).filter((text) => !text.startsWith('\ufeff')),
    pack: lengthPrefixed,
    back: String,
  },
  BOOL: { values: fc.boolean(), pack: (list) => Uint8Array.from(list), back: (cell) => cell },
  FP32: { values: fc.float(finite), pack: (list) => Float32Array.from(list), back: ({ text }) => Math.fround(text) },
  FP64: { values: fc.double(finite), pack: (list) => Float64Array.from(list), back: ({ text }) => Number(text) },
  INT8: integers(Int8Array, 8, true),
  UINT16: integers(Uint16Array, 16, false),
  INT32: integers(Int32Array, 32, true),
  UINT32: integers(Uint32Array, 32, false),
  INT64: integers(BigInt64Array, 64, true),
  UINT64: integers(BigUint64Array, 64, false),
};

const bytesOf = (view) => Buffer.from(view.buffer, view.byteOffset, view.byteLength);
const column = (datatype, values) => ({ datatype, values, bytes: bytesOf(TYPES[datatype].pack(values)) });
const columns = fc.array(
  fc
    .constantFrom(...Object.keys(TYPES))
    .chain((datatype) => fc.array(TYPES[datatype].values, { minLength: 1 }).map((values) => column(datatype, values))),
  { minLength: 1, maxLength: 4 },
);

function readBinary(list, bytes = Buffer.concat(list.map((each) => each.bytes))) {
  const heads = list.map(({ datatype, values, bytes: own }, index) => ({
    name: `t${index}`,
    datatype,
    shape: [values.length, 1],
    parameters: { binary_data_size: own.length },
  }));
  // Tensors follow JSON of any length, so they are not aligned.
  return readTensors(parseJson(JSON.stringify(heads)), Buffer.concat([Buffer.of(0), bytes]).subarray(1));
}

const readJson = (datatype, data, shape = [JSON.parse(data).length]) =>
  readTensors(parseJson(`[{"name":"t","datatype":"${datatype}","shape":[${shape}],"data":${data}}]`), Buffer.of())[0];

test('binary tensors give back their values, and the same cells as their JSON', () =>
  holds(
    fc.property(columns, (list) => {
      for (const [index, { datatype, values }] of readBinary(list).entries()) {
        expect(values.map(TYPES[datatype].back)).toEqual(list[index].values);
        const spelt = list[index].values.map((value) =>
          typeof value === 'bigint' ? value : Object.is(value, -0) ? '-0.0' : JSON.stringify(value),
        );
        expect(readJson(datatype, `[${spelt}]`).values).toEqual(values);
      }
    }),
  ));

test('any cut is named, and so are bytes left over', () =>
  holds(
    fc.property(columns, fc.nat(), (list, place) => {
      const bytes = Buffer.concat(list.map((each) => each.bytes));
      expect(() => readBinary(list, bytes.subarray(0, place % bytes.length))).toThrow(/input "t\d" is cut short/);
      expect(() => readBinary(list, Buffer.concat([bytes, Buffer.of(0)]))).toThrow(/1 bytes follow/);
    }),
  ));

test('damaged bytes give a whole tensor or a refusal that names it', () => {
  const texts = column('BYTES', ['Où ?', '', 'parcel']);
  const damage = (each) => damaged(each.bytes).map((bytes) => ({ ...each, bytes }));
  return holds(
    fc.property(fc.oneof(damage(texts), damage(column('FP32', [1, 2, 3]))), (broken) => {
      try {
        expect(readBinary([broken])[0].values).toHaveLength(3);
      } catch (error) {
        expect(error).toBeInstanceOf(KevError);
        expect(error.message).toContain('input "t0"');
      }
    }),
    2000,
  );
});

test('every FP16 value is spelt so that it reads back', () =>
  holds(
    fc.property(fc.integer({ min: 1, max: 0x7bfe }), (bits) => {
      const [below, value, above] = widenHalves(Uint16Array.of(bits - 1, bits, bits + 1));
      const [cell] = readBinary([{ datatype: 'FP16', values: [0], bytes: bytesOf(Uint16Array.of(bits)) }])[0].values;
      expect(Number(cell.text)).toBeGreaterThanOrEqual((below + value) / 2);
      expect(Number(cell.text)).toBeLessThanOrEqual((above + value) / 2);
      expect(readJson('FP16', `[${value}]`).values).toEqual([cell]);
    }),
  ));

test.each([
  ['FP32', '[1.2300000190734863, 1.23, 3, 1e-7, null]', '[1.23, 1.23, 3.0, 1e-07, null]'],
  ['FP16', '[0.0999755859375, 65504]', '[0.1, 65500.0]'],
  ['INT32', '[1.23, -1.9, -0.5, 1e2]', '[1, -1, 0, 100]'],
  ['INT64', '[9007199254740993]', '[9007199254740993]'],
  ['BOOL', '[true, 0]', '[true, false]'],
])('%s %s reads as %s', (datatype, data, cells) => {
  expect(writeJson(readJson(datatype, data).values)).toBe(cells);
});

test.each([
  ['INT8', '[128]', [1], /no finite INT8 value in element 0/],
  ['UINT8', '[1, -1]', [2], /element 1/],
  ['INT64', '[1e999]', [1], /INT64/],
  ['FP32', '[1e39]', [1], /finite FP32/],
  ['FP32', '["1"]', [1], /FP32/],
  ['BYTES', '[1]', [1], /no string/],
  ['STRING', '["a"]', [1], /datatype "STRING"/],
  ['BYTES', '["a"]', [2, 1], /shape \[2,1\] but 1 values/],
  ['INT32', '[[1, 2], [3]]', [3, 1], /nested otherwise/],
  ['INT32', '[1]', [-1, 1], /whole numbers/],
  ['INT32', '[1]', [1, 1e15], /but 1 values/],
])('%s %s of shape %j is refused', (datatype, data, shape, words) => {
  expect(() => readJson(datatype, data, shape)).toThrow(words);
});

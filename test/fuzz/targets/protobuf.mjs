// model.mlmodel, and then what the portable engine makes of its program.
import assert from 'node:assert/strict';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { translate } from '../../../dist/engine/onnx/translate.js';
import { Mismatch } from '../../../dist/families/common/fast-graph/check.js';
import { recogniseDecoder } from '../../../dist/families/kev/fast-graph/recognise.js';
import { Constants } from '../../../dist/mlpackage/constants.js';
import { readPackage } from '../../../dist/mlpackage/package.js';
import { valuesOf } from '../../../dist/mlpackage/weight.js';
import { EDGES, mutateBytes } from '../mutate.mjs';
import { MODEL, originalOf, packageWith, SMALL_PACKAGES } from '../packages.mjs';

export const REFUSALS = [
  'package_corrupt',
  'package_path_escape',
  'model_unsupported',
  'unsupported_operation',
  'file_unreadable',
];

const DECODERS = [
  'twins/qwen2-e8/qwen2_e8_L128_options32.mlpackage',
  'twins/qwen3-w8/qwen3_w8_L128_options32.mlpackage',
];

const OPERATION = '/502/2/2/3/2/3';
/** Below an operation: its type, the value that an argument names, a constant's value, and an output's type. */
const WIRES = ['/1', '/2/2/1/1', '/2/2/1/1', '/5/2', '/3/2'];

/** Every field at every depth. Bytes count as a message if they read as one and are not text. */
function fieldsIn(bytes, parent) {
  if (bytes.every((byte) => byte >= 0x20)) return [];
  const fields = [];
  try {
    for (const reader = new BinaryReader(bytes); reader.pos < reader.len; ) {
      const start = reader.pos;
      const [number, type] = reader.tag();
      const value = type === WireType.LengthDelimited ? reader.bytes() : reader.skip(type);
      const path = `${parent?.path ?? ''}/${number}`;
      fields.push({ parent, bytes, start, end: reader.pos, number, type, value, path });
    }
  } catch {
    return [];
  }
  return fields.flatMap((field) => [field, ...(isDelimited(field) ? fieldsIn(field.value, field) : [])]);
}

const isDelimited = ({ type }) => type === WireType.LengthDelimited;

/** The whole file, with `values` in the field's place and the lengths around it mended. */
function replaced(field, values) {
  const writer = new BinaryWriter().raw(field.bytes.subarray(0, field.start));
  for (const value of values) writer.tag(field.number, field.type)[isDelimited(field) ? 'bytes' : 'raw'](value);
  const bytes = writer.raw(field.bytes.subarray(field.end)).finish();
  return field.parent ? replaced(field.parent, [bytes]) : Buffer.from(bytes);
}

/** Fields by their place in the schema. */
function kindsOf(fields) {
  const kinds = new Map();
  for (const field of fields) {
    if (!kinds.has(field.path)) kinds.set(field.path, []);
    kinds.get(field.path).push(field);
  }
  return [...kinds.values()];
}

/** Any change to any kind of field, so that a rare kind is changed as often as a common one. */
function damage(random, kinds) {
  const alike = random.pick(kinds);
  const field = random.pick(alike);
  const varint = new BinaryWriter().int64(BigInt.asIntN(64, BigInt(random.pick(EDGES)))).finish();
  // The last of a packed list, or the only value.
  const edge = Buffer.concat([isDelimited(field) ? field.value.subarray(0, -1) : Buffer.of(), varint]);
  const changes = [[], [field.value, field.value], [random.pick(alike).value], [edge]];
  return replaced(field, random.pick([...changes, [mutateBytes(random, field.value)]]));
}

/** Gives an operation another's type, argument or value. The file stays well-formed, so it reaches the emitters. */
function crossWires(random, kinds) {
  const path = `${OPERATION}${random.pick(WIRES)}`;
  const alike = kinds.find(([field]) => field.path === path);
  return replaced(random.pick(alike), [random.pick(alike).value]);
}

const originals = new Map();

export function generate(random) {
  const name = random.pick(random.oneIn(10) ? DECODERS : SMALL_PACKAGES);
  if (!originals.has(name)) originals.set(name, kindsOf(fieldsIn(originalOf(name, MODEL))));
  const bytes = random.pick([damage, crossWires])(random, originals.get(name));
  return { name, bytes: random.oneIn(10) ? mutateBytes(random, bytes) : bytes };
}

export async function check({ name, bytes }, folder) {
  const source = await readPackage({ packagePath: packageWith(folder, name, MODEL, bytes) });
  const constants = new Constants(source);
  if (DECODERS.includes(name)) recognise(constants);
  translate(source);
  for (const output of source.main.operations.flatMap(({ outputs }) => outputs)) {
    const weight = constants.get(output.name);
    if (!weight?.shape) continue;
    const count = weight.shape.reduce((product, size) => product * size, 1);
    assert.equal(valuesOf(weight).length, count);
  }
}

function recognise(constants) {
  try {
    recogniseDecoder(constants);
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error;
  }
}

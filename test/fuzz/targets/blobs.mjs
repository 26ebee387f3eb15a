// weight.bin, against a reading of its records from memory.
import assert from 'node:assert/strict';
import { readPackage } from '../../../dist/mlpackage/package.js';
import { numbersOf } from '../../../dist/mlpackage/weight.js';
import { EDGES, mutateBytes } from '../mutate.mjs';
import { originalOf, packageWith, SMALL_PACKAGES, WEIGHTS } from '../packages.mjs';

export const REFUSALS = ['package_corrupt'];

const RECORD_BYTES = 64;
const SENTINEL = 0xdeadbeef;

function half(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? Number.NaN : sign / 0;
  return sign * (exponent ? 1 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - 15);
}

/** By a record's code for its type: the size of an element, and its reader. */
const TYPES = {
  1: [2, (bytes, at) => half(bytes.readUInt16LE(at))],
  2: [4, (bytes, at) => bytes.readFloatLE(at)],
  3: [1, (bytes, at) => bytes.readUInt8(at)],
  4: [1, (bytes, at) => bytes.readInt8(at)],
  6: [2, (bytes, at) => bytes.readInt16LE(at)],
  7: [2, (bytes, at) => bytes.readUInt16LE(at)],
  14: [4, (bytes, at) => bytes.readInt32LE(at)],
};

export function generate(random) {
  const name = random.pick(SMALL_PACKAGES);
  const bytes = originalOf(name, WEIGHTS);
  const starts = Array.from({ length: bytes.length / RECORD_BYTES }, (_, index) => index * RECORD_BYTES);
  const records = starts.filter((at) => at === 0 || bytes.readUInt32LE(at) === SENTINEL);
  random.some(2, () => {
    const at = random.pick(records) + 4 * random.below(8);
    const step = random.pick([-64, -1, 1, 64]);
    const value = random.pick([
      random.pick(EDGES),
      random.below(bytes.length),
      bytes.readUInt32LE(at) + step,
      bytes.length - random.below(256),
    ]);
    if (at % 8 === 0 && random.oneIn(2)) bytes.writeBigInt64LE(BigInt.asIntN(64, BigInt(value)), at);
    else bytes.writeUInt32LE(value >>> 0, at);
  });
  // A named function has the whole file followed, record by record.
  const functionName = random.pick([undefined, 'main']);
  return { name, functionName, bytes: random.oneIn(3) ? mutateBytes(random, bytes) : bytes };
}

export async function check({ name, functionName, bytes }, folder) {
  const { blobs } = await readPackage({ packagePath: packageWith(folder, name, WEIGHTS, bytes), functionName });
  assert.notEqual(blobs.size, 0);
  for (const [{ dtype, shape, blob }, data] of blobs) {
    assert.equal(bytes.readUInt32LE(blob.offset), SENTINEL);
    const [size, read] = TYPES[bytes.readUInt32LE(blob.offset + 4)];
    const start = Number(bytes.readBigUInt64LE(blob.offset + 16));
    const length = shape.reduce((product, each) => product * each, 1);
    const expected = Array.from({ length }, (_, index) => read(bytes, start + index * size));
    assert.deepEqual(Array.from(numbersOf({ dtype, data })), expected);
  }
}

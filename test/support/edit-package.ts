import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

// Damages or alters a copy of a package, without the reader that is under test.

export function filesOf(modelDir) {
  const root = join(
    modelDir,
    readdirSync(modelDir).find((name) => name.endsWith('.mlpackage')),
  );
  const data = join(root, 'Data/com.apple.CoreML');
  return {
    root,
    manifest: join(root, 'Manifest.json'),
    model: join(data, 'model.mlmodel'),
    weights: join(data, 'weights/weight.bin'),
  };
}

export function editFile(path, change) {
  writeFileSync(path, change(readFileSync(path)));
}

/** Replaces text in the protobuf with text of the same length, which leaves its structure valid. */
export function replaceInModel(modelDir, from, to) {
  editFile(filesOf(modelDir).model, (bytes) => {
    const text = bytes.toString('latin1');
    if (!text.includes(from) || from.length !== to.length) throw new Error(`cannot replace ${from} with ${to}`);
    return Buffer.from(text.replaceAll(from, to), 'latin1');
  });
}

/** Applies `change` to every message at a path of field numbers. */
export function editAt(bytes, [target, ...deeper], change) {
  if (target === undefined) return change(Buffer.from(bytes));
  const reader = new BinaryReader(bytes);
  const writer = new BinaryWriter();
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    writer.tag(number, type);
    if (number === target && type === WireType.LengthDelimited) writer.bytes(editAt(reader.bytes(), deeper, change));
    else writer.raw(reader.skip(type));
  }
  return writer.finish();
}

export const OPERATIONS = [502, 2, 2, 3, 2, 3];
const IMMEDIATE = { ints: [5, 2, 3, 1, 2], bools: [5, 2, 3, 1, 3] };

/** Gives new values to the last `const` operation whose name ends with `suffix`. */
export function setConstant(modelDir, suffix, kind, values) {
  const packed = new BinaryWriter().tag(1, WireType.LengthDelimited).fork();
  for (const value of values) packed.int32(value);
  const replacement = packed.join().finish();
  const isMatch = (operation) =>
    operation.toString('latin1').startsWith('\n\x05const') && operation.includes(`${suffix}\x12`);
  editFile(filesOf(modelDir).model, (bytes) => {
    let matches = 0;
    editAt(bytes, OPERATIONS, (operation) => {
      matches += Number(isMatch(operation));
      return operation;
    });
    if (matches === 0) throw new Error(`no constant ends with ${suffix}`);
    return editAt(bytes, OPERATIONS, (operation) =>
      isMatch(operation) && --matches === 0 ? editAt(operation, IMMEDIATE[kind], () => replacement) : operation,
    );
  });
}

/** Applies `change` to the fp16 bits of each weight that has `count` elements. */
export function editWeights(modelDir, count, change) {
  editFile(filesOf(modelDir).weights, (bytes) => {
    for (let record = 64; record + 64 <= bytes.length; record += 64) {
      if (bytes.readUInt32LE(record) !== 0xdeadbeef || bytes.readUInt32LE(record + 8) !== 2 * count) continue;
      change(new Uint16Array(bytes.buffer, bytes.byteOffset + bytes.readUInt32LE(record + 16), count));
    }
    return bytes;
  });
}

import { readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { KevError } from '../../dist/core/errors.js';
import { widenHalves } from '../../dist/core/half.js';
import { refuseUnknownOperations } from '../../dist/engine/onnx/translate.js';
import { whyNotFast } from '../../dist/families/common/fast-graph/check.js';
import { comparison } from '../../dist/families/kev/fast-graph/check.js';
import { BlobFile } from '../../dist/mlpackage/blobs.js';
import { Constants } from '../../dist/mlpackage/constants.js';
import { parseModelFile } from '../../dist/mlpackage/model-file.js';
import { readPackage } from '../../dist/mlpackage/package.js';
import { Message } from '../../dist/mlpackage/protobuf.js';
import { numbersOf } from '../../dist/mlpackage/weight.js';
import { filesOf } from '../support/edit-package.js';
import { scratchDir, twinModelDir } from '../support/fixtures.js';
import { damaged, holds } from '../support/properties.js';

describe('the protobuf reader', () => {
  const model = readFileSync(filesOf(twinModelDir('qwen2-e8')).model);

  test('reads back integers, packed or not, strings and nested messages', () => {
    const field = fc.integer({ min: 1, max: 2 ** 29 - 3 });
    holds(
      fc.property(field, fc.array(fc.maxSafeInteger()), fc.string({ unit: 'binary' }), (number, integers, text) => {
        const writer = new BinaryWriter();
        for (const value of integers) writer.tag(number, WireType.Varint).int64(value);
        writer.tag(number, WireType.LengthDelimited).fork();
        for (const value of integers) writer.int64(value);
        writer
          .join()
          .tag(number + 1, WireType.LengthDelimited)
          .fork()
          .tag(7, WireType.LengthDelimited)
          .string(text)
          .join();
        const message = new Message(writer.finish());
        expect(message.integers(number)).toEqual([...integers, ...integers]);
        expect(message.message(number + 1).string(7)).toBe(text);
        expect(message.has(number + 2)).toBe(false);
      }),
    );
  });

  test('refuses a model that is cut anywhere, or is noise', () => {
    const cut = fc.nat(model.length - 1).map((length) => model.subarray(0, length));
    holds(
      fc.property(fc.oneof(cut, fc.uint8Array()), (bytes) => {
        expect(() => parseModelFile(bytes, 'model.mlmodel')).toThrow(
          expect.objectContaining({ code: 'package_corrupt' }),
        );
      }),
    );
  });

  test('a damaged model gets a verdict or a coded error, never a crash', async () => {
    const files = filesOf(twinModelDir('qwen2-e8'));
    await holds(
      fc.asyncProperty(damaged(model), async (bytes) => {
        writeFileSync(files.model, bytes);
        const outcome = await readPackage({ packagePath: files.root })
          .then((source) => {
            refuseUnknownOperations(source);
            const constants = new Constants(source);
            return whyNotFast(constants, { weights: 'streamed', threads: 1 }, () => comparison(constants));
          })
          .catch((error) => error);
        if (outcome instanceof Error) expect(outcome).toBeInstanceOf(KevError);
        else expect(['undefined', 'string']).toContain(typeof outcome);
      }),
      250,
    );
  });
});

describe('the blob reader', () => {
  const path = join(scratchDir(), 'weight.bin');

  function weightFile(values) {
    const bytes = Buffer.alloc(128 + 4 * values.length);
    for (const [at, word] of [
      [0, 1],
      [4, 2],
      [64, 0xdeadbeef],
      [68, 2],
      [72, 4 * values.length],
      [80, 128],
    ])
      bytes.writeUInt32LE(word, at);
    for (const [index, value] of values.entries()) bytes.writeFloatLE(value, 128 + 4 * index);
    return bytes;
  }

  async function locate(bytes, count, offset = 64) {
    writeFileSync(path, bytes);
    const file = await open(path);
    try {
      return await (await BlobFile.from(file, path)).locate(offset, { dtype: 'fp32', shape: [count] });
    } finally {
      await file.close();
    }
  }

  test('finds what was written', async () => {
    await holds(
      fc.asyncProperty(fc.float32Array({ noNaN: true }), async (values) => {
        const data = await locate(weightFile(values), values.length);
        expect(numbersOf({ kind: 'dense', dtype: 'fp32', shape: [values.length], data })).toEqual(values);
      }),
      100,
    );
  });

  test('never gives a range of another size or outside a damaged file', async () => {
    const offsets = fc.oneof({ arbitrary: fc.constant(64), weight: 5 }, { arbitrary: fc.maxSafeInteger(), weight: 1 });
    await holds(
      fc.asyncProperty(damaged(weightFile([1, 2, 3])), offsets, async (bytes, offset) => {
        const range = await locate(bytes, 3, offset).catch((error) => error);
        if (range instanceof Error) return void expect(range.code).toBe('package_corrupt');
        expect(range.length).toBe(12);
        expect(range.offset + 12).toBeLessThanOrEqual(bytes.length);
      }),
    );
  });
});

test('fp16 widens exactly', () => {
  const bits = Uint16Array.of(0x3c00, 0xc000, 0x7bff, 0x0001, 0x0400, 0x8000, 0x7c00, 0x7e00);
  expect([...widenHalves(bits)]).toEqual([1, -2, 65504, 2 ** -24, 2 ** -14, -0, Number.POSITIVE_INFINITY, Number.NaN]);
});

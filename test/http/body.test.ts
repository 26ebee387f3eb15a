import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LineSplitter } from '../../dist/core/lines.js';
import { DecodingThread } from '../../dist/http/body/decoding-thread.js';
import { decompress } from '../../dist/http/body/decompress.js';
import { ZSTD } from '../support/http.js';

describe('zstd', () => {
  const text = Array.from({ length: 20_000 }, (_, n) => `line ${n % 97} of the parcel\n`).join('');
  const unpack = (bytes) => decompress({ bytes, encoding: 'zstd' }).toString();

  test.each(Object.entries(ZSTD.text))("reads the reference program's frames: %s", (_, frames) => {
    expect(unpack(Buffer.from(frames, 'base64')) === text).toBe(true);
  });

  test.each(['bomb', 'sized bomb'])('stops at the limit in a %s', (name) => {
    expect(() => unpack(Buffer.from(ZSTD[name], 'base64'))).toThrow('4 MiB');
  });

  test('refuses a frame that is cut anywhere', () => {
    const whole = Buffer.from(ZSTD.request, 'base64');
    for (let length = 1; length < whole.length; length++)
      expect(() => unpack(whole.subarray(0, length))).toThrow('not whole');
  });

  test('a frame that would take minutes is stopped, and the next is read', async () => {
    const emptyBlocks = Buffer.concat([
      Buffer.from('28b52ffd0060', 'hex'),
      Buffer.alloc(4e6, '0a000061', 'hex'),
      Buffer.of(1, 0, 0),
    ]);
    const thread = new DecodingThread();
    const call = (bytes) => thread.call('decompress', { bytes, encoding: 'zstd' }, new AbortController().signal);
    const [slow, next] = await Promise.allSettled([call(emptyBlocks), call(Buffer.from(ZSTD.request, 'base64'))]);
    await thread.stop();
    expect(slow.reason.message).toContain('limit of 5 s');
    expect(Buffer.from(next.value).toString()).toContain('nine days late');
  });
});

test('lines do not depend on where chunks end', () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', '\n', '\r', ' ') }));
  const property = fc.property(chunks, (texts) => {
    const splitter = new LineSplitter(1000);
    const lines = [...texts.flatMap((text) => [...splitter.push(Buffer.from(text))]), ...splitter.end()];
    const expected = texts.join('').match(/[^\n]*\n|[^\n]+/g) ?? [];
    expect(lines.map(({ number, bytes }) => [number, bytes.toString()])).toEqual(
      expected.map((line, index) => [index + 1, line.replace('\n', '')]),
    );
  });
  fc.assert(property, { seed: 4 });
});

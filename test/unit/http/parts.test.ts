import { join } from 'node:path';
import { Writable } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseJson } from '../../../dist/core/json/parse.js';
import { checkRequest } from '../../../dist/core/request-schema.js';
import { DecodingThread } from '../../../dist/http/body/decoding-thread.js';
import { decompress } from '../../../dist/http/body/decompress.js';
import { LineSplitter } from '../../../dist/http/body/lines.js';
import { createLog } from '../../../dist/http/log.js';
import { PythonRandom } from '../../../dist/http/protocols/system-one/python-random.js';
import { request } from '../../../dist/http/protocols/system-one/schemas.js';
import { FIXTURES, readJsonLines } from '../../support/fixtures.js';
import { ZSTD } from '../../support/http.js';

test("shuffles as Python's random.Random does", () => {
  for (const { seed, orders } of readJsonLines(join(FIXTURES, 'http/shuffles.jsonl'))) {
    const random = new PythonRandom(BigInt(seed));
    expect(orders.map((order) => random.shuffled([...order.keys()]))).toEqual(orders);
  }
});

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
    const splitter = new LineSplitter();
    const lines = [...texts.map((text) => Buffer.from(text)), undefined].flatMap((chunk) => [...splitter.push(chunk)]);
    const expected = texts
      .join('')
      .split('\n')
      .map((line, index) => [index + 1, line]);
    expect(lines.map(({ number, bytes }) => [number, bytes.toString()])).toEqual(
      expected.filter(([, line]) => line.trim()),
    );
  });
  fc.assert(property, { seed: 4 });
});

test('the published request schema accepts what the server accepts', () => {
  const any = fc.jsonValue({ maxDepth: 1 });
  const mostly = (usual) => fc.oneof({ arbitrary: usual, weight: 6 }, any);
  const names = fc.constantFrom('a', 'b', 'true');
  const criteria = fc.oneof(fc.dictionary(names, any), fc.array(any, { maxLength: 2 }));
  const type = fc.constantFrom('noul', 'choice', 'score');
  const question = fc.record(
    { type: mostly(type), instructions: any, criteria: mostly(criteria) },
    { requiredKeys: ['type'] },
  );
  const questions = fc.dictionary(names, mostly(question), { maxKeys: 2 });
  const body = fc.record(
    { state: any, model: mostly(fc.string()), questions: mostly(questions) },
    { requiredKeys: [] },
  );
  const verdicts = new Set();
  const property = fc.property(body, (value) => {
    const text = JSON.stringify(value);
    const { success } = request.safeParse(JSON.parse(text));
    verdicts.add(success);
    const check = expect(() => checkRequest(parseJson(text)));
    (success ? check.not : check).toThrow();
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
  expect(verdicts.size).toBe(2);
});

test('a log that nobody reads stays bounded, and says how much it dropped', () => {
  const [written, stuck] = [[], []];
  const output = new Writable({
    write(chunk, _, done) {
      written.push(JSON.parse(chunk));
      stuck.push(done);
    },
  });
  const log = createLog('warn', output);
  log('info', 'below the level');
  for (let count = 0; count < 30; count++) log('warn', 'x'.repeat(100_000));
  while (stuck.length > 0) stuck.pop()();
  log('error', 'last');
  expect(written).toHaveLength(12);
  expect(written.at(-1)).toMatchObject({ msg: 'last', lines_dropped: 19 });
});

import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Tokenizer } from '../../dist/tokenizer/tokenizer.js';
import { FIXTURES, QWEN_TOKENIZER, ROOT } from '../support/fixtures.js';
import { base64Noise } from '../support/noise.js';
import { holds } from '../support/properties.js';
import { plainTokenizer, STARTER_TOKENIZER } from '../support/tokenizers.js';

/** Each is longer than a slice, and has no space to cut at. */
const UNSPACED = [
  base64Noise(4500),
  Buffer.from(base64Noise(3000), 'base64').toString('hex'),
  '漢字かな한ไทย'.repeat(400),
  `x${'a'.repeat(4500)}'s${'7'.repeat(2500)}`,
  `a${' '.repeat(2500)}\n${'\t'.repeat(2100)}b`,
  `${'='.repeat(2500)}\n\n${'<tool_call>'.repeat(250)}`,
  `a${'\u0301\u0323\u0e48\u0e38'.repeat(600)}b${'\u{1d16d}\u{1d165}\u093e'.repeat(300)}${'\u{1d16d}\u{1d165}'.repeat(300)}`,
  `re${'\u200b'.repeat(4500)}fund,${'ΣΑΣ'.repeat(100)}`,
];

test.each([
  ['Qwen', QWEN_TOKENIZER],
  ['the starter', STARTER_TOKENIZER],
  ["the starter's reader", join(ROOT, 'models/starter/reader-tokenizer')],
  ['a twin', join(FIXTURES, 'twins/tokenizer')],
])('long text in slices gives the tokens that %s gives for the whole', async (_, folder) => {
  const whole = plainTokenizer(folder);
  const sliced = await Tokenizer.load(folder);
  for (const text of UNSPACED) {
    const expected = whole(text);
    expect(String(await sliced.tokenize(text))).toBe(String(expected));
    expect((await sliced.tokenize(text, undefined, 20)).slice(0, 21)).toEqual(expected.slice(0, 21));
  }
  const word = fc.constantFrom(
    'a',
    ' b',
    ' ',
    '  ',
    "'s",
    '\n',
    'é',
    'e\u0301',
    ' 漢字',
    '12',
    ' 3',
    ' __',
    ',',
    '。',
    '😀',
    '.',
    ' <tool_call>',
    ' Σίσυφος',
  );
  await holds(
    fc.asyncProperty(fc.array(word, { minLength: 200, maxLength: 300 }), async (words) => {
      const text = words.join('').repeat(20);
      expect(await sliced.tokenize(text)).toEqual(whole(text));
    }),
    5,
  );
});

test('a Chinese character above U+FFFF is a word of its own, as in Python', async () => {
  const tokenizer = await Tokenizer.load(STARTER_TOKENIZER);
  expect(await tokenizer.tokenize('refund𩸽please')).toEqual([25416, 8630, 100, 3531]);
});

test('a long text without spaces stops at its limit, or when it is aborted', async () => {
  const tokenizer = await Tokenizer.load(STARTER_TOKENIZER);
  const text = base64Noise(4_000_000);
  const { length } = await tokenizer.tokenize(text, undefined, 1000);
  expect(length).toBeGreaterThan(1000);
  expect(length).toBeLessThanOrEqual(1100);

  const controller = new AbortController();
  const pending = tokenizer.tokenize(text, controller.signal);
  setImmediate(() => controller.abort());
  await expect(pending).rejects.toMatchObject({ code: 'aborted' });
});

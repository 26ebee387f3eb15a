import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Tokenizer } from '../../dist/tokenizer/tokenizer.js';
import { QWEN_TOKENIZER } from '../support/fixtures.js';
import { holds } from '../support/properties.js';
import { plainTokenizer, STARTER_TOKENIZER } from '../support/tokenizers.js';

test.each([
  ['Qwen', QWEN_TOKENIZER],
  ['the starter', STARTER_TOKENIZER],
])('long text in slices gives the tokens that %s gives for the whole', async (_, folder) => {
  const whole = plainTokenizer(folder);
  const sliced = await Tokenizer.load(folder);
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
      const text = words.join('').repeat(50);
      expect(await sliced.tokenize(text)).toEqual(whole(text));
    }),
    5,
  );
});

test('a long text stops between slices when it is aborted', async () => {
  const tokenizer = await Tokenizer.load(STARTER_TOKENIZER);
  const controller = new AbortController();
  const pending = tokenizer.tokenize('some words '.repeat(10_000), controller.signal);
  controller.abort();
  await expect(pending).rejects.toMatchObject({ code: 'aborted' });
});

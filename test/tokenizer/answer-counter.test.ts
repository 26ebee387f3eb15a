import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { answersJson } from '../../dist/core/answers.js';
import { writeJson } from '../../dist/core/json/write.js';
import { AnswerCounter } from '../../dist/tokenizer/answer-counter.js';
import { Tokenizer } from '../../dist/tokenizer/tokenizer.js';
import { QWEN_TOKENIZER } from '../support/fixtures.js';
import { KEV_08B_DIR } from '../support/kev-0.8b.js';
import { holds } from '../support/properties.js';
import { plainTokenizer, STARTER_TOKENIZER } from '../support/tokenizers.js';

async function counterFor(folder) {
  const tokenizer = await Tokenizer.load(folder);
  const trip = vi.fn((texts) => Promise.all(texts.map(async (text) => (await tokenizer.tokenize(text)).length)));
  return { counter: new AnswerCounter(trip, tokenizer.splitsWordsAndDigits), trip };
}

const piece = fc.constantFrom('a', 'Bill', ' ', ' 12', '7', ' 2024.', ' 3rd', ',', '"', 'é', '漢', '\n', '<tool_call>');
const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(''));
const option = fc.record({ key: text, probability: fc.double({ min: 0, max: 1, noNaN: true }) });
const question = fc
  .tuple(text, fc.constantFrom('noul', 'choice', 'score'), fc.array(option, { minLength: 2, maxLength: 12 }))
  .map(([id, type, options]) => {
    const keys = options.map(({ key }) => key);
    return { id, type, keys, options: keys, probabilities: options.map(({ probability }) => probability) };
  });

test.each([
  ['Qwen', QWEN_TOKENIZER],
  ['the twin of Kev 0.8B', KEV_08B_DIR],
  ['the starter', STARTER_TOKENIZER],
])('the count is that of the whole text for %s', async (_, folder) => {
  const { counter } = await counterFor(folder);
  const encode = plainTokenizer(folder);
  await holds(
    fc.asyncProperty(fc.array(question, { minLength: 1, maxLength: 6 }), async (questions) => {
      const json = writeJson(answersJson(questions));
      expect(await counter.count(json)).toBe(encode(json).length);
    }),
    60,
  );
});

test('other numbers in known answers need no trip, and a long text takes one whole', async () => {
  const { counter, trip } = await counterFor(QWEN_TOKENIZER);
  await counter.count('{"q": {"type": "noul", "noul": 0.1234}}');
  await counter.count('{"q": {"type": "noul", "noul": 0.9876}}');
  expect(trip).toHaveBeenCalledTimes(1);

  const long = '"noul": 0.1234, '.repeat(1000);
  await counter.count(long);
  expect(trip).toHaveBeenLastCalledWith([long], undefined);
});

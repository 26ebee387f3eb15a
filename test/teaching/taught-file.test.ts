import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kev } from 'kev-serve';
import { afterAll, describe, expect, test } from 'vitest';
import { parseQuestionSet } from '../../dist/core/question-set.js';
import { readTaughtFile } from '../../dist/teaching/taught-file.js';
import { VERSION_1 } from '../support/files.js';
import { FIXTURES, readJsonLines } from '../support/fixtures.js';

const [FIRST, SECOND] = [VERSION_1, join(FIXTURES, 'formats/v2')].map((folder) =>
  JSON.parse(readFileSync(join(folder, 'taught.json'), 'utf8')),
);
const { taught } = FIRST;
const NO_TEXT = { toString: 0, valueOf: 0 };

/** With the checksum made right again. */
function sealed({ taught, ...set }, changes) {
  const { version, checksum: _, ...content } = { ...taught, ...changes };
  const checksum = createHash('sha256').update(JSON.stringify(content)).digest('hex');
  return JSON.stringify({ ...set, taught: { version, checksum, ...content } });
}

const readWith = (changes, file = FIRST) => readTaughtFile(parseQuestionSet(sealed(file, changes), 't.json'), 't.json');

test('a sound change passes the checksum that these tests make', () => {
  expect(readWith({ temperature: 0.001 }).temperature).toBe(0.001);
});

test.each([
  ['a temperature that gives NaN', { temperature: 5e-324 }],
  ['a list as the temperature', { temperature: [1] }],
  ['an object as the temperature', { temperature: NO_TEXT }],
  ['a model with no name', { model: { fingerprint: taught.model.fingerprint } }],
  ['unknown states', { states: 7 }],
  ['an object as a question', { lessons: [{ ...taught.lessons[0], question: NO_TEXT }] }],
  ['a word as is_taught', { lessons: [{ ...taught.lessons[0], is_taught: 'true' }] }],
])('a file with %s is damaged, whatever its checksum', (_, changes) => {
  expect(() => readWith(changes)).toThrow(
    expect.objectContaining({ code: 'invalid_taught_file', message: expect.stringContaining('t.json is damaged') }),
  );
});

describe('a file of version 2', async () => {
  const options = { engine: 'portable', onNotice: () => undefined } as const;
  const kev = await Kev.load({ ...options, precision: 'fp32', taught: { json: JSON.stringify(SECOND) } });
  afterAll(() => kev.close());
  const { questions } = SECOND;
  const { embedder, lessons } = SECOND.taught;
  const state = { subject: 'Please check', body: 'The quenta form, marked wug' };

  test('gives the answers that it gave when it was written, with the date facts that it was taught with', async () => {
    for (const { state, answers } of readJsonLines(join(FIXTURES, 'formats/v2/taught-answers.jsonl'))) {
      const near = JSON.parse(JSON.stringify(answers), (_, value) =>
        typeof value === 'number' ? expect.closeTo(value, 2) : value,
      );
      const result = await kev.decide({ state, questions });
      expect([result.answers, result.warnings]).toEqual([near, undefined]);
    }
  });

  test.each([
    ['other fields', { ...state, id: 7 }, {}, /has "id", which the taught rows did not; give only "subject", "body"/],
    ['no date facts', state, { dateFacts: false }, /taught with date facts/],
  ])('warns of a state with %s', async (_, state, options, words) => {
    expect((await kev.decide({ state, questions }, options)).warnings).toEqual([expect.stringMatching(words)]);
  });

  test.each([
    [{ ...questions.flagged, instructions: 'Has this been flagged' }, 'flagged'],
    [{ type: 'choice', instructions: 'Where to?', criteria: { north: null, south: null } }, 'desk'],
    [{ ...questions.flagged, instructions: 'Is it about a parcel?' }, undefined],
  ])('warns of a question under another id if it is a rewording: %j', async (other, id) => {
    const { warnings } = await kev.decide({ state, questions: { other } });
    expect(warnings).toEqual(id && [expect.stringContaining(`differs from the taught question "${id}"`)]);
  });

  test('marks a text far longer than those taught, in which the deciding words may drown', async () => {
    const body = `${'The quenta form, marked wug. '.repeat(20)}The zorbik form, marked dax`;
    const { answers } = await kev.decide({ state: { ...state, body }, questions });
    expect(answers).toMatchObject({ desk: { review: true }, flagged: { review: true } });
  });

  test('is refused with another revision of its embedder', async () => {
    const json = sealed(SECOND, { embedder: { ...embedder, revision: 'f'.repeat(40) } });
    await expect(Kev.load({ ...options, taught: { json } })).rejects.toMatchObject({
      code: 'invalid_taught_file',
      message: expect.stringContaining('needs revision'),
    });
  });

  test.each([
    ['weights of another width', { embedder: { ...embedder, width: 384 } }],
    ['hashes that are no base64', { seen: '!' }],
    ['the logits of no model', { lessons: [{ ...lessons[0], lesson: { ...lessons[0].lesson, uses_model: true } }] }],
  ])('is damaged with %s', (_, changes) => {
    expect(readWith({}, SECOND).inputs.columns).toEqual(['subject', 'body']);
    expect(() => readWith(changes, SECOND)).toThrow(/t.json is damaged/);
  });
});

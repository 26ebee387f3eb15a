import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeJson } from '../../dist/core/json/write.js';
import { parseQuestionSet } from '../../dist/core/question-set.js';
import { VERSION_1 } from '../support/files.js';
import { ROOT } from '../support/fixtures.js';
import { questionSetJsonSchema } from './question-set-schema.js';

const NOUL = { type: 'noul' };
const parse = (set) => parseQuestionSet(JSON.stringify(set), 'set.json');

test('a version 1 file opens', () => {
  const set = parseQuestionSet(readFileSync(join(VERSION_1, 'question-set.json'), 'utf8'), 'set.json');
  expect(set).toMatchObject({
    columns: ['text'],
    temperature: 1.5,
    route: { question: 'team', min_confidence: 0.3, fallback: -2 },
    rendered: [{ keys: ['billing', 'tech'] }, { keys: ['false', 'true'] }, { keys: ['0', '1', '2'] }],
  });
});

test.each([
  ['no version', { questions: { a: NOUL } }, ['a']],
  ['a bare object', { a: NOUL }, ['a']],
  ['a bare object with awkward names', { questions: NOUL, version: NOUL }, ['questions', 'version']],
  ['a question named type', { questions: { type: NOUL } }, ['type']],
  ['a whole request', { state: 'x', model: 'm', questions: { a: NOUL } }, ['a']],
])('accepts %s', (_, set, ids) => {
  expect([...parse(set).questions.keys()]).toEqual(ids);
});

test('key order and number spelling are kept', () => {
  const questions = '{"q": {"type": "choice", "criteria": {"b": 1.0, "10": null, "2": null}}}';
  expect(writeJson(parseQuestionSet(questions, 'set.json').questions)).toBe(questions);
});

test.each([
  [[], /the file must be an object/],
  [{}, /questions is empty/],
  [{ version: 1 }, /questions must be an object/],
  [{ version: 2, questions: { a: NOUL }, later: true }, /version must be 1.*upgrade/],
  [{ questions: { a: { type: 'bool' } } }, /questions\.a\.type must be/],
  [{ questions: { a: NOUL }, colums: [] }, /colums is not a known field/],
  [{ questions: { a: NOUL }, columns: ['x', 'x'] }, /columns names a column twice/],
  [{ questions: { a: NOUL }, temperature: 0 }, /temperature must be a number above 0/],
  [{ questions: { a: NOUL }, route: { question: 'b' } }, /route\.question is "b"/],
  [{ questions: { a: NOUL }, route: { question: 'a', min_confidence: 2 } }, /min_confidence must be a number from 0/],
])('refuses %j', (set, words) => {
  expect(() => parse(set)).toThrow(
    expect.objectContaining({ code: 'invalid_question_set', message: expect.stringMatching(words) }),
  );
});

test('the published schema is current; "vitest -u" rewrites it', async () => {
  const path = join(ROOT, 'docs/question-set.schema.json');
  const schema = questionSetJsonSchema();
  const published = readFileSync(path, 'utf8');
  // Only the content counts, since the formatter lays the file out.
  const isCurrent = JSON.stringify(JSON.parse(published)) === JSON.stringify(schema);
  await expect(isCurrent ? published : `${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(path);
});

import { expect, test } from 'vitest';
import { otherModelWarning } from '../../dist/answering/other-model.js';
import { parseJson, parsePythonJson } from '../../dist/core/json/parse.js';
import { toPlain } from '../../dist/core/json/value.js';
import { parseQuestionSet } from '../../dist/core/question-set.js';
import { readRequest } from '../../dist/core/request.js';
import { warningsOf } from '../../dist/core/warnings.js';

const read = (json) => warningsOf(readRequest(json, { dateFacts: false }).questions);
const asking = (question, rest = {}) =>
  read(JSON.stringify({ state: 'x', questions: { q: { type: 'noul', ...question } }, ...rest }));

test.each([
  ['question', 'instructions'],
  ['instruction', 'instructions'],
  ['Instructions', 'instructions'],
  ['intsructoins', 'instructions'],
  ['prompt', 'instructions'],
  ['options', 'criteria'],
  ['criterion', 'criteria'],
  ['tpye', 'type'],
])('a question with %s is told of %s', (name, likely) => {
  expect(asking({ [name]: 'x' })).toEqual([
    `questions.q.${name} is not a known field, and is ignored; did you mean "${likely}"?`,
  ]);
});

test('unknown fields are named wherever they are', () => {
  expect(asking({ weight: 2, criteria: { yes: 'spam', false: 'ham' } }, { modle: 'm' })).toEqual([
    expect.stringMatching(/^modle .*"model"\?$/),
    expect.stringMatching(/^questions\.q\.weight .*the fields here are type, instructions, criteria$/),
    expect.stringMatching(/^questions\.q\.criteria\.yes .*"true"\?$/),
  ]);
});

test('what clients and labelled files send on purpose gets none', () => {
  expect(asking({ label: true, src: 'mail', options: null }, { keep_alive: '5m', id: 7, _meta: {} })).toEqual([]);
});

test.each([
  ['questions.a', '{"a": {"type": "noul"}, "\\u0061": {"type": "noul"}}'],
  ['questions.a.criteria.x', '{"a": {"type": "choice", "criteria": {"x": 1, "y": 2, "x": 3}}}'],
  ['questions.a.instructions', '{"a": {"type": "noul", "instructions": "x", "instructions": "y"}}'],
])('a repeated %s is named, in a request and in a set', (name, questions) => {
  const wanted = [expect.stringContaining(`${name} is given more than once`)];
  expect(read(`{"state": "x", "questions": ${questions}}`)).toEqual(wanted);
  for (const set of [questions, `{"questions": ${questions}}`]) {
    expect(warningsOf(parseQuestionSet(set, 'set.json').rendered)).toEqual(wanted);
  }
});

test('warnings are few, short and printable, whatever the request holds', () => {
  const many = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, at) => entry(at)));
  const inOne = asking(many(500, (at) => [`${at}\n\u001b${'x'.repeat(2000)}`, 1]));
  const inEach = asking({}, { questions: many(500, (at) => [`q${at}`, { type: 'noul', question: 'x' }]) });
  for (const warnings of [inOne, inEach]) {
    expect(warnings).toHaveLength(21);
    expect(warnings.at(-1)).toMatch(/over 20 warnings/);
    for (const warning of warnings) expect(warning).toMatch(/^\P{Cc}{1,250}$/u);
  }
});

test.each([
  ['kev-0.8b', 'starter', true],
  ['Kev-0.8B:latest', 'starter', true],
  ['FluidInference/kev-0.8b-coreml@main', 'starter', true],
  ['starter', 'kev-0.6b', true],
  ['kev-0.5b', 'kev-0.5b-e8', true],
  ['kev-0.8b', 'my-model', true],
  ['kev-0.8b', 'kev-0.8b', false],
  ['kev-0.8b', 'FluidInference/kev-0.8b-coreml', false],
  ['kev-0.8b', 'copy-of-kev-0.8b', false],
  ['kev-0.5b', 'kev_0_5b_fp16_L128_options32', false],
  ['kev-latest', 'starter', false],
  ['jev-latest', 'starter', false],
  ['kev', 'starter', false],
  ['', 'starter', false],
])('asking for %j when %s runs warns: %s', (asked, served, warns) => {
  expect(otherModelWarning(asked, served) !== undefined).toBe(warns);
});

test("Python's bare NaN and Infinity are null only where that is asked for", () => {
  const json = '{"NaN \\" Infinity": [NaN, Infinity, -Infinity, [], "\\\\", NaN, "NaN"]}';
  expect(toPlain(parsePythonJson(json))).toEqual({ 'NaN " Infinity': [null, null, null, [], '\\', null, 'NaN'] });
  expect(() => parseJson(json)).toThrow(/invalid JSON/);
  for (const bad of ['[1NaN]', '[NaN1]', '{NaN: 1}', '[NaNNaN]']) {
    expect(() => parsePythonJson(bad)).toThrow(/invalid JSON/);
  }
  expect(() => parsePythonJson('[NaN, NaN, }')).toThrow(/column 12/);
});

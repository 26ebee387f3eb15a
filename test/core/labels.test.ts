import { expect, test } from 'vitest';
import { parseJson } from '../../dist/core/json/parse.js';
import { readLabel } from '../../dist/core/labels.js';
import { parseQuestionSet } from '../../dist/core/question-set.js';

const { rendered } = parseQuestionSet(
  JSON.stringify({
    flag: { type: 'noul' },
    team: { type: 'choice', criteria: { tech_support: null, none: null, US: null, us: null, '007': null } },
    level: { type: 'score', criteria: ['low', 'mid', 'high'] },
    stars: { type: 'score', criteria: ['1', '2', '3'] },
  }),
  'set.json',
);
const read = (id, label) =>
  readLabel(
    parseJson(JSON.stringify(label)),
    rendered.find((question) => question.id === id),
  );

test.each([
  ['flag', [true, 'TRUE', 'Yes', ' y ', 1, '1.0', 'WAHR'], 1],
  ['flag', [false, 'False', 'NO', 0, '0'], 0],
  ['flag', [null, '', 'N/A', 'none'], undefined],
  ['team', ['tech_support', 'Tech Support'], 0],
  ['team', ['None'], 1],
  ['team', ['us'], 3],
  ['team', ['007', 7, '7.0'], 4],
  ['level', [2, '2', '2.0', '2.00E+00', '２', 'HIGH'], 2],
  ['stars', [1], 1],
])('%s reads %j as %s', (id, labels, index) => {
  expect(labels.map((label) => read(id, label))).toEqual(labels.map(() => index));
});

test.each([
  ['flag', 'maybe', /use true or false/],
  ['team', 'Us', /could be "US", "us"/],
  ['team', 1, /not one of its options/],
  ['level', 3, /use "low", "mid", "high"/],
  ['level', 1.5, /use "low", "mid", "high"/],
  ['stars', '0', /use "1", /],
])('%s refuses %j', (id, label, words) => {
  expect(() => read(id, label)).toThrow(words);
});

import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FIXTURES, readJsonLines, scratchDir } from './fixtures.js';
import { largestDifference, probabilitiesOf } from './vectors.js';

/** The twin of d3. */
export const D3_DIR = join(FIXTURES, 'd3-tiny');
export const BUCKETS = [256, 640, 1536];

/** By name: requests, with the tokens of Python's prompt and the probabilities of transformers' own model. */
export const D3_CASES = Object.fromEntries(
  readJsonLines(join(D3_DIR, 'expected.jsonl')).map((line) => [line.name, line]),
);

export const requestOf = (name) => D3_CASES[name].request_text;

/** Each row's tokens, and the pass that should take it. */
export const EDGES = [
  [256, 'd3_E256'],
  [257, 'd3_E640'],
  [640, 'd3_E640'],
  [641, 'd3_E1536'],
  [1536, 'd3_E1536'],
];

/** An object puts keys such as "9" first, so a choice's order is read from the request's text. */
function keysOf(name, id, { type, probabilities = {} }) {
  const text = requestOf(name);
  const placeOf = (key) => text.indexOf(`${JSON.stringify(key)}:`, text.indexOf(`"${id}":`));
  const keys = Object.keys(probabilities);
  return type === 'choice' ? keys.sort((a, b) => placeOf(a) - placeOf(b)) : keys;
}

/** From the reference's probabilities, or from those that it gives with `causal` attention. */
export function distanceFrom({ answers }, name, kind = 'row') {
  const { questions } = D3_CASES[name];
  expect(Object.keys(answers)).toEqual(questions.map(({ id }) => id));
  const distances = questions.map(({ id, [kind]: wanted }) =>
    largestDifference(probabilitiesOf(answers[id], keysOf(name, id, answers[id])), wanted),
  );
  return Math.max(...distances);
}

export function expectReference(result, name) {
  expect(distanceFrom(result, name), name).toBeLessThan(0.005);
}

/** `changes` are to its coreml_config.json. */
export function d3Copy(changes = {}, dir = join(scratchDir(), 'model')) {
  cpSync(D3_DIR, dir, { recursive: true });
  const path = join(dir, 'coreml_config.json');
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...changes }));
  return dir;
}

import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FIXTURES, readJsonLines, scratchDir } from './fixtures.js';
import { largestDifference, probabilitiesOf } from './vectors.js';

/** The twin of Kev 0.8B. */
export const KEV_08B_DIR = join(FIXTURES, 'kev-0.8b-tiny');
export const [FUSED_PACKAGE, SHORT_ROWS, LONG_ROWS] = [
  'fused/KevFused.mlpackage',
  'L512_K16/KevRow_fp16.mlpackage',
  'L1024_K80/KevRow_fp16.mlpackage',
];

/** By name: requests, with the probabilities of transformers' own model on one plain row for each question. */
export const KEV_08B_CASES = Object.fromEntries(
  readJsonLines(join(KEV_08B_DIR, 'expected.jsonl')).map((line) => [line.name, line]),
);

export const requestOf = (name) => KEV_08B_CASES[name].request_text;
export const fused = (stateTokens) => `fused_S${stateTokens}_P192_B16_K16`;

export function expectReference({ answers }, name, tolerance = 0.005) {
  const { questions } = KEV_08B_CASES[name];
  expect(Object.keys(answers)).toEqual(questions.map(({ id }) => id));
  for (const { id, row } of questions) {
    expect(largestDifference(probabilitiesOf(answers[id]), row), `${name} ${id}`).toBeLessThan(tolerance);
  }
}

export function kev08bCopy() {
  const dir = join(scratchDir(), 'model');
  cpSync(KEV_08B_DIR, dir, { recursive: true });
  return dir;
}

/** Changes each package's config.json. A value of undefined removes the setting. */
export function editConfigs(dir, changes, folders = ['fused', 'L512_K16', 'L1024_K80']) {
  for (const path of folders.map((folder) => join(dir, folder, 'config.json'))) {
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...changes }));
  }
}

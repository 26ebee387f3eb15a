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

const casesIn = (file) => Object.fromEntries(readJsonLines(join(KEV_08B_DIR, file)).map((line) => [line.name, line]));

/** By name: requests, with the probabilities of transformers' own model on one plain row for each question. */
export const KEV_08B_CASES = casesIn('expected.jsonl');

/** The same, on rows that are longer than any package's. */
export const LONG_CASES = casesIn('expected-long.jsonl');

const caseOf = (name) => KEV_08B_CASES[name] ?? LONG_CASES[name];
export const requestOf = (name) => caseOf(name).request_text;
export const fused = (stateTokens) => `fused_S${stateTokens}_P192_B16_K16`;

export function expectReference({ answers }, name, tolerance = 0.005) {
  const { questions } = caseOf(name);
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

/** A copy whose fused package has the same weights and another activation, so that no fast graph agrees with it. */
export function otherArithmeticCopy() {
  const dir = kev08bCopy();
  const path = join(dir, FUSED_PACKAGE, 'Data/com.apple.CoreML/model.mlmodel');
  writeFileSync(path, readFileSync(path, 'latin1').replaceAll('\n\x04silu', '\n\x04tanh'), 'latin1');
  return dir;
}

/** Changes each package's config.json. A value of undefined removes the setting. */
export function editConfigs(dir, changes, folders = ['fused', 'L512_K16', 'L1024_K80']) {
  for (const path of folders.map((folder) => join(dir, folder, 'config.json'))) {
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...changes }));
  }
}

// Keeps the targets working. Finding faults is for run.mjs.
import { expect, test } from 'vitest';
import { scratchDir } from '../support/fixtures.js';
import { judge, loadTarget, TARGET_NAMES } from './judge.mjs';
import { seeded } from './random.mjs';

test.each(TARGET_NAMES)('of the inputs for %s, some are read and some are refused', async (name) => {
  const [target, random, folder] = [await loadTarget(name), seeded(1), scratchDir()];
  const outcomes = new Set();
  for (let count = 0; count < 15; count++) outcomes.add(await judge(target, target.generate(random), folder));
  expect(outcomes).toContain('read');
  expect(outcomes.size).toBeGreaterThan(1);
});

test('an error that is no refusal of that reader is a fault', async () => {
  const { check } = await loadTarget('json');
  await expect(judge({ check, REFUSALS: [] }, { bytes: Buffer.from('{') })).rejects.toThrow('invalid JSON');
});

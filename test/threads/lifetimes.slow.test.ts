import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { runNode } from '../support/cli.js';
import { twinModelDir } from '../support/fixtures.js';

/** Returns only when the process and all of its children have ended, since they share its stderr. */
const run = (settings) => runNode([join(import.meta.dirname, 'scenario.mjs'), JSON.stringify(settings)]);

async function resultOf(settings) {
  const { status, stdout, stderr } = await run(settings);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(stdout);
}

describe('on a small twin', () => {
  const modelDir = twinModelDir('qwen2-e8');
  let answer: number;
  beforeAll(async () => {
    answer = await resultOf({ scenario: 'loadDecideClose', modelDir });
  });

  test.each(['inFourWorkers', 'fourAtOnce'])('%s: each loads, answers and closes', async (scenario) => {
    expect(await resultOf({ scenario, job: 'loadDecideClose', modelDir })).toEqual(Array(4).fill(answer));
  });

  test.each(['neverClose', 'inWorker'])('%s: a script that never calls close() ends by itself', async (scenario) => {
    expect(await resultOf({ scenario, job: 'neverClose', modelDir })).toBe(answer);
  });

  test("a worker's child processes are started again when they die", async () => {
    expect(await resultOf({ scenario: 'inWorker', job: 'childrenKilled', modelDir })).toEqual(['KevError', answer]);
  });

  test('30 loads and closes do not pile up memory', { timeout: 300_000 }, async () => {
    const sizes = await resultOf({ scenario: 'repeat', cycles: 30, modelDir });
    // One thread left behind in each cycle would add several hundred MiB.
    expect(Math.min(...sizes.slice(-5)) - Math.max(...sizes.slice(0, 5))).toBeLessThan(60);
  });
});

// The twins' native calls are too short to be caught in the middle. Wherever the delay lands, nothing may abort.
describe.each([
  { job: 'predicting', delay: 30 },
  { job: 'loading', delay: 600 },
])('while the starter is $job', (moment) => {
  test("the caller's worker can be terminated, and the process goes on", async () => {
    expect(await resultOf({ scenario: 'terminate', ...moment })).toBeGreaterThan(0);
  });

  test('process.exit() gives its own status', async () => {
    expect(await run({ scenario: 'exit', ...moment })).toEqual({ status: 7, stdout: '', stderr: '' });
  });

  test('an uncaught error ends the process as usual', async () => {
    const { status, stderr } = await run({ scenario: 'uncaught', ...moment });
    expect(stderr).toContain('a fault of the caller');
    expect(status).toBe(1);
  });
});

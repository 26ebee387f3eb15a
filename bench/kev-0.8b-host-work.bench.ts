// The host's work for 12 questions on Kev 0.8B, from the request's text to the answers, with full-size tensors and the
// test double returning at once. It says nothing of Core ML's speed.
// Run with: npx vitest run --config bench/vitest.config.ts kev-0.8b
import { expect, test, vi } from 'vitest';
import { Kev } from '../dist/index.js';
import { buildAddon } from '../test/native/support/builds.js';
import { enterMachine, inject } from '../test/native/support/double.js';
import { fused } from '../test/support/kev-0.8b.js';
import { biography } from './support/biographies.mjs';
import { hollowKev08bDir } from './support/hollow-kev-0.8b.js';
import { median, milliseconds, percent, printMachine } from './support/measure.mjs';

const PUBLISHED_MS = 36.6;
const PASS = fused(128);
const TRADES = 'singer lawyer teacher writer sailor doctor painter farmer soldier judge pilot chef'.split(' ');
const questions = Object.fromEntries(
  TRADES.map((trade) => [trade, { type: 'noul', instructions: `Is this person a ${trade}?` }]),
);

test('host work for 12 questions', async () => {
  enterMachine(await buildAddon());
  inject('instant');
  vi.stubEnv('COREML_DOUBLE_OS', 'Version 15.0 (Build 24A335)');
  await using kev = await Kev.load({ modelDir: hollowKev08bDir(PASS), engine: 'coreml' });

  const samples = [];
  const passes = new Set();
  for (let seed = 1; seed <= 3000; seed++) {
    const request = { state: biography(seed), questions };
    samples.push(await milliseconds(async () => passes.add(String((await kev.decide(request)).served_by.passes))));
  }
  expect([...passes]).toEqual([PASS]);
  const typical = median(samples);
  printMachine();
  console.log(
    `Host work for 12 questions: ${typical.toFixed(3)} ms at the median, ${percent(typical / PUBLISHED_MS)} of ${PUBLISHED_MS} ms.`,
  );
});

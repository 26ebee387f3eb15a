// The host's work around the Core ML addon, with the test double returning at once. It says nothing of Core ML's speed.
// Run with: npx vitest run --config bench/vitest.config.ts
import { test } from 'vitest';
import { Kev } from '../dist/index.js';
import { buildAddon } from '../test/native/support/builds.js';
import { enterMachine } from '../test/native/support/double.js';
import { recordWhile } from '../test/native/support/portable-recordings.js';
import { TINY_PACKAGE, tinyModelDir } from '../test/support/fixtures.js';
import { median, milliseconds, percent, printMachine } from './support/measure.mjs';
import { freshWords } from './support/requests.mjs';

const PUBLISHED_MS = 7.2;
const criteria = {
  billing: 'Charges and refunds',
  technical: 'Bugs and outages',
  account: 'Login and profile',
  sales: null,
};
const questions = { team: { type: 'choice', instructions: 'Which team should handle this ticket?', criteria } };
// Every state is new, so that nothing about it is remembered.
const requests = Array.from({ length: 3000 }, () => ({ state: freshWords(80), questions }));

test('host work', async () => {
  enterMachine(await buildAddon());
  const options = { modelDir: tinyModelDir(), engine: 'coreml' };
  async function timesOfAll() {
    const kev = await Kev.load(options);
    const samples = [];
    for (const request of requests) samples.push(await milliseconds(() => kev.decide(request)));
    await kev.close();
    return samples;
  }
  await recordWhile(TINY_PACKAGE, timesOfAll);
  const typical = median(await timesOfAll());
  printMachine();
  console.log(
    `Host work: ${typical.toFixed(3)} ms at the median, ${percent(typical / PUBLISHED_MS)} of ${PUBLISHED_MS} ms.`,
  );
});

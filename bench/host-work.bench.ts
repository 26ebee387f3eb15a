// The host's work around the Core ML addon, with the test double returning at once. It says nothing of Core ML's speed.
// Run with: npx vitest run --config bench/vitest.config.ts
import { expect, test, vi } from 'vitest';
import { CoreMLEngine } from '../dist/engine/coreml/coreml-engine.js';
import { Kev } from '../dist/index.js';
import { readPackage } from '../dist/mlpackage/package.js';
import { buildAddon } from '../test/native/support/builds.js';
import { enterMachine, inject } from '../test/native/support/double.js';
import { recordModel } from '../test/native/support/recordings.js';
import { TINY_PACKAGE, tinyModelDir } from '../test/support/fixtures.js';
import { median, milliseconds, percent, printMachine } from './support/measure.mjs';
import { freshWords } from './support/requests.mjs';

/** Kev 0.5B on an M5 Pro with its quickest units, cpu-ne. With the default, all, it is 8.2. */
const PUBLISHED_MS = 7.2;
const criteria = {
  billing: 'Charges and refunds',
  technical: 'Bugs and outages',
  account: 'Login and profile',
  sales: null,
};
const questions = { team: { type: 'choice', instructions: 'Which team should handle this ticket?', criteria } };
// Every state is new, though its words are common ones.
const requests = Array.from({ length: 3000 }, () => ({ state: freshWords(80), questions }));

test('host work', async () => {
  enterMachine(await buildAddon());
  inject('instant');
  const record = recordModel(TINY_PACKAGE, (await readPackage({ packagePath: TINY_PACKAGE })).description);
  const output = {
    dtype: 'float32',
    shape: [1, 32],
    data: new Float32Array(32).map((_, index) => 0.5123 ** (index + 1)),
  };
  record({}, { logits: output, probabilities: output });

  await using kev = await Kev.load({ modelDir: tinyModelDir(), engine: 'coreml' });
  const samples = [];
  for (const request of requests) samples.push(await milliseconds(() => kev.decide(request)));
  const typical = median(samples);

  const run = vi.spyOn(CoreMLEngine.prototype, 'run');
  await kev.decide(requests[0]);
  expect(run).toHaveBeenCalledOnce();
  const [[inputs], engine] = [run.mock.calls[0], run.mock.contexts[0]];
  run.mockRestore();
  const engineSamples = [];
  for (const _ of requests) engineSamples.push(await milliseconds(() => engine.run(inputs)));
  printMachine();
  console.log(
    `Host work: ${typical.toFixed(3)} ms at the median, ${percent(typical / PUBLISHED_MS)} of ${PUBLISHED_MS} ms.`,
  );
  console.log(`Host work in the addon and the double: ${median(engineSamples).toFixed(3)} ms of that.`);
});

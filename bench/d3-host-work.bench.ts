// The host's work for one question on d3-lite, from the request's text to the answer, with full-size tensors and the
// test double returning at once. It says nothing of Core ML's speed.
// Run with: npx vitest run --config bench/vitest.config.ts d3
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { embeddedSpecs } from '../dist/families/common/embedded-inputs.js';
import { Kev } from '../dist/index.js';
import { buildAddon } from '../test/native/support/builds.js';
import { enterMachine, inject } from '../test/native/support/double.js';
import { recordModel } from '../test/native/support/recordings.js';
import { d3Copy } from '../test/support/d3.js';
import { QWEN_TOKENIZER } from '../test/support/fixtures.js';
import { biography } from './support/biographies.mjs';
import { HIDDEN, modelFile, ROTARY, VOCABULARY, writeEmbeddings } from './support/hollow.js';
import { median, milliseconds, percent, printMachine } from './support/measure.mjs';

const PUBLISHED_MS = 46;
const TOKENS = 256;
const criteria = { arts: 'Music, writing or painting', law: 'Courts and politics', sea: 'Ships', other: null };
const questions = { field: { type: 'choice', instructions: 'What is this person known for?', criteria } };

/** Qwen2.5's tokenizer stands in for Qwen3.5's. The double learns the one answer that it gives under the fault `instant`. */
function hollowD3Dir() {
  const rope = { rotary_dim: ROTARY, theta: 1e7 };
  const dir = d3Copy({ hidden_size: HIDDEN, vocab_size: VOCABULARY, text_buckets: [TOKENS], rope });
  cpSync(join(QWEN_TOKENIZER, 'tokenizer.json'), join(dir, 'tokenizer.json'));
  rmSync(join(dir, 'embeddings.f16'));
  writeEmbeddings(join(dir, 'embeddings.f16'));
  writeFileSync(join(dir, 'readout.f32'), new Float32Array(255 * HIDDEN).map(Math.sin));

  const packagePath = join(dir, `d3_E${TOKENS}.mlpackage`);
  const masks = { key_valid: [TOKENS], last_onehot: [1, TOKENS] };
  const inputs = embeddedSpecs(TOKENS, { hiddenSize: HIDDEN, rotarySize: ROTARY }, 'float16', masks);
  writeFileSync(join(packagePath, 'Data/com.apple.CoreML/model.mlmodel'), modelFile('main', inputs));
  const output = { name: 'final', dtype: 'float32', shape: [1, HIDDEN] };
  const final = { ...output, data: new Float32Array(HIDDEN).fill(0.5) };
  recordModel(packagePath, { inputs, outputs: [output], metadata: {} })({}, { final });
  return dir;
}

test('host work for one question', async () => {
  enterMachine(await buildAddon());
  inject('instant');
  vi.stubEnv('COREML_DOUBLE_OS', 'Version 15.0 (Build 24A335)');
  await using kev = await Kev.load({ modelDir: hollowD3Dir(), engine: 'coreml' });

  const [samples, lengths] = [[], []];
  for (let seed = 1; seed <= 3000; seed++) {
    const request = { state: biography(seed), questions };
    samples.push(await milliseconds(async () => lengths.push((await kev.decide(request)).usage.input_tokens)));
  }
  expect(median(lengths)).toBeGreaterThan(TOKENS / 2);
  const typical = median(samples);
  printMachine();
  console.log(
    `Host work for one question, in a row of ${median(lengths)} tokens: ${typical.toFixed(3)} ms at the median, ${percent(typical / PUBLISHED_MS)} of ${PUBLISHED_MS} ms.`,
  );
});

// A taught file, mostly with its checksums made right again, and then the answers that it gives.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { softmax } from '../../../dist/core/probabilities.js';
import { TaughtFiles } from '../../../dist/teaching/taught-answers.js';
import { mutateBytes, mutateValue } from '../mutate.mjs';

export const REFUSALS = ['invalid_taught_file', 'invalid_question_set', 'invalid_encoding'];

const ORIGINAL = JSON.parse(readFileSync(new URL('../../fixtures/formats/v1/taught.json', import.meta.url), 'utf8'));
const STATE = { text: 'I was charged twice for my order, and the app shows an error.' };
const EMBEDDING = new Float32Array(384).fill(384 ** -0.5);
/** Half-precision zero, the least and greatest values, infinity and NaN. */
const HALVES = [0, 0x0001, 0x7bff, 0xfbff, 0x7c00, 0x7e00];

function mutateArray(random, base64) {
  const bytes = Buffer.from(base64, 'base64');
  if (random.oneIn(4)) return mutateBytes(random, bytes).toString('base64');
  const start = 2 * random.below(bytes.length / 2);
  const range = random.oneIn(2) ? [start, start + 2] : [];
  return bytes.fill(new Uint8Array(Uint16Array.of(random.pick(HALVES)).buffer), ...range).toString('base64');
}

function sealed(taught) {
  const { model, temperature, states, lessons } = Object(taught);
  const checksum = createHash('sha256').update(JSON.stringify({ model, temperature, states, lessons })).digest('hex');
  return { ...taught, checksum };
}

export function generate(random) {
  let file = structuredClone(ORIGINAL);
  const { lesson } = random.pick(file.taught.lessons);
  if (random.oneIn(2)) {
    const array = random.pick(['centres', 'hashes', 'rarities', 'weights']);
    lesson[array] = mutateArray(random, lesson[array]);
  }
  if (random.oneIn(4)) lesson.fallbacks = lesson.fallbacks.map(() => random.pick([0, 1e-300, 0.5, 1]));
  if (random.oneIn(8)) Object.assign(lesson, { uses_model: false, model_factor: 0 });
  if (!random.oneIn(4)) file.taught = mutateValue(random, file.taught, ['fields', 'both']);
  file.taught = sealed(file.taught);
  if (random.oneIn(10)) file = mutateValue(random, file);
  const bytes = Buffer.from(JSON.stringify(file));
  return { bytes: random.oneIn(10) ? mutateBytes(random, bytes) : bytes };
}

export async function check({ bytes }, folder) {
  const path = join(folder, 'taught.json');
  writeFileSync(path, bytes);
  const taught = await TaughtFiles.read([path]);
  const [file] = taught.files;
  assert.ok(['text', 'fields', 'both'].includes(file.states));
  assert.equal(typeof file.temperature, 'number');
  for (const { question } of file.questions) {
    const logits = question.keys.map((_, index) => 20 * index - 10);
    const match = taught.match(question);
    const output = { logits: match.usesModel ? logits : undefined, embedding: EMBEDDING };
    const probabilities = softmax((await match.answer(STATE, output)).logits);
    assert.equal(probabilities.length, logits.length);
    assert.ok(Math.abs(probabilities.reduce((total, share) => total + share) - 1) < 1e-9, `gave ${probabilities}`);
  }
  taught.checkModel(ORIGINAL.taught.model);
  assert.throws(() => taught.checkModel({ name: 'other', fingerprint: 'of another' }), {
    code: 'invalid_taught_file',
  });
}

// Trains the weights of src/tokenizer/language.ts: a logistic regression on runs of one to four words.
// Usage: node tools/encoders/train-language.mjs ENGLISH.txt OTHER.txt, each with one text a line
import { readFileSync, writeFileSync } from 'node:fs';
import { featuresOf, WEIGHTS, wordsOf } from '../../dist/tokenizer/language.js';

const [STEPS, RATE] = [2_000_000, 0.03];
const texts = process.argv.slice(2).map((path) =>
  readFileSync(path, 'utf8')
    .split('\n')
    .map((line) => [...wordsOf(line)])
    .filter((words) => words.length > 0),
);
let seed = 1;
const below = (count) => {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % count;
};

const weights = new Float32Array(WEIGHTS.count);
for (let step = 0; step < STEPS; step++) {
  const isForeign = step % 2;
  const words = texts[isForeign][below(texts[isForeign].length)];
  const start = below(words.length);
  const run = words.slice(start, start + 1 + below(4)).map(([word, share]) => ({ share, features: featuresOf(word) }));
  let odds = 0;
  for (const { share, features } of run) for (const feature of features) odds += share * weights[feature];
  const change = RATE * (1 - step / STEPS) * (isForeign - 1 / (1 + Math.exp(-odds)));
  for (const { share, features } of run) for (const feature of features) weights[feature] += share * change;
}
writeFileSync(
  WEIGHTS.file,
  Int8Array.from(weights, (weight) => Math.max(-127, Math.min(127, Math.round(weight * WEIGHTS.unit)))),
);

import { readFileSync } from 'node:fs';
import { widenHalves } from '../../dist/core/half.js';

/** sentence-transformers' own vectors, from tools/encoders/reference.py. */
export const REFERENCE = JSON.parse(
  readFileSync(new URL('../fixtures/embedders/reference.json', import.meta.url), 'utf8'),
);

/** The multilingual model's answers in PyTorch, from tools/encoders/expect.py. */
export const MULTILINGUAL_CASES = readFileSync(
  new URL('../fixtures/embedders/multilingual.jsonl', import.meta.url),
  'utf8',
)
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

export function requestOf({ state, type, instructions, options }) {
  const criteria = { score: options, choice: Object.fromEntries(options.map((option) => [option, null])) }[type];
  return JSON.stringify({ state, questions: { q: { type, instructions, criteria } } });
}

export const unpacked = (text) => widenHalves(new Uint16Array(Uint8Array.from(Buffer.from(text, 'base64')).buffer));

export function cosine(a, b) {
  if (a.length !== b.length) throw new Error(`vectors of ${a.length} and ${b.length} values`);
  return a.reduce((sum, value, at) => sum + value * b[at], 0) / Math.hypot(...a) / Math.hypot(...b);
}

/** The least cosine between one layer of these embeddings and the frozen vectors. */
export function leastCosine(embeddings, frozen, layer = 0) {
  const cosines = frozen.map((packed, text) => {
    const wanted = unpacked(packed);
    return cosine(embeddings[text].vector.subarray(layer * wanted.length, (layer + 1) * wanted.length), wanted);
  });
  return Math.min(...cosines);
}

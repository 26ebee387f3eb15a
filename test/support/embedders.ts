import { readFileSync } from 'node:fs';
import { widenHalves } from '../../dist/core/half.js';

/** sentence-transformers' own vectors, from tools/encoders/reference.py. */
export const REFERENCE = JSON.parse(
  readFileSync(new URL('../fixtures/embedders/reference.json', import.meta.url), 'utf8'),
);

export function cosine(a, b) {
  if (a.length !== b.length) throw new Error(`vectors of ${a.length} and ${b.length} values`);
  return a.reduce((sum, value, at) => sum + value * b[at], 0) / Math.hypot(...a) / Math.hypot(...b);
}

/** The least cosine between one layer of these embeddings and the frozen vectors. */
export function leastCosine(embeddings, frozen, layer = 0) {
  const cosines = frozen.map((packed, text) => {
    const wanted = widenHalves(new Uint16Array(Uint8Array.from(Buffer.from(packed, 'base64')).buffer));
    return cosine(embeddings[text].vector.subarray(layer * wanted.length, (layer + 1) * wanted.length), wanted);
  });
  return Math.min(...cosines);
}

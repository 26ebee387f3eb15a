import { join } from 'node:path';
import { expect } from 'vitest';
import { softmax } from '../../dist/core/probabilities.js';
import { ROOT, readJsonLines } from './fixtures.js';
import { largestDifference } from './vectors.js';

export const STARTER_DIR = join(ROOT, 'models/starter');

/** Requests with the probabilities that tools/starter/reference.py gives in PyTorch. */
export const REFERENCE = readJsonLines(join(STARTER_DIR, 'reference.jsonl'));

export async function expectReference(decider, cases) {
  expect(cases.length).toBeGreaterThan(1);
  for (const { name, request_text, questions } of cases) {
    let answered = (await decider.decide(request_text)).questions;
    // An empty or foreign text gets an unsure answer on purpose. The network's own shows in its raw logits.
    if (answered.some(({ needsReview, isCut }) => needsReview && !isCut)) {
      const raw = (await decider.rawLogits(request_text)).questions;
      answered = raw.map(({ logits }) => ({ probabilities: softmax(logits, decider.info.temperature) }));
    }
    for (const [at, { probabilities }] of questions.entries()) {
      expect(largestDifference(answered[at].probabilities, probabilities), name).toBeLessThan(0.001);
    }
  }
}

/** The stored ones are from the publisher's own fp32 weights. */
export async function expectEmbeddings(decider) {
  const stored = readJsonLines(join(STARTER_DIR, 'embeddings.jsonl'));
  const questions = { q: { type: 'score', criteria: ['a'] } };
  const seen = await Promise.all(
    stored.map(({ text }) =>
      decider.rawLogits(JSON.stringify({ state: text, questions }), undefined, { embeds: true }),
    ),
  );
  expect(seen.length).toBeGreaterThan(2);
  for (const [index, { embedding }] of stored.entries()) {
    expect(embedding.reduce((dot, value, at) => dot + value * seen[index].embedding[at], 0)).toBeCloseTo(1, 2);
  }
}

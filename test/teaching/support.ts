import { argmax } from '../../dist/core/probabilities.js';
import { withThreshold } from '../../dist/labelling/taught-json.js';
import { train } from '../../dist/labelling/train.js';
import { needsReview, predict } from '../../dist/teaching/classifier.js';
import { wordsOf } from './words-of.mjs';

export const WIDTH = 64;

/** Makes seeded rows. Each label leans along its own axis of the embedding, by `signal`, unless `lean` says otherwise. */
export function rowMaker(seed = 1) {
  let state = seed * 7919;
  let count = 0;
  const noise = () => {
    state = (state * 48271) % 0x7fffffff;
    return (2 * state) / 0x7fffffff - 1;
  };
  const row = (label, { options = 3, signal = 4, skill = 0, text = 'a note', lean = { [label]: signal } } = {}) => {
    const raw = Array.from({ length: WIDTH }, (_, at) => (at < 32 ? noise() : 0) + (lean[at] ?? 0));
    const length = Math.hypot(...raw);
    return {
      state: `row ${count++} of ${seed}`,
      words: wordsOf(text),
      embedding: Float32Array.from(raw, (value) => value / length),
      length: text.length,
      isCut: false,
      logits: Array.from({ length: options }, (_, at) => noise() + (at === label ? skill : 0)),
      isPartlyRead: false,
      label,
      picked: 'random',
    };
  };
  /** The labels take turns. */
  const rows = (labels, each, how = {}) =>
    Array.from({ length: each }, () => labels.map((label) => row(label, how))).flat();
  return { row, rows };
}

/** Made-up rows stand in for what the embedder and the model would say. `asked` has those that the model read. */
export function readerOf(rows) {
  const byState = new Map(rows.map((row) => [row.state, row]));
  const asked = new Set();
  return {
    asked,
    embedder: async () => ({ layers: 1 }),
    features: async (states) => states.map((state) => byState.get(state)),
    modelAnswers: async (states) => states.map((state) => asked.add(state) && [byState.get(state)]),
  };
}

export async function learn(rows, { type = 'choice', maxError = undefined, unlabelled = [] } = {}) {
  const reader = readerOf([...rows, ...unlabelled]);
  const question = { id: 'q', type, keys: rows[0].logits.map((_, at) => String(at)) };
  const labelled = rows.map(({ state, label, picked }) => ({
    state,
    picked,
    labels: picked === 'skipped' ? {} : { q: label },
  }));
  const options = { unlabelled: unlabelled.map(({ state }) => state) };
  const [trained] = await train(reader, { rendered: [question] }, labelled, options);
  return {
    ...trained.learned,
    trained,
    classifier: withThreshold(trained.learned, maxError),
    modelRows: reader.asked.size,
  };
}

export const answer = (classifier, row) => predict(classifier, row, row.logits);
export const shareOf = (items, test) => items.filter(test).length / items.length;
export const isRight = (classifier, row) => argmax(answer(classifier, row).logits) === row.label;
export const isTrusted = (classifier, row) => !needsReview(classifier.threshold, answer(classifier, row));
export const accuracyOf = (classifier, rows) => shareOf(rows, (row) => isRight(classifier, row));

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FIXTURES, tinyModelDir, twinModelDir } from '../support/fixtures.js';

/** The load options that choose the starter as it was released. Its flags follow from them. */
export const RELEASED_STARTER = { model: 'starter-1' };

/** Each gives a model's load options. */
export const MODELS = {
  starter: () => RELEASED_STARTER,
  'kev-0.5b-tiny': () => ({ modelDir: tinyModelDir() }),
  'qwen3-twin': () => ({ modelDir: twinModelDir('qwen3-fp16') }),
  // The release had no other graph for it.
  'kev-0.8b-tiny': () => ({ modelDir: join(FIXTURES, 'kev-0.8b-tiny'), graph: 'faithful' }),
};

/** What release 4d03309 gave on the portable engine. Never record these again from later code. */
export const recorded = (name) =>
  JSON.parse(readFileSync(join(FIXTURES, 'release', `${name}.json`), 'utf8'), (key, value) =>
    // That model has since been given a name of its own.
    key === 'model' && value === 'starter' ? RELEASED_STARTER.model : value,
  );

/** `{ name, request, options, result, reply }`: `result` is the library's and the command's, `reply` the server's. */
export function casesOf(model) {
  const answers = recorded('answers')[model];
  return recorded('requests').map((each) => ({ ...each, ...answers[each.name] }));
}

export function flagsOf(options) {
  return Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return value === true ? [flag] : [flag, String(value)];
  });
}

/** Keeps what `wanted` has of `value`, and forgives rounding, so that a failure's diff shows only real changes. */
function narrowed(value, wanted, tolerance) {
  if (typeof value === 'number' && typeof wanted === 'number') {
    return Math.abs(value - wanted) <= tolerance ? wanted : value;
  }
  if (!value || !wanted || typeof value !== 'object' || typeof wanted !== 'object') return value;
  if (Array.isArray(value)) return value.map((item, index) => narrowed(item, wanted[index], tolerance));
  return Object.fromEntries(Object.keys(wanted).map((key) => [key, narrowed(value[key], wanted[key], tolerance)]));
}

const orderOf = ({ answers }) =>
  Object.entries(answers).map(([id, each]) => [id, Object.keys(each.probabilities ?? {})]);

/** New fields pass. Other CPUs round differently; for another engine, change `wanted.served_by` and the tolerance. */
export function expectReleased(result, wanted, tolerance = 2.5e-4) {
  const seen = narrowed(result, wanted, tolerance);
  // output_tokens counts the answers' text, in which 0.12 is shorter than 0.1201.
  if (JSON.stringify(narrowed(result.answers, wanted.answers, 0)) !== JSON.stringify(wanted.answers)) {
    seen.usage.output_tokens = narrowed(result.usage.output_tokens, wanted.usage.output_tokens, 10);
  }
  expect(seen).toEqual(wanted);
  expect(orderOf(result)).toEqual(orderOf(wanted));
  expect(result.truncated).toBe(wanted.truncated);
}

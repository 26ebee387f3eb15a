import type { Shape, Tensor, Tensors } from '../../../core/tensor.js';

const HIDDEN = -1e30;
/** As a log decay, it leaves nothing of the memory. */
const FORGET = -1e4;

/** A pass's rows: `trunk` tokens that follow `past` earlier ones, then questions of these lengths. */
export interface PassShape {
  readonly past: number;
  readonly trunk: number;
  readonly questions: readonly number[];
}

export const floats = (data: Float32Array, shape: Shape): Tensor => ({ dtype: 'float32', shape, data });

export function integers(values: readonly number[]): Tensor {
  return { dtype: 'int32', shape: [values.length], data: Int32Array.from(values) };
}

const range = (start: number, count: number): number[] => Array.from({ length: count }, (_, at) => start + at);

export function positionsOf({ past, trunk, questions }: PassShape): number[] {
  return [...range(past, trunk), ...questions.flatMap((length) => range(past + trunk, length))];
}

/**
 * mask [tokens, past + tokens]: added to full attention's scores.
 * parts: the rows of the trunk, and of all questions.
 * segment [asked, asked]: ones for each question token and those before it in its question.
 * restart [asked, 1]: empties the linear attention's memory at each question's start.
 * The convolution's rows are the `lags` that were carried, then the pass's. `tail` picks the trunk's last ones.
 * `spread` lays the rows out with those before each question, and `own` picks the pass's rows out of that again.
 */
export function layoutOf({ past, trunk, questions }: PassShape, lags: number): Tensors {
  const asked = questions.reduce((a, b) => a + b, 0);
  const [tokens, seen] = [trunk + asked, past + trunk];
  const columns = past + tokens;
  const mask = new Float32Array(tokens * columns).fill(HIDDEN);
  const [segment, restart] = [new Float32Array(asked * asked), new Float32Array(asked)];
  const [tail, spread, own] = [range(trunk, lags), range(0, lags + trunk), range(lags, trunk)];
  for (let row = 0; row < tokens; row++) mask.fill(0, row * columns, row * columns + Math.min(past + row + 1, seen));
  let start = 0;
  for (const length of questions) {
    restart[start] = FORGET;
    own.push(...range(spread.length + lags, length));
    spread.push(...tail, ...range(lags + trunk + start, length));
    for (let at = start; at < start + length; at++) {
      const line = (trunk + at) * columns + seen;
      mask.fill(0, line + start, line + at + 1);
      segment.fill(1, at * asked + start, at * asked + at + 1);
    }
    start += length;
  }
  return {
    mask: floats(mask, [tokens, columns]),
    parts: integers([trunk, asked]),
    segment: floats(segment, [asked, asked]),
    restart: floats(restart, [asked, 1]),
    tail: integers(tail),
    spread: integers(spread),
    own: integers(own),
  };
}

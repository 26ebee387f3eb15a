import type { RopeTable } from './spec.js';

/** Angles are rounded to fp32 at each step, as they were in training. */
export function ropeTable(base: number, headSize: number, positions: ArrayLike<number>): RopeTable {
  const pairs = headSize / 2;
  const cos = new Float32Array(positions.length * pairs);
  const sin = new Float32Array(cos.length);
  for (let pair = 0; pair < pairs; pair++) {
    const frequency = Math.fround(1 / Math.fround(base ** (pair / pairs)));
    for (let row = 0; row < positions.length; row++) {
      const angle = Math.fround((positions[row] as number) * frequency);
      cos[row * pairs + pair] = Math.cos(angle);
      sin[row * pairs + pair] = Math.sin(angle);
    }
  }
  return { cos, sin };
}

export function ropeRows(table: RopeTable, headSize: number, positions: ArrayLike<number>): RopeTable {
  const pairs = headSize / 2;
  const pick = (values: Float32Array): Float32Array =>
    new Float32Array(positions.length * pairs).map(
      (_, at) => values[(positions[Math.floor(at / pairs)] as number) * pairs + (at % pairs)] as number,
    );
  return { cos: pick(table.cos), sin: pick(table.sin) };
}

/** The roundest base that gives the exported table, or undefined when no plain RoPE does. */
export function recoverRopeBase(exported: RopeTable, headSize: number): number | undefined {
  const estimate = fitBase(exported, headSize / 2);
  const positions = Array.from({ length: exported.cos.length / (headSize / 2) }, (_, position) => position);
  return [1, 2, 3, 4, 5, 6, 7]
    .map((digits) => Number(estimate.toPrecision(digits)))
    .find((base) => {
      const { cos, sin } = ropeTable(base, headSize, positions);
      return roundsTo(cos, exported.cos, headSize / 2) && roundsTo(sin, exported.sin, headSize / 2);
    });
}

/** Least squares twice: each pair's frequency from its angles, then the base from the frequencies. */
function fitBase({ cos, sin }: RopeTable, pairs: number): number {
  let products = 0;
  let squares = 0;
  for (let pair = 1; pair < pairs; pair++) {
    let angle = 0;
    let angleProducts = 0;
    let positionSquares = 0;
    for (let position = 1, at = pairs + pair; at < cos.length; position++, at += pairs) {
      const wrapped = Math.atan2(sin[at] as number, cos[at] as number);
      angle = wrapped + 2 * Math.PI * Math.round((angle - wrapped) / (2 * Math.PI));
      angleProducts += angle * position;
      positionSquares += position * position;
    }
    const exponent = pair / pairs;
    products -= exponent * Math.log(angleProducts / positionSquares);
    squares += exponent * exponent;
  }
  return Math.exp(products / squares);
}

/** Allows fp16's rounding, and the last bits of an fp32 angle. */
function roundsTo(exact: Float32Array, rounded: Float32Array, pairs: number): boolean {
  return exact.every((value, at) => {
    const slack = Math.abs(value) * 2 ** -11 + 2 ** -24 + Math.floor(at / pairs) * 2 ** -22;
    return Math.abs(value - (rounded[at] as number)) <= slack;
  });
}

import type { HostWeights } from './host-weights.js';

// The little algebra that runs on the host. A matrix is a list of rows.

export type Vector = Float32Array;
export type Linear = (input: ArrayLike<number>) => Vector;

/** Four sums at a time, since each waits for the one before it. */
export function dot(a: Vector, b: Vector): number {
  let s0 = 0;
  let s1 = 0;
  let s2 = 0;
  let s3 = 0;
  let at = 0;
  for (; at + 3 < a.length; at += 4) {
    s0 += (a[at] as number) * (b[at] as number);
    s1 += (a[at + 1] as number) * (b[at + 1] as number);
    s2 += (a[at + 2] as number) * (b[at + 2] as number);
    s3 += (a[at + 3] as number) * (b[at + 3] as number);
  }
  for (; at < a.length; at++) s0 += (a[at] as number) * (b[at] as number);
  return s0 + s1 + s2 + s3;
}

export function rowsIn(values: Vector, width: number): Vector[] {
  return Array.from({ length: values.length / width }, (_, row) => values.subarray(row * width, (row + 1) * width));
}

/** The sum of the rows, each times its weight. With no weights, their mean. */
export function blend(rows: readonly Vector[], weights?: ArrayLike<number>): Vector {
  const total = new Float32Array((rows[0] as Vector).length);
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] as Vector;
    const weight = weights?.[index] ?? 1 / rows.length;
    for (let at = 0; at < row.length; at++) total[at] = (total[at] as number) + weight * (row[at] as number);
  }
  return total;
}

export const scaled = (vector: Vector, factor: number): Vector => blend([vector], [factor]);
export const sigmoid = (x: number): number => 1 / (1 + Math.exp(-x));

/** By Abramowitz and Stegun's 7.1.26 for the error function, which is within 1.5e-7. */
export function gelu(x: number): number {
  const t = 1 / (1 + (0.3275911 * Math.abs(x)) / Math.SQRT2);
  const series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return Math.max(x, 0) - (Math.abs(x) * series * Math.exp((-x * x) / 2)) / 2;
}

export function linear(weights: HostWeights, name: string, inputs: number, outputs: number): Linear {
  const rows = rowsIn(weights(`${name}.weight`, inputs * outputs), inputs);
  const bias = weights(`${name}.bias`, outputs);
  return (input) => {
    const vector = input instanceof Float32Array ? input : Float32Array.from(input);
    return bias.map((start, at) => start + dot(rows[at] as Vector, vector));
  };
}

/** A layer with one output. */
export function scalar(weights: HostWeights, name: string, inputs: number): (input: ArrayLike<number>) => number {
  const layer = linear(weights, name, inputs, 1);
  return (input) => layer(input)[0] as number;
}

import type { Constants } from '../../mlpackage/constants.js';
import { type Dense, numbersOf, type Weight } from '../../mlpackage/weight.js';
import { linearWeights } from './int8-choice.js';

// The file behind `--precision int8`: a byte for each linear, which is its block, or 0 if it is not rounded. Then for each
// rounded weight in program order, its bytes and then their scales.
// A change to this layout, or to the rounding, needs a new version in the cache path, in backends/portable.ts.

/** onnxruntime maps each tensor from the file, and wants it aligned. */
const ALIGNMENT = 64;

export interface Int8Weight {
  /** [inputs, outputs] */
  readonly bytes: Dense;
  /** [outputs] */
  readonly scales: Dense;
  readonly block: number;
}

/** Where each weight lies in the file at `path`. With no path, no weight is replaced. */
export function int8Layout(constants: Constants, path: string | undefined): Map<Weight, Int8Weight> {
  if (path === undefined) return new Map();
  let end = 0;
  const place = (dtype: 'int8' | 'fp32', shape: number[], length: number): Dense => {
    const offset = end;
    end += padded(length);
    return { kind: 'dense', dtype, shape, data: { path, offset, length } };
  };
  const linears = linearWeights(constants);
  const blocks = numbersOf(place('int8', [linears.length], linears.length));
  return new Map(
    linears.flatMap((weight, at) => {
      const block = blocks[at];
      if (!block) return [];
      const [outputs, inputs] = weight.shape as [number, number];
      const bytes = place('int8', [inputs, outputs], inputs * outputs);
      return [[weight, { bytes, scales: place('fp32', [outputs], outputs * 4), block }]];
    }),
  );
}

export function padded(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

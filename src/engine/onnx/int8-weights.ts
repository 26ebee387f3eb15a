import { elementCount } from '../../core/tensor.js';
import type { Constants } from '../../mlpackage/constants.js';
import type { Dense, Weight } from '../../mlpackage/weight.js';

// The file behind `--precision int8`: for each rounded weight in program order, its bytes and then their scales.
// A change to this layout, or to the rounding, needs a new version in the cache path, in backends/portable.ts.

/** onnxruntime maps each tensor from the file, and wants it aligned. */
const ALIGNMENT = 64;
/** Smaller linears, such as a decoder's keys, values and head, stay in fp32: they add much error and save little time. */
const SMALLEST_SHARE_OF_LARGEST = 1 / 8;

export interface Int8Weight {
  /** [inputs, outputs] */
  readonly bytes: Dense;
  /** [outputs] */
  readonly scales: Dense;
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
  return new Map(
    weightsToRound(constants).map((weight) => {
      const [outputs, inputs] = weight.shape as [number, number];
      const bytes = place('int8', [inputs, outputs], inputs * outputs);
      return [weight, { bytes, scales: place('fp32', [outputs], outputs * 4) }];
    }),
  );
}

export function padded(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

/** The first linear and the last large one add the most error, so they stay in fp32. Odd widths cannot go in pairs. */
function weightsToRound(constants: Constants): Weight[] {
  const linears = constants.source.main.operations.flatMap(({ type, inputs }) => {
    const weight = type === 'linear' ? constants.get(inputs.get('weight')?.[0]) : undefined;
    return weight && weight.kind !== 'text' ? [weight] : [];
  });
  const largest = linears.reduce((size, { shape }) => Math.max(size, elementCount(shape)), 0);
  return [...new Set(linears)]
    .slice(1)
    .filter(({ shape }) => elementCount(shape) > largest * SMALLEST_SHARE_OF_LARGEST && (shape[1] as number) % 2 === 0)
    .slice(0, -1);
}

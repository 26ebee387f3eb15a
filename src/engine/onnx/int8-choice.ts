import { elementCount } from '../../core/tensor.js';
import type { Constants } from '../../mlpackage/constants.js';
import { rowsOf, type Weight } from '../../mlpackage/weight.js';

// Which linears are rounded to int8. The others stay in fp32.

/** Smaller linears, such as a decoder's keys, values and head, add much error and save little time. */
const SMALLEST_SHARE_OF_LARGEST = 1 / 8;
const PEAKED_SHARE_OF_WIDEST = 1 / 8;
const ROWS_AT_ONCE = 256;

const widthOf = ({ shape }: Weight): number => shape[1] as number;

/** By shape alone. The first linear and the last large one add the most error, and odd widths cannot go in pairs. */
export function candidateWeights(constants: Constants): Weight[] {
  const linears = constants.source.main.operations.flatMap(({ type, inputs }) => {
    const weight = type === 'linear' ? constants.get(inputs.get('weight')?.[0]) : undefined;
    return weight && weight.kind !== 'text' ? [weight] : [];
  });
  const largest = linears.reduce((size, { shape }) => Math.max(size, elementCount(shape)), 0);
  return [...new Set(linears)]
    .slice(1)
    .filter((weight) => elementCount(weight.shape) > largest * SMALLEST_SHARE_OF_LARGEST && widthOf(weight) % 2 === 0)
    .slice(0, -1);
}

/**
 * In a trained decoder, a few MLPs write huge values into the first token, which every other token attends to.
 * Their last linears, which are the widest, give themselves away by one weight that is far above the rest.
 */
export function peakedWeights(candidates: readonly Weight[]): Weight[] {
  const width = candidates.reduce((widest, weight) => Math.max(widest, widthOf(weight)), 0);
  const widest = candidates.filter((weight) => widthOf(weight) === width);
  return widest
    .map((weight) => ({ weight, peak: peakOf(weight) }))
    .sort((a, b) => b.peak - a.peak)
    .slice(0, Math.floor(widest.length * PEAKED_SHARE_OF_WIDEST))
    .map(({ weight }) => weight);
}

/** The largest square, over the mean one. */
function peakOf(weight: Weight): number {
  const outputs = weight.shape[0] as number;
  let [largest, total] = [0, 0];
  for (let first = 0; first < outputs; first += ROWS_AT_ONCE) {
    const values = rowsOf(weight, first, Math.min(ROWS_AT_ONCE, outputs - first));
    for (let at = 0; at < values.length; at++) {
      const square = (values[at] as number) * (values[at] as number);
      if (square > largest) largest = square;
      total += square;
    }
  }
  return total > 0 ? (largest * elementCount(weight.shape)) / total : 0;
}

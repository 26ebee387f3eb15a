import { elementCount } from '../../core/tensor.js';
import type { Constants } from '../../mlpackage/constants.js';
import { rowsOf, type Weight } from '../../mlpackage/weight.js';

// Which linears are rounded to int8. The others stay in fp32.

/** Smaller linears, such as a decoder's keys, values and head, add much error and save little time. */
const SMALLEST_SHARE_OF_LARGEST = 1 / 8;
const PEAKED_SHARE_OF_WIDEST = 1 / 8;
/** A wider block spreads large values further, and takes longer to turn. An encoder's MLP has few such values. */
const WIDEST_BLOCK = { usual: 64, afterEncoderMlp: 32 };
const ROWS_AT_ONCE = 256;

const widthOf = ({ shape }: Weight): number => shape[1] as number;

export function linearWeights(constants: Constants): Weight[] {
  const linears = constants.source.main.operations.flatMap(({ type, inputs }) => {
    const weight = type === 'linear' ? constants.get(inputs.get('weight')?.[0]) : undefined;
    return weight && weight.kind !== 'text' ? [weight] : [];
  });
  return [...new Set(linears)];
}

/** For each linear, the width of the blocks that int8-products.ts turns it in, or 0 to leave it in fp32. */
export function chooseBlocks(linears: readonly Weight[], isEncoder: boolean): number[] {
  const largest = linears.reduce((size, { shape }) => Math.max(size, elementCount(shape)), 0);
  // Odd widths cannot go in pairs.
  const isLarge = (weight: Weight): boolean =>
    elementCount(weight.shape) > largest * SMALLEST_SHARE_OF_LARGEST && widthOf(weight) % 2 === 0;
  // In a decoder, the first linear and the last large one add the most error.
  const candidates = isEncoder ? linears.filter(isLarge) : linears.slice(1).filter(isLarge).slice(0, -1);
  const peaked = isEncoder ? [] : peakedWeights(candidates);
  return linears.map((weight) => {
    if (!candidates.includes(weight) || peaked.includes(weight)) return 0;
    const [outputs, width] = weight.shape as [number, number];
    // The largest power of two that divides the width.
    return Math.min(width & -width, WIDEST_BLOCK[isEncoder && width > outputs ? 'afterEncoderMlp' : 'usual']);
  });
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

import { KevError } from '../../core/errors.js';
import { type Shape, sameShape, type Tensors } from '../../core/tensor.js';
import type { Logits } from '../family.js';
import type { Row } from './delimited.js';

/** Each row's logits, from an output of this `shape`, whose last axis is the options. */
export function logitsIn({ logits }: Tensors, shape: Shape, rows: readonly Row[], hardware: string): Logits[] {
  if (!logits || !sameShape(logits.shape, shape)) {
    throw invalidOutput(
      `${logits ? `logits of shape [${logits.shape}]` : 'no logits'} where [${shape}] belongs`,
      hardware,
    );
  }
  const width = shape.at(-1) as number;
  const values = finite(Array.from(logits.data.subarray(0, rows.length * width)), hardware);
  return rows.map(({ branch }, index) => values.slice(index * width, index * width + branch.optionEnds.length));
}

export function finite(logits: Logits, hardware: string): Logits {
  if (logits.every(Number.isFinite)) return logits;
  throw invalidOutput('logits that are not finite', hardware);
}

function invalidOutput(problem: string, hardware: string): KevError {
  const message = `the model gave ${problem} on ${hardware}; try other units, or download the package again`;
  return new KevError('invalid_output', message);
}

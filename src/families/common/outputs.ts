import { KevError } from '../../core/errors.js';
import { type Shape, sameShape, type Tensors } from '../../core/tensor.js';
import type { Logits } from '../family.js';
import type { Row } from './delimited.js';

/** Each row's logits, from an output of this `shape`, whose last axis is the options. */
export function logitsIn(outputs: Tensors, shape: Shape, rows: readonly Row[], hardware: string): Logits[] {
  const width = shape.at(-1) as number;
  const values = floatsIn(outputs, 'logits', shape, rows.length * width, hardware);
  return rows.map(({ branch }, index) =>
    Array.from(values.subarray(index * width, index * width + branch.optionEnds.length)),
  );
}

/** The first `count` values of an output, which must have this `shape`. */
export function floatsIn(outputs: Tensors, name: string, shape: Shape, count: number, hardware: string): Float32Array {
  const tensor = outputs[name];
  if (tensor?.dtype !== 'float32' || !sameShape(tensor.shape, shape)) {
    const found = tensor ? `${name} of shape [${tensor.shape}]` : `no ${name}`;
    throw invalidOutput(`${found} where [${shape}] belongs`, hardware);
  }
  return finite(tensor.data.subarray(0, count), hardware, name);
}

export function finite<Values extends ArrayLike<number>>(values: Values, hardware: string, name = 'logits'): Values {
  for (let at = 0; at < values.length; at++) {
    if (!Number.isFinite(values[at])) throw invalidOutput(`${name} that are not finite`, hardware);
  }
  return values;
}

export function invalidOutput(problem: string, hardware: string): KevError {
  const message = `the model gave ${problem} on ${hardware}; try other units, or download the package again`;
  return new KevError('invalid_output', message);
}

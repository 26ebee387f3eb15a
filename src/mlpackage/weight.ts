import { closeSync, openSync, readSync } from 'node:fs';
import { widenHalves } from '../core/half.js';
import { elementCount, type Shape } from '../core/tensor.js';
import type { FileRange } from './blobs.js';
import { corruptPackage } from './faults.js';
import { ELEMENT_BYTES, type ElementType } from './program.js';

export interface Dense {
  readonly kind: 'dense';
  readonly dtype: ElementType;
  readonly shape: Shape;
  readonly data: Uint8Array | (FileRange & { readonly file?: number });
}

/** scale × (data − offset). Scale and offset have data's rank; each of their values covers a block of it. */
export interface Quantized {
  readonly kind: 'quantized';
  readonly shape: Shape;
  readonly data: Dense;
  readonly scale: Dense;
  readonly offset: Dense | undefined;
}

export type Weight = Dense | Quantized;

/** `count` slices of a weight along its first axis, as the values that the program sees. */
export function rowsOf(weight: Weight, first: number, count: number): Float32Array {
  const rowShape = weight.shape.slice(1);
  const width = elementCount(rowShape);
  const numbers = numbersOf(weight.kind === 'dense' ? weight : weight.data, first * width, count * width);
  const values = numbers instanceof Float32Array ? numbers : new Float32Array(numbers);
  if (weight.kind === 'dense') return values;

  const [scale, offset] = [weight.scale, weight.offset].map((part) => part && blockReader(part, weight.shape));
  for (let row = 0; row < count; row++) {
    const [scales, offsets] = [scale?.(first + row) as Float32Array, offset?.(first + row)];
    for (let column = 0, at = row * width; column < width; column++, at++) {
      values[at] = ((values[at] as number) - (offsets?.[column] ?? 0)) * (scales[column] as number);
    }
  }
  return values;
}

export function valuesOf(weight: Weight): Float32Array {
  return rowsOf(weight, 0, weight.shape[0] ?? 1);
}

/** Reads a scale or an offset for one row, spread over that row's elements. */
function blockReader(part: Dense, [rows = 1, ...rowShape]: Shape): (row: number) => Float32Array {
  const [partRows = 1, ...partShape] = part.shape;
  let blockOf = [0];
  for (const [axis, size] of rowShape.entries()) {
    const blocks = partShape[axis] ?? 1;
    blockOf = blockOf.flatMap((outer) =>
      Array.from({ length: size }, (_, index) => outer * blocks + Math.floor((index * blocks) / size)),
    );
  }
  const width = elementCount(partShape);
  const spread = new Float32Array(blockOf.length);
  return (row) => {
    const numbers = numbersOf(part, Math.floor((row * partRows) / rows) * width, width);
    for (let column = 0; column < spread.length; column++)
      spread[column] = numbers[blockOf[column] as number] as number;
    return spread;
  };
}

/** Some of a constant's elements, or all of them, read from the weight file if need be. */
export function numbersOf({ dtype, data }: Dense, start = 0, count?: number): Float32Array | Int32Array {
  const size = ELEMENT_BYTES[dtype];
  const bytes = new Uint8Array(count === undefined ? data.length : count * size);
  if (data instanceof Uint8Array) bytes.set(data.subarray(start * size, start * size + bytes.length));
  else readRange(data, start * size, bytes);
  switch (dtype) {
    case 'fp16':
      return widenHalves(new Uint16Array(bytes.buffer));
    case 'fp32':
      return new Float32Array(bytes.buffer);
    case 'int32':
      return new Int32Array(bytes.buffer);
    case 'int16':
      return new Int32Array(new Int16Array(bytes.buffer));
    case 'uint16':
      return new Int32Array(new Uint16Array(bytes.buffer));
    case 'int8':
      return new Int32Array(new Int8Array(bytes.buffer));
    default:
      return new Int32Array(bytes);
  }
}

/** The same weight, read from the file that is at its path now, whatever takes that place later. The thread's end closes it. */
export function heldOpen(weight: Weight): Weight {
  const hold = (part: Dense): Dense =>
    part.data instanceof Uint8Array ? part : { ...part, data: { ...part.data, file: openSync(part.data.path, 'r') } };
  if (weight.kind === 'dense') return hold(weight);
  return {
    ...weight,
    data: hold(weight.data),
    scale: hold(weight.scale),
    offset: weight.offset && hold(weight.offset),
  };
}

function readRange(
  { path, offset, file: held }: Exclude<Dense['data'], Uint8Array>,
  start: number,
  into: Uint8Array,
): void {
  const file = held ?? openSync(path, 'r');
  try {
    if (readSync(file, into, 0, into.length, offset + start) < into.length)
      throw corruptPackage(path, 'was cut while in use');
  } finally {
    if (held === undefined) closeSync(file);
  }
}

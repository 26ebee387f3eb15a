import type { Shape } from '../core/tensor.js';

// An ML Program as plain data. Names follow Core ML's MIL.proto.

export const ELEMENT_BYTES = { bool: 1, fp16: 2, fp32: 4, int8: 1, uint8: 1, int16: 2, uint16: 2, int32: 4 } as const;

export type ElementType = keyof typeof ELEMENT_BYTES;

export interface TensorType {
  /** An ElementType, `string`, or a label for a type that only Core ML can run. */
  readonly dtype: string;
  /** -1 stands for a size that is not fixed. */
  readonly shape: Shape;
}

export interface NamedType extends TensorType {
  readonly name: string;
}

export interface BlobReference {
  /** Relative to the model file's folder, which is spelt `@model_path`. */
  readonly file: string;
  /** Of the blob's record, not of its data. */
  readonly offset: number;
}

export interface Literal extends TensorType {
  /** Exactly one of these holds the value, unless it is no tensor. Bytes are little-endian. */
  readonly bytes?: Uint8Array;
  readonly strings?: readonly string[];
  readonly blob?: BlobReference;
}

/** The name of an earlier value, or a value in place. */
export type Binding = string | Literal;

export interface Operation {
  readonly type: string;
  readonly inputs: ReadonlyMap<string, readonly Binding[]>;
  readonly outputs: readonly NamedType[];
  readonly attributes: ReadonlyMap<string, Literal>;
}

export interface ProgramFunction {
  readonly inputs: readonly NamedType[];
  readonly operations: readonly Operation[];
  readonly outputs: readonly string[];
}

export function isElementType(dtype: string): dtype is ElementType {
  return Object.hasOwn(ELEMENT_BYTES, dtype);
}

export function* literalsOf({ operations }: ProgramFunction): Generator<Literal> {
  for (const { inputs, attributes } of operations) {
    yield* attributes.values();
    for (const bindings of inputs.values()) yield* bindings.filter((binding) => typeof binding !== 'string');
  }
}

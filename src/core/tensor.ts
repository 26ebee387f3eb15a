export type Shape = readonly number[];

/** Row-major and dense. float16 data holds the raw bits. */
export type Tensor =
  | { readonly dtype: 'int32'; readonly shape: Shape; readonly data: Int32Array }
  | { readonly dtype: 'float32'; readonly shape: Shape; readonly data: Float32Array }
  | { readonly dtype: 'float16'; readonly shape: Shape; readonly data: Uint16Array };

export type Tensors = Readonly<Record<string, Tensor>>;

export interface TensorSpec {
  readonly name: string;
  readonly dtype: Tensor['dtype'];
  readonly shape: Shape;
}

export interface ModelDescription {
  /** Sorted by name. */
  readonly inputs: readonly TensorSpec[];
  /** Sorted by name. A shape is empty when the package does not state it. */
  readonly outputs: readonly TensorSpec[];
  /** The package's user-defined metadata. */
  readonly metadata: Readonly<Record<string, string>>;
}

export function elementCount(shape: Shape): number {
  return shape.reduce((count, size) => count * size, 1);
}

export function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((size, axis) => size === b[axis]);
}

/** A square matrix, row after row. */
export type Matrix = Float64Array;

export interface RidgeFit {
  /** For each column of the targets, the coefficient of each example. */
  readonly coefficients: Float64Array[];
  /** For each column of the targets, what a fit without each example predicts for it. */
  readonly heldOut: Float64Array[];
}

/**
 * Ridge regression in its dual form. One matrix inverse serves any targets, and gives every leave-one-out prediction
 * exactly, with no further fit. So the error bound rests on classifiers that differ from the final one by a single row.
 */
export class Ridge {
  private readonly size: number;
  private readonly inverse: Matrix;

  /**
   * `gram` holds the dot products of the examples. A row of `heldOutGram` holds them for that example as a fit that
   * never saw it would encode it.
   */
  constructor(
    gram: Matrix,
    private readonly heldOutGram: Matrix,
    penalty: number,
  ) {
    this.size = Math.sqrt(gram.length);
    this.inverse = inverseOf(gram, this.size, penalty);
  }

  fit(targetColumns: readonly Float64Array[]): RidgeFit {
    const { size, inverse, heldOutGram } = this;
    const eachRow = (value: (start: number, row: number) => number): Float64Array =>
      new Float64Array(size).map((_, row) => value(row * size, row));
    // Leaving an example out moves the coefficients along its row of the inverse, until its own is zero.
    const pulls = eachRow(
      (start, row) => dot(heldOutGram, start, inverse, start, size) / (inverse[start + row] as number),
    );
    const coefficients = targetColumns.map((targets) => eachRow((start) => dot(inverse, start, targets, 0, size)));
    const heldOut = coefficients.map((own) =>
      eachRow((start, row) => dot(heldOutGram, start, own, 0, size) - (pulls[row] as number) * (own[row] as number)),
    );
    return { coefficients, heldOut };
  }
}

export function dot(a: Float64Array, aStart: number, b: Float64Array, bStart: number, length: number): number {
  // Nearly all of ridge's time is spent here. Two sums can be added up at once, where one waits for itself.
  let even = 0;
  let odd = 0;
  let at = 0;
  for (; at + 1 < length; at += 2) {
    even += (a[aStart + at] as number) * (b[bStart + at] as number);
    odd += (a[aStart + at + 1] as number) * (b[bStart + at + 1] as number);
  }
  return even + odd + (at < length ? (a[aStart + at] as number) * (b[bStart + at] as number) : 0);
}

/** Of `gram + penalty × I`, through its Cholesky factor L. */
function inverseOf(gram: Matrix, size: number, penalty: number): Matrix {
  const lower = new Float64Array(gram.length);
  for (let row = 0; row < size; row++) {
    for (let column = 0; column <= row; column++) {
      const rest = (gram[row * size + column] as number) - dot(lower, row * size, lower, column * size, column);
      lower[row * size + column] =
        column === row ? Math.sqrt(rest + penalty) : rest / (lower[column * size + column] as number);
    }
  }
  // The inverse of L, transposed, so that every dot product reads memory in order.
  const upper = new Float64Array(gram.length);
  for (let row = 0; row < size; row++) {
    for (let column = row; column < size; column++) {
      const known = dot(lower, column * size + row, upper, row * size + row, column - row);
      upper[row * size + column] = (Number(column === row) - known) / (lower[column * size + column] as number);
    }
  }
  const inverse = lower;
  for (let row = 0; row < size; row++) {
    for (let column = row; column < size; column++) {
      const value = dot(upper, row * size + column, upper, column * size + column, size - column);
      inverse[row * size + column] = value;
      inverse[column * size + row] = value;
    }
  }
  return inverse;
}

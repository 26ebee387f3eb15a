import { closeSync, openSync, writeFileSync } from 'node:fs';
import type { Constants } from '../../mlpackage/constants.js';
import { type Dense, rowsOf, type Weight } from '../../mlpackage/weight.js';

// The file behind `--precision int8`: for each linear weight in program order, its blocks and then their scales.
// A change to this layout needs a new version in the cache path, in backends/portable.ts.

export const INT8_BLOCK = 64;
const ZERO_POINT = 128;
/** onnxruntime maps each tensor from the file, and wants it aligned. */
const ALIGNMENT = 64;
const ROWS_AT_ONCE = 256;

export interface Int8Weight {
  readonly blocks: Dense;
  readonly scales: Dense;
}

/** Where each weight lies in the file at `path`. With no path, no weight is replaced. */
export function int8Layout(constants: Constants, path: string | undefined): Map<Weight, Int8Weight> {
  const layout = new Map<Weight, Int8Weight>();
  if (path === undefined) return layout;
  let end = 0;
  const place = (dtype: 'uint8' | 'fp32', shape: number[], length: number): Dense => {
    const offset = end;
    end += aligned(length);
    return { kind: 'dense', dtype, shape, data: { path, offset, length } };
  };
  for (const { type, inputs } of constants.source.main.operations) {
    const weight = type === 'linear' ? constants.get(inputs.get('weight')?.[0]) : undefined;
    if (!weight || weight.kind === 'text' || layout.has(weight)) continue;
    const [rows, columns] = weight.shape as [number, number];
    const perRow = Math.ceil(columns / INT8_BLOCK);
    const blocks = place('uint8', [rows, perRow, INT8_BLOCK], rows * perRow * INT8_BLOCK);
    layout.set(weight, { blocks, scales: place('fp32', [rows, perRow], rows * perRow * 4) });
  }
  return layout;
}

export function writeInt8Weights(constants: Constants, path: string): void {
  const file = openSync(path, 'w');
  try {
    for (const [weight, { scales }] of int8Layout(constants, path)) {
      const [rows, perRow] = scales.shape as [number, number];
      const blockBytes = new Uint8Array(rows * perRow * INT8_BLOCK).fill(ZERO_POINT);
      const blockScales = new Float32Array(aligned(rows * perRow * 4) / 4);
      for (let first = 0; first < rows; first += ROWS_AT_ONCE) {
        const values = rowsOf(weight, first, Math.min(ROWS_AT_ONCE, rows - first));
        const block = first * perRow;
        quantize(
          values,
          weight.shape[1] as number,
          blockBytes.subarray(block * INT8_BLOCK),
          blockScales.subarray(block),
        );
      }
      writeFileSync(file, blockBytes);
      writeFileSync(file, blockScales);
    }
  } finally {
    closeSync(file);
  }
}

/** Symmetric, with a scale for each block. A row's last block may be short. */
function quantize(values: Float32Array, columns: number, bytes: Uint8Array, scales: Float32Array): void {
  let block = 0;
  for (let rowStart = 0; rowStart < values.length; rowStart += columns) {
    for (let start = rowStart; start < rowStart + columns; start += INT8_BLOCK, block++) {
      const end = Math.min(start + INT8_BLOCK, rowStart + columns);
      let largest = 0;
      for (let at = start; at < end; at++) largest = Math.max(largest, Math.abs(values[at] as number));
      scales[block] = largest / 127;
      const factor = largest > 0 ? 127 / largest : 0;
      // Storing truncates, so the added half rounds.
      for (let at = start, to = block * INT8_BLOCK; at < end; at++, to++)
        bytes[to] = (values[at] as number) * factor + (ZERO_POINT + 0.5);
    }
  }
}

function aligned(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

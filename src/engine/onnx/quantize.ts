import { closeSync, openSync, writeFileSync } from 'node:fs';
import type { Tensor } from '../../core/tensor.js';
import type { Constants } from '../../mlpackage/constants.js';
import type { Weight } from '../../mlpackage/weight.js';
import { Graph } from './graph.js';
import { chooseBlocks, linearWeights } from './int8-choice.js';
import { Int8Products } from './int8-products.js';
import { int8Layout, padded } from './int8-weights.js';
import { type OnnxModel, Session } from './session.js';
import { WeightWriter } from './weights.js';

/** Few enough to stay in the processor's cache. */
const ROWS_AT_ONCE = 64;

/** Writes the file that int8-weights.ts lays out, with only one weight in memory at a time. */
export async function writeInt8Weights(constants: Constants, path: string, isEncoder = false): Promise<void> {
  const linears = linearWeights(constants);
  const blocks = new Int8Array(padded(linears.length));
  blocks.set(chooseBlocks(linears, isEncoder));
  const file = openSync(path, 'w');
  try {
    writeFileSync(file, blocks);
    for (const [weight, { block }] of int8Layout(constants, path)) {
      const session = await Session.create(roundingGraph(weight, block), { weights: 'packed', threads: 1 });
      for (const part of await rounded(weight, session).finally(() => session.release())) writeFileSync(file, part);
    }
  } finally {
    closeSync(file);
  }
}

/** Rounds the weight's rows whose numbers it is given. */
function roundingGraph(weight: Weight, block: number): OnnxModel {
  const graph = new Graph();
  const weights = new WeightWriter(graph);
  const rows = weights.gatherRows(weight, graph.input('rows', 'int32', ['rows']));
  const { bytes, scales } = new Int8Products(graph).roundWeight(rows, weight.shape[1] as number, block);
  graph.output('bytes', 'int8', bytes);
  graph.output('scales', 'fp32', scales);
  return { bytes: graph.finish(), dataFolder: weights.dataFolder };
}

async function rounded(weight: Weight, session: Session): Promise<[bytes: Int8Array, scales: Float32Array]> {
  const [outputs, width] = weight.shape as [number, number];
  const bytes = new Int8Array(padded(outputs * width));
  const scales = new Float32Array(padded(outputs * 4) / 4);
  for (let first = 0; first < outputs; first += ROWS_AT_ONCE) {
    const count = Math.min(ROWS_AT_ONCE, outputs - first);
    const data = Int32Array.from({ length: count }, (_, row) => first + row);
    const results = await session.run({ rows: { dtype: 'int32', shape: [count], data } });
    const part = results as Record<'bytes' | 'scales', Tensor>;
    scales.set(part.scales.data, first);
    for (let input = 0; input < width; input++)
      bytes.set(part.bytes.data.subarray(input * count, (input + 1) * count), input * outputs + first);
  }
  return [bytes, scales];
}

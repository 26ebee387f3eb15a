import { sameShape } from '../../../core/tensor.js';
import type { Constants } from '../../../mlpackage/constants.js';
import { type Comparison, probeMaker } from '../../common/fast-graph/check.js';
import { rowTensors, windowOf } from '../tensors.js';
import { decoderGraph } from './decoder-graph.js';
import { FastDecoder } from './fast-decoder.js';
import { recogniseDecoder } from './recognise.js';
import { ropeRows } from './rope.js';

/** A row that fills the window and every option, and a short padded row on the start of the same state. */
export function comparison(constants: Constants): Comparison {
  const spec = recogniseDecoder(constants);
  const window = windowOf(constants.source.description);
  const { tokens, options } = window;
  const { ids, row } = probeMaker(spec.embeddings.shape[0] as number);
  const [stateTokens, eighth] = [Math.floor(tokens / 2), Math.ceil(tokens / 8)];
  const rows = [row(stateTokens, tokens - stateTokens, options), row(eighth, eighth + 1, Math.min(options, 3))];
  const state = ids(stateTokens);
  return {
    fastGraph: decoderGraph(spec, new Map()),
    // Both graphs compute in fp32 from the same weights and tables, so only the order of their sums differs.
    tolerance: 1e-3,
    async faithful(session) {
      const results: number[][] = [];
      for (const each of rows) {
        const { logits } = await session.run(rowTensors(state, each, window, 0));
        const values = logits && sameShape(logits.shape, [1, options]) ? logits.data : [];
        results.push(each.branch.optionEnds.map((_, option) => values[option] ?? Number.NaN));
      }
      return results;
    },
    async fast(session) {
      // The package's own rounded tables keep the comparison tight. Recognition has held them to the formula.
      const rope = (positions: number[]) => ropeRows(spec.exportedRope, spec.headSize, positions);
      // Passes shorter than a row also exercise the remembered keys and values.
      const decoder = new FastDecoder(spec, session, Math.ceil(0.75 * tokens), rope);
      return (await decoder.run([{ state, stateTokens, rows }])).flat();
    },
  };
}

import type { Int8Weight } from '../../../engine/onnx/int8-weights.js';
import type { OnnxModel } from '../../../engine/onnx/session.js';
import type { Weight } from '../../../mlpackage/weight.js';
import { Blocks, outputWidth, type RmsNorm } from '../../common/fast-graph/blocks.js';
import type { Settings } from '../settings.js';
import { type Layout, linearAttention } from './linear-attention.js';
import type { DecoderSpec, FullAttention } from './spec.js';

/**
 * One pass: some more tokens of the trunk, then questions end to end, each of which goes on from the trunk's end.
 * Layer n has slots 2n and 2n + 1: `past_*` and `new_*` for full attention, `carried_*` and `carry_*` for linear.
 *
 * In:  hidden [tokens, width], cos and sin [1, tokens, rotary size ÷ 2], read [reads], those of pass.ts, and the slots
 * Out: queries and keys [reads, pointer width] for the tokens in `read`, and the slots
 */
export function decoderGraph(
  spec: DecoderSpec,
  { hiddenSize, rotarySize, lags }: Settings,
  int8: ReadonlyMap<Weight, Int8Weight>,
): OnnxModel {
  const blocks = new Blocks(int8, hiddenSize);
  const { graph } = blocks;
  let hidden = graph.input('hidden', 'fp32', ['tokens', hiddenSize]);
  const rope = ['cos', 'sin'].map((name) => graph.input(name, 'fp32', [1, 'tokens', rotarySize / 2]));
  const mask = graph.input('mask', 'fp32', ['tokens', 'columns']);
  const read = graph.input('read', 'int32', ['reads']);
  const layout: Layout = {
    parts: graph.cast(graph.input('parts', 'int32', [2]), 'int64'),
    spread: graph.input('spread', 'int32', ['spread']),
    own: graph.input('own', 'int32', ['tokens']),
    tail: graph.input('tail', 'int32', [lags]),
    segment: graph.input('segment', 'fp32', ['asked', 'asked']),
    restart: graph.input('restart', 'fp32', ['asked', 1]),
  };

  function fullAttention(layer: FullAttention, x: string, slot: number): string {
    const { headSize } = layer;
    const [width, keyWidth] = [outputWidth(layer.query) / 2, outputWidth(layer.key)];
    const rotated = (columns: string, norm: RmsNorm, size: number): string => {
      const heads = graph.reshape(blocks.rmsNorm(graph.reshape(columns, [-1, headSize]), norm, headSize), [
        1,
        -1,
        size,
      ]);
      const attributes = { num_heads: size / headSize, rotary_embedding_dim: rotarySize };
      return graph.node('RotaryEmbedding', [heads, ...rope], attributes);
    };
    const both = graph.reshape(blocks.linear(x, layer.query), [-1, 2 * headSize]);
    const [query, gate] = graph.nodes('Split', [both], 2, { axis: 1, num_outputs: 2 }) as [string, string];
    const keys = blocks.remember(slot, rotated(blocks.linear(x, layer.key), layer.keyNorm, keyWidth), keyWidth);
    const values = blocks.remember(slot + 1, blocks.batched(blocks.linear(x, layer.value)), keyWidth);
    const mixed = graph.node('Attention', [rotated(query, layer.queryNorm, width), keys, values, mask], {
      q_num_heads: width / headSize,
      kv_num_heads: keyWidth / headSize,
    });
    return graph.node('Mul', [blocks.unbatched(mixed), graph.node('Sigmoid', [graph.reshape(gate, [-1, width])])]);
  }

  for (const [index, layer] of spec.layers.entries()) {
    const { attention } = layer;
    const x = blocks.rmsNorm(hidden, layer.attentionNorm);
    const mixed =
      attention.kind === 'full'
        ? fullAttention(attention, x, 2 * index)
        : linearAttention(blocks, attention, x, layout, 2 * index);
    // Past its attention, the last layer matters only where the head reads.
    const needed = (rows: string): string =>
      index < spec.layers.length - 1 ? rows : graph.node('Gather', [rows, read]);
    hidden = blocks.afterMlp(graph.node('Add', [needed(hidden), blocks.linear(needed(mixed), layer.output)]), layer);
  }
  return blocks.finish(hidden, spec);
}

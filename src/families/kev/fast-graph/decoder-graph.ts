import type { Int8Weight } from '../../../engine/onnx/int8-weights.js';
import type { OnnxModel } from '../../../engine/onnx/session.js';
import type { Weight } from '../../../mlpackage/weight.js';
import { Blocks, outputWidth } from '../../common/fast-graph/blocks.js';
import type { DecoderSpec, Layer, Projection } from './spec.js';

/** What differs for each token that a layer computes. */
interface Tokens {
  readonly cos: string;
  readonly sin: string;
  readonly mask: string;
}

/**
 * One pass over any set of tokens. The host embeds them and says through `mask` what each may attend to: first the
 * `past_*` rows, then this pass's tokens. Memory slot 2n holds layer n's keys, and slot 2n + 1 its values.
 *
 * In:  hidden [tokens, width], cos and sin [tokens, headSize ÷ 2], mask [tokens, past + tokens], read [reads], past_*
 * Out: queries and keys [reads, pointer width] for the tokens in `read`, new_* [tokens, key width]
 */
export function decoderGraph(spec: DecoderSpec, int8: ReadonlyMap<Weight, Int8Weight>): OnnxModel {
  const { headSize, layers } = spec;
  const hiddenSize = spec.embeddings.shape[1] as number;
  const blocks = new Blocks(int8, hiddenSize);
  const { graph } = blocks;

  function rotatedProjection(x: string, projection: Projection, { cos, sin }: Tokens): string {
    const width = outputWidth(projection);
    let heads = blocks.linear(x, projection);
    if (projection.norm)
      heads = graph.reshape(blocks.rmsNorm(graph.reshape(heads, [-1, headSize]), projection.norm, headSize), [
        -1,
        width,
      ]);
    return graph.node(
      'RotaryEmbedding',
      [heads, cos, sin].map((each) => blocks.batched(each)),
      { num_heads: width / headSize },
    );
  }

  function attention(layer: Layer, x: string, tokens: Tokens, keys: string, values: string): string {
    const mixed = graph.node('Attention', [rotatedProjection(x, layer.query, tokens), keys, values, tokens.mask], {
      q_num_heads: outputWidth(layer.query) / headSize,
      kv_num_heads: outputWidth(layer.key) / headSize,
      scale: { float: layer.attentionScale },
    });
    return blocks.linear(blocks.unbatched(mixed), layer.output);
  }

  let hidden = graph.input('hidden', 'fp32', ['tokens', hiddenSize]);
  const all: Tokens = {
    cos: graph.input('cos', 'fp32', ['tokens', headSize / 2]),
    sin: graph.input('sin', 'fp32', ['tokens', headSize / 2]),
    mask: graph.input('mask', 'fp32', ['tokens', 'columns']),
  };
  const read = graph.input('read', 'int32', ['reads']);

  for (const [index, layer] of layers.entries()) {
    const normalized = blocks.rmsNorm(hidden, layer.attentionNorm);
    const keys = blocks.remember(2 * index, rotatedProjection(normalized, layer.key, all), outputWidth(layer.key));
    const values = blocks.remember(
      2 * index + 1,
      blocks.batched(blocks.linear(normalized, layer.value)),
      outputWidth(layer.value),
    );
    // Past its keys and values, the last layer matters only where the head reads.
    const needed = (x: string): string => (index < layers.length - 1 ? x : graph.node('Gather', [x, read]));
    const tokens = { cos: needed(all.cos), sin: needed(all.sin), mask: needed(all.mask) };
    hidden = graph.node('Add', [needed(hidden), attention(layer, needed(normalized), tokens, keys, values)]);
    hidden = blocks.afterMlp(hidden, layer);
  }
  return blocks.finish(hidden, spec);
}

import { elementCount } from '../../../core/tensor.js';
import { Graph } from '../../../engine/onnx/graph.js';
import type { Int8Weight } from '../../../engine/onnx/int8-weights.js';
import type { OnnxModel } from '../../../engine/onnx/session.js';
import { WeightWriter } from '../../../engine/onnx/weights.js';
import type { Weight } from '../../../mlpackage/weight.js';
import { type DecoderSpec, type Layer, type Linear, outputWidth, type Projection, type RmsNorm } from './spec.js';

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
  const graph = new Graph();
  const weights = new WeightWriter(graph, int8);
  const { headSize, layers } = spec;
  const hiddenSize = spec.embeddings.shape[1] as number;

  const linear = (x: string, { weight, bias }: Linear): string => weights.linear(x, weight, bias);
  const batched = (x: string): string => graph.node('Unsqueeze', [x, graph.integers([0])]);
  const unbatched = (x: string): string => graph.node('Squeeze', [x, graph.integers([0])]);

  function rmsNorm(x: string, { weight, epsilon }: RmsNorm, width = hiddenSize): string {
    const scale = weight
      ? graph.reshape(weights.value(weight), [elementCount(weight.shape)])
      : graph.constant('fp32', [width], new Float32Array(width).fill(1));
    return graph.node('RMSNormalization', [x, scale], { axis: -1, epsilon: { float: epsilon } });
  }

  function rotatedProjection(x: string, projection: Projection, { cos, sin }: Tokens): string {
    const width = outputWidth(projection);
    let heads = linear(x, projection);
    if (projection.norm)
      heads = graph.reshape(rmsNorm(graph.reshape(heads, [-1, headSize]), projection.norm, headSize), [-1, width]);
    return graph.node('RotaryEmbedding', [batched(heads), batched(cos), batched(sin)], { num_heads: width / headSize });
  }

  function remember(slot: number, rows: string, width: number): string {
    graph.output(`new_${slot}`, 'fp32', rows);
    const past = graph.input(`past_${slot}`, 'fp32', [1, 'past', width]);
    return graph.node('Concat', [past, rows], { axis: 1 });
  }

  function attention(layer: Layer, x: string, tokens: Tokens, keys: string, values: string): string {
    const mixed = graph.node('Attention', [rotatedProjection(x, layer.query, tokens), keys, values, tokens.mask], {
      q_num_heads: outputWidth(layer.query) / headSize,
      kv_num_heads: outputWidth(layer.key) / headSize,
      scale: { float: layer.attentionScale },
    });
    return linear(unbatched(mixed), layer.output);
  }

  function mlp(layer: Layer, x: string): string {
    const gate = graph.node('com.microsoft.QuickGelu', [linear(x, layer.gate)], { alpha: { float: 1 } });
    return linear(graph.node('Mul', [gate, linear(x, layer.up)]), layer.down);
  }

  let hidden = graph.input('hidden', 'fp32', ['tokens', hiddenSize]);
  const all: Tokens = {
    cos: graph.input('cos', 'fp32', ['tokens', headSize / 2]),
    sin: graph.input('sin', 'fp32', ['tokens', headSize / 2]),
    mask: graph.input('mask', 'fp32', ['tokens', 'columns']),
  };
  const read = graph.input('read', 'int32', ['reads']);

  for (const [index, layer] of layers.entries()) {
    const normalized = rmsNorm(hidden, layer.attentionNorm);
    const keys = remember(2 * index, rotatedProjection(normalized, layer.key, all), outputWidth(layer.key));
    const values = remember(2 * index + 1, batched(linear(normalized, layer.value)), outputWidth(layer.value));
    // Past its keys and values, the last layer matters only where the head reads.
    const needed = (x: string): string => (index < layers.length - 1 ? x : graph.node('Gather', [x, read]));
    const tokens = { cos: needed(all.cos), sin: needed(all.sin), mask: needed(all.mask) };
    hidden = graph.node('Add', [needed(hidden), attention(layer, needed(normalized), tokens, keys, values)]);
    hidden = graph.node('Add', [hidden, mlp(layer, rmsNorm(hidden, layer.mlpNorm))]);
  }

  const final = rmsNorm(hidden, spec.finalNorm);
  graph.output('queries', 'fp32', linear(final, spec.pointerQuery));
  graph.output('keys', 'fp32', linear(final, spec.pointerKey));
  return { bytes: graph.finish(), dataFolder: weights.dataFolder };
}

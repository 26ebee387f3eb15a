import type { Shape } from '../../../core/tensor.js';
import { type Blocks, outputWidth } from '../../common/fast-graph/blocks.js';
import type { LinearAttention } from './spec.js';

/** The graph's inputs that say where the trunk and each question lie. pass.ts describes them. */
export type Layout = Record<'parts' | 'spread' | 'own' | 'tail' | 'segment' | 'restart', string>;

/** What a layer carries from one pass to the next: its convolution's last inputs, and each head's memory. */
export function carriedShapes(layer: LinearAttention): [tail: Shape, memory: Shape] {
  const channels = outputWidth(layer.channels);
  return [
    [layer.taps.length / channels - 1, channels],
    [1, layer.heads, layer.keySize, layer.valueSize],
  ];
}

/** The heads' gated outputs. It takes `carried_SLOT` and the slot after it, and gives them as `carry_*` after the trunk. */
export function linearAttention(
  blocks: Blocks,
  layer: LinearAttention,
  x: string,
  layout: Layout,
  slot: number,
): string {
  const { graph } = blocks;
  const { heads, keyHeads, keySize, valueSize } = layer;
  const floats = (shape: Shape, values: Float32Array): string => graph.constant('fp32', shape, values);
  const [tail, memory] = carriedShapes(layer).map((shape, at) => graph.input(`carried_${slot + at}`, 'fp32', shape));

  /** Tap by tap. onnxruntime's CausalConvWithState walks each channel alone, and takes several times as long. */
  function convolved(): string {
    const width = outputWidth(layer.channels);
    const count = layer.taps.length / width;
    const rows = graph.node('Concat', [tail as string, blocks.linear(x, layer.channels)], { axis: 0 });
    const carry = graph.node('Gather', [rows, layout.tail]);
    graph.output(`carry_${slot}`, 'fp32', carry);
    // onnxruntime would leave `carry` until the pass ends, and hold every layer's rows for it. This makes it needed now.
    const source = graph.node('Concat', [rows, carry], { axis: 0 });
    const taps = floats([width, count], layer.taps);
    const index = (value: number): string => graph.constant('int32', [], Int32Array.of(value));
    const terms = Array.from({ length: count }, (_, tap) => {
      const places = graph.node('Gather', [layout.spread, graph.node('Sub', [layout.own, index(count - 1 - tap)])]);
      const factors = graph.node('Gather', [taps, index(tap)], { axis: 1 });
      return graph.node('Mul', [graph.node('Gather', [source, places]), factors]);
    });
    const sum = terms.reduce((total, term) => graph.node('Add', [total, term]));
    return blocks.batched(graph.node('com.microsoft.QuickGelu', [sum], { alpha: { float: 1 } }));
  }

  function unitHeads(columns: string): string {
    const scale = floats([keySize], new Float32Array(keySize).fill(keySize ** -0.5));
    const attributes = { axis: -1, epsilon: { float: layer.unitEpsilon / keySize } };
    const units = graph.node(
      'RMSNormalization',
      [graph.reshape(columns, [1, -1, keyHeads, keySize]), scale],
      attributes,
    );
    const sources = Array.from({ length: heads }, (_, head) => Math.floor((head * keyHeads) / heads));
    const shared = heads === keyHeads ? units : graph.node('Gather', [units, graph.integers(sources)], { axis: 2 });
    return graph.reshape(shared, [1, -1, heads * keySize]);
  }

  const widths = graph.integers([keyHeads * keySize, keyHeads * keySize, heads * valueSize]);
  const [query, key, value] = graph.nodes('Split', [convolved(), widths], 3, { axis: 2 }) as [string, string, string];
  const shifted = graph.node('Add', [blocks.linear(x, layer.decay), floats([heads], layer.decayBias)]);
  const logDecay = graph.node('Mul', [graph.node('Softplus', [shifted]), floats([heads], layer.decayScale)]);
  const rate = graph.node('Sigmoid', [blocks.linear(x, layer.rate)]);
  const parts = [unitHeads(query), unitHeads(key), value, blocks.batched(logDecay), blocks.batched(rate)].map((term) =>
    graph.nodes('Split', [term, layout.parts], 2, { axis: 1 }),
  );
  const [trunk, questions] = [0, 1].map((part) => parts.map((term) => term[part])) as [Terms, Terms];

  const [trunkReads, memoryAfter] = deltaRule(blocks, layer, trunk, memory as string);
  graph.output(`carry_${slot + 1}`, 'fp32', memoryAfter);
  const reads = graph.node('Concat', [trunkReads, branchOut(blocks, layer, questions, memoryAfter, layout)], {
    axis: 1,
  });
  // In steps, because onnxruntime's GatedRMSNorm takes ten times as long.
  const normalized = blocks.rmsNorm(graph.reshape(reads, [0, 0, heads, valueSize]), layer.outputNorm, valueSize);
  const gate = graph.node('com.microsoft.QuickGelu', [blocks.linear(x, layer.outputGate)], { alpha: { float: 1 } });
  return graph.node('Mul', [gate, blocks.unbatched(graph.reshape(normalized, [0, 0, heads * valueSize]))]);
}

/** Each is [1, tokens, heads × width]. */
type Terms = [query: string, key: string, value: string, logDecay: string, rate: string];

function deltaRule(
  { graph }: Blocks,
  { heads, keySize }: LinearAttention,
  [query, key, value, logDecay, rate]: Terms,
  memory = '',
): [reads: string, memory: string] {
  const attributes = { update_rule: 'gated_delta', q_num_heads: heads, kv_num_heads: heads };
  const inputs = [query, key, value, memory, logDecay, rate];
  const scale = { float: keySize ** -0.5 };
  return graph.nodes('com.microsoft.LinearAttention', inputs, 2, { ...attributes, scale }) as [string, string];
}

/**
 * What questions read that each go on from `memory`, with no copy of it for each. The rule is linear, so a question's
 * memory is the decayed `memory` plus one that starts empty and is written each value less what `memory` already
 * recalls for its key. A total decay at each question's first token empties that one, so all run as one sequence.
 */
function branchOut(blocks: Blocks, layer: LinearAttention, terms: Terms, memory: string, layout: Layout): string {
  const { graph } = blocks;
  const { heads, keySize, valueSize } = layer;
  const [query, key, value, logDecay, rate] = terms;
  const kept = graph.node('Exp', [graph.node('MatMul', [layout.segment, logDecay])]);
  // A size of 0 copies the input's, and unlike -1 it allows a pass with no questions.
  const recalled = (vectors: string, factor: string): string => {
    const byHead = graph.transpose(graph.reshape(vectors, [1, 0, heads, keySize]), [0, 2, 1, 3]);
    const values = graph.transpose(graph.node('MatMul', [byHead, memory]), [0, 2, 1, 3]);
    const scaled = graph.node('Mul', [values, graph.reshape(factor, [1, 0, heads, 1])]);
    return graph.reshape(scaled, [1, 0, heads * valueSize]);
  };
  const news = graph.node('Sub', [value, recalled(key, kept)]);
  const [reads] = deltaRule(blocks, layer, [query, key, news, graph.node('Add', [logDecay, layout.restart]), rate]);
  return graph.node('Add', [reads, recalled(query, graph.node('Mul', [kept, graph.scalar(keySize ** -0.5)]))]);
}

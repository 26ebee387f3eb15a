import type { Weight } from '../../mlpackage/weight.js';
import type { EncoderLayer, Linear, Norm } from './encoder-layers.js';
import type { Graph } from './graph.js';
import type { WeightWriter } from './weights.js';

/**
 * An encoder's layers, for a row that holds several texts end to end. The package masks one text from another, and
 * this attends within each. So a longer row costs no more for each token, and its texts cannot move each other's rounding.
 */
export class EncoderGraph {
  /** Of each text, in tokens. */
  private readonly lengths: string;
  private places: string[] | undefined;

  constructor(
    private readonly graph: Graph,
    private readonly weights: WeightWriter,
    segments: string,
  ) {
    this.lengths = graph.nodes('Unique', [graph.cast(segments, 'int64')], 4)[3] as string;
  }

  layer(input: string, layer: EncoderLayer): string {
    const { graph, weights } = this;
    const linear = (rows: string, { weight, bias }: Linear): string => weights.linear(rows, weight, bias);
    const addAndNorm = (added: string, skipped: string, { gamma, beta, epsilon }: Norm): string => {
      const inputs = [graph.node('Add', [added, skipped]), weights.value(gamma), weights.value(beta)];
      return graph.node('LayerNormalization', inputs, { epsilon: { float: epsilon } });
    };
    const width = layer.merge.weight.shape[0] as number;
    const rows = graph.rows(input, width);
    const attended = layer.distances
      ? this.attentionWithDistances(linear(rows, layer.projections[0] as Linear), layer, layer.distances, width)
      : this.attention(rows, layer, width);
    const hidden = addAndNorm(linear(attended, layer.merge), rows, layer.attentionNorm);
    const expanded = [weights.linear(hidden, layer.expand.weight, undefined), weights.value(layer.expand.bias)];
    const contracted = linear(graph.node('com.microsoft.BiasGelu', expanded), layer.contract);
    return graph.reshape(addAndNorm(contracted, hidden, layer.outputNorm), [1, -1, width]);
  }

  private attention(rows: string, { projections, heads, scale }: EncoderLayer, width: number): string {
    const { graph, weights } = this;
    const texts = projections.map(({ weight }) => {
      const projected = graph.reshape(weights.linear(rows, weight, undefined), [1, -1, width]);
      return graph.node('SplitToSequence', [projected, this.lengths], { axis: 1 });
    });
    const biases = projections.map(({ bias }) => weights.value(bias));
    const bias = graph.node('Concat', biases, { axis: 0 });
    const attended = graph.map(texts, ['fp32', 'fp32', 'fp32'], ['fp32'], (text) => [
      graph.node('com.microsoft.MultiHeadAttention', [...text, bias], { num_heads: heads, scale: { float: scale } }),
    ]);
    return graph.reshape(graph.node('ConcatFromSequence', attended, { axis: 1 }), [-1, width]);
  }

  private attentionWithDistances(
    projected: string,
    { heads, scale }: EncoderLayer,
    distances: Weight,
    width: number,
  ): string {
    const { graph } = this;
    const texts = graph.node('SplitToSequence', [projected, this.lengths]);
    this.places ??= this.placesOf(texts, distances, heads);
    const attended = graph.map([texts, ...this.places], ['fp32', 'int32', 'int32'], ['fp32'], ([text, ...places]) => {
      const byHead = graph.transpose(graph.reshape(text as string, [-1, 3 * heads, width / heads]), [1, 0, 2]);
      const [query, key, value] = graph.nodes('Split', [byHead], 3, { num_outputs: 3 }) as [string, string, string];
      const byContent = graph.node('com.microsoft.FusedMatMul', [query, key], { transB: 1, alpha: { float: scale } });
      const tables = graph.nodes('Split', [this.weights.value(distances)], 2, { num_outputs: 2 });
      const parts = [query, key].map((part, at) => {
        const atEveryDistance = graph.reshape(graph.node('MatMul', [part, tables[at] as string]), [heads, 1, -1]);
        return graph.node('GatherElements', [atEveryDistance, places[at] as string], { axis: 2 });
      });
      const byDistance = graph.node('Reshape', [graph.node('Add', parts), graph.node('Shape', [byContent])]);
      const mixed = graph.node('MatMul', [graph.node('Softmax', [graph.node('Add', [byContent, byDistance])]), value]);
      return [graph.reshape(graph.transpose(mixed, [1, 0, 2]), [-1, width])];
    });
    return graph.node('ConcatFromSequence', attended, { axis: 0 });
  }

  /** For each pair of a text's tokens, where its distance's score lies among the queries', and then among the keys'. */
  private placesOf(texts: string, distances: Weight, heads: number): string[] {
    const { graph } = this;
    const count = distances.shape[2] as number;
    const integer = (value: number): string => graph.constant('int32', [], Int32Array.of(value));
    return graph.map([texts], ['fp32'], ['int32', 'int32'], (text) => {
      const length = graph.cast(graph.reshape(graph.node('Shape', text, { end: 1 }), []), 'int32');
      const across = graph.node('Range', [integer(0), length, integer(1)]);
      const down = graph.reshape(across, [-1, 1]);
      const distance = graph.node('Add', [graph.node('Sub', [across, down]), integer((count - 1) / 2)]);
      const clipped = graph.node('Clip', [distance, integer(0), integer(count - 1)]);
      const place = graph.node('Add', [clipped, graph.node('Mul', [down, integer(count)])]);
      return [place, graph.transpose(place, [1, 0])].map((each) =>
        graph.node('Expand', [graph.reshape(each, [1, 1, -1]), graph.integers([heads, 1, 1])]),
      );
    });
  }
}

import type { Precision } from '../../core/options.js';
import type { Weight } from '../../mlpackage/weight.js';
import type { EncoderLayer, Linear, Norm } from './encoder-layers.js';
import { EncoderProducts } from './encoder-products.js';
import type { Graph } from './graph.js';
import type { WeightWriter } from './weights.js';

/**
 * An encoder's layers, for a row that holds several texts end to end. The package masks one text from another, and
 * this attends within each. So a longer row costs no more for each token, and its texts cannot move each other's rounding.
 */
export class EncoderGraph {
  private readonly products: EncoderProducts;
  /** Of each text, in tokens. */
  private readonly lengths: string;
  private places: string[] | undefined;

  constructor(
    private readonly graph: Graph,
    private readonly weights: WeightWriter,
    segments: string,
    precision: Precision,
  ) {
    this.products = new EncoderProducts(graph, weights, precision);
    this.lengths = graph.nodes('Unique', [graph.cast(segments, 'int64')], 4)[3] as string;
  }

  layer(input: string, layer: EncoderLayer): string {
    const { graph, products, weights } = this;
    const { projections, merge, expand, contract } = layer;
    const width = merge.weight.shape[0] as number;
    const rows = graph.rows(input, width);
    const biases = projections.map(({ bias }) => weights.value(bias));
    const projected = [products.multiply(rows, 'norm', projections), graph.node('Concat', biases, { axis: 0 })];
    const attended = this.attention(graph.node('Add', projected), layer, width);
    const hidden = this.addAndNorm(products.multiply(attended, 'attention', [merge]), merge, rows, layer.attentionNorm);
    const expanded = graph.node('com.microsoft.BiasGelu', [
      products.multiply(hidden, 'norm', [expand]),
      weights.value(expand.bias),
    ]);
    const output = this.addAndNorm(products.multiply(expanded, 'gelu', [contract]), contract, hidden, layer.outputNorm);
    return graph.reshape(output, [1, -1, width]);
  }

  private addAndNorm(product: string, { bias }: Linear, skipped: string, { gamma, beta, epsilon }: Norm): string {
    const { graph, weights } = this;
    const sum = graph.node('Add', [graph.node('Add', [product, weights.value(bias)]), skipped]);
    return graph.node('LayerNormalization', [sum, weights.value(gamma), weights.value(beta)], {
      epsilon: { float: epsilon },
    });
  }

  private attention(projected: string, { heads, scale, distances }: EncoderLayer, width: number): string {
    const { graph } = this;
    const texts = graph.node('SplitToSequence', [projected, this.lengths]);
    if (distances) this.places ??= this.placesOf(texts, distances, heads);
    const { places = [] } = this;
    const attended = graph.map(
      [texts, ...places],
      ['fp32', ...places.map(() => 'int32' as const)],
      ['fp32'],
      ([text, ...own]) => {
        const byHead = graph.transpose(graph.reshape(text as string, [-1, 3 * heads, width / heads]), [1, 0, 2]);
        const [query, key, value] = graph.nodes('Split', [byHead], 3, { num_outputs: 3 }) as [string, string, string];
        let scores = graph.node('com.microsoft.FusedMatMul', [query, key], { transB: 1, alpha: { float: scale } });
        if (distances) {
          const tables = graph.nodes('Split', [this.weights.value(distances)], 2, { num_outputs: 2 });
          const parts = [query, key].map((part, at) => {
            const atEveryDistance = graph.reshape(graph.node('MatMul', [part, tables[at] as string]), [heads, 1, -1]);
            return graph.node('GatherElements', [atEveryDistance, own[at] as string], { axis: 2 });
          });
          scores = graph.node('Add', [
            scores,
            graph.node('Reshape', [graph.node('Add', parts), graph.node('Shape', [scores])]),
          ]);
        }
        const mixed = graph.node('MatMul', [graph.node('Softmax', [scores]), value]);
        return [graph.reshape(graph.transpose(mixed, [1, 0, 2]), [-1, width])];
      },
    );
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

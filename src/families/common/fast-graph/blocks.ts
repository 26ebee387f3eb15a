import { elementCount } from '../../../core/tensor.js';
import { Graph } from '../../../engine/onnx/graph.js';
import type { Int8Weight } from '../../../engine/onnx/int8-weights.js';
import type { OnnxModel } from '../../../engine/onnx/session.js';
import { WeightWriter } from '../../../engine/onnx/weights.js';
import type { Arguments } from '../../../mlpackage/arguments.js';
import { valuesOf, type Weight } from '../../../mlpackage/weight.js';

// The parts that every Qwen decoder has.

export interface Linear {
  readonly weight: Weight;
  readonly bias: Weight | undefined;
}

export interface RmsNorm {
  /** Absent when it is all ones. */
  readonly weight: Weight | undefined;
  readonly epsilon: number;
}

export interface Mlp {
  readonly mlpNorm: RmsNorm;
  readonly gate: Linear;
  readonly up: Linear;
  readonly down: Linear;
}

export interface PointerHead {
  readonly finalNorm: RmsNorm;
  readonly pointerQuery: Linear;
  readonly pointerKey: Linear;
  readonly pointerScale: number;
}

export function outputWidth({ weight }: Linear): number {
  return weight.shape[0] as number;
}

export function linearOf(given: Arguments): Linear {
  const bias = given.has('bias') ? given.weight('bias') : undefined;
  // The converter gives every linear a bias, which is zero if the model had none.
  return { weight: given.weight('weight'), bias: bias && valuesOf(bias).some((term) => term !== 0) ? bias : undefined };
}

export function pointerLogits(
  { pointerScale }: PointerHead,
  query: Float32Array,
  keys: readonly Float32Array[],
): number[] {
  return keys.map((key) => pointerScale * key.reduce((dot, value, at) => dot + value * (query[at] as number), 0));
}

/** Writes those parts into a graph. Values are [tokens, width]. */
export class Blocks {
  readonly graph = new Graph();
  private readonly weights: WeightWriter;

  constructor(
    int8: ReadonlyMap<Weight, Int8Weight>,
    private readonly hiddenSize: number,
  ) {
    this.weights = new WeightWriter(this.graph, int8);
  }

  linear(x: string, { weight, bias }: Linear): string {
    return this.weights.linear(x, weight, bias);
  }

  batched(x: string): string {
    return this.graph.node('Unsqueeze', [x, this.graph.integers([0])]);
  }

  unbatched(x: string): string {
    return this.graph.node('Squeeze', [x, this.graph.integers([0])]);
  }

  private scaleOf({ weight }: RmsNorm, width: number): string {
    return weight
      ? this.graph.reshape(this.weights.value(weight), [elementCount(weight.shape)])
      : this.graph.constant('fp32', [width], new Float32Array(width).fill(1));
  }

  rmsNorm(x: string, norm: RmsNorm, width = this.hiddenSize): string {
    const attributes = { axis: -1, epsilon: { float: norm.epsilon } };
    return this.graph.node('RMSNormalization', [x, this.scaleOf(norm, width)], attributes);
  }

  /** Gives this pass's rows as `new_SLOT`, and returns them after those of `past_SLOT`. All are [1, tokens, width]. */
  remember(slot: number, rows: string, width: number): string {
    const { graph } = this;
    graph.output(`new_${slot}`, 'fp32', rows);
    return graph.node('Concat', [graph.input(`past_${slot}`, 'fp32', [1, 'past', width]), rows], { axis: 1 });
  }

  afterMlp(hidden: string, { mlpNorm, gate, up, down }: Mlp): string {
    const { graph } = this;
    const x = this.rmsNorm(hidden, mlpNorm);
    const opening = graph.node('com.microsoft.QuickGelu', [this.linear(x, gate)], { alpha: { float: 1 } });
    return graph.node('Add', [hidden, this.linear(graph.node('Mul', [opening, this.linear(x, up)]), down)]);
  }

  /** Ends the graph with the outputs `queries` and `keys`. */
  finish(hidden: string, head: PointerHead): OnnxModel {
    const final = this.rmsNorm(hidden, head.finalNorm);
    this.graph.output('queries', 'fp32', this.linear(final, head.pointerQuery));
    this.graph.output('keys', 'fp32', this.linear(final, head.pointerKey));
    return { bytes: this.graph.finish(), dataFolder: this.weights.dataFolder };
  }
}

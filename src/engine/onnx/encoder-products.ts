import type { Precision } from '../../core/options.js';
import type { Quantized } from '../../mlpackage/weight.js';
import type { Linear } from './encoder-layers.js';
import type { Graph } from './graph.js';
import { hadamard, type Rounded } from './int8-products.js';
import type { WeightWriter } from './weights.js';

// An encoder's matrix products. In int8, each token has a scale of its own, and so has each row of the stored weights.

/** By what made the input: the byte for 0, and the steps above it. Without VNNI, x86 clips the sums of bytes over 128. */
const INPUTS = {
  norm: { zero: 64, steps: 64 },
  attention: { zero: 64, steps: 64 },
  gelu: { zero: 8, steps: 120 },
};
const LEAST_GELU = -0.17;
const WEIGHT_STEPS = 127;
/** Keeps a row of zeros from being divided by zero. */
const SMALLEST_STEP = 1e-12;

/** A norm gives a few very large values. Turning both sides by a Hadamard matrix of this size spreads them. */
const BLOCK = 32;

type Source = keyof typeof INPUTS;

export class EncoderProducts {
  private readonly rotation: string;

  constructor(
    private readonly graph: Graph,
    private readonly weights: WeightWriter,
    private readonly precision: Precision,
  ) {
    this.rotation = graph.constant('fp32', [BLOCK, BLOCK], hadamard(BLOCK));
  }

  /** rows × the linears' weights side by side, without their biases. */
  multiply(rows: string, source: Source, linears: readonly Linear[]): string {
    const { graph, weights } = this;
    const joined = (parts: string[]) =>
      parts.length > 1 ? graph.node('Concat', parts, { axis: 0 }) : (parts[0] as string);
    if (this.precision === 'fp32') {
      return graph.node('Gemm', [rows, joined(linears.map(({ weight }) => weights.value(weight)))], { transB: 1 });
    }
    const parts = linears.map(({ weight }) =>
      source === 'norm'
        ? this.turnWeight(weight)
        : { bytes: weights.stored(weight.data), scales: weights.value(weight.scale) },
    );
    const bytes = graph.transpose(joined(parts.map((part) => part.bytes)), [1, 0]);
    const scales = joined(parts.map((part) => graph.reshape(part.scales, [-1])));
    const zero = graph.constant('uint8', [], Uint8Array.of(INPUTS[source].zero));
    const input = this.roundInput(rows, (linears[0] as Linear).weight.shape[1] as number, source, zero);
    return graph.node('com.microsoft.MatMulIntegerToFloat', [input.bytes, bytes, input.scales, scales, zero]);
  }

  private roundInput(given: string, width: number, source: Source, zero: string): Rounded {
    const { graph } = this;
    const turned = () =>
      graph.reshape(graph.node('MatMul', [graph.reshape(given, [-1, BLOCK]), this.rotation]), [-1, width]);
    const rows = source === 'norm' ? turned() : given;
    const isGelu = source === 'gelu';
    const largest = graph.node('ReduceMax', [isGelu ? rows : graph.node('Abs', [rows]), graph.integers([1])]);
    const step = graph.node('Div', [largest, graph.scalar(INPUTS[source].steps)]);
    const scales = graph.node('Max', [step, graph.scalar(isGelu ? -LEAST_GELU / INPUTS.gelu.zero : SMALLEST_STEP)]);
    const zeros = graph.node('Expand', [zero, graph.node('Shape', [scales])]);
    return { bytes: graph.node('QuantizeLinear', [rows, scales, zeros], { axis: 1, block_size: width }), scales };
  }

  /** In as few large steps as can be, since onnxruntime holds them all until the last weight is done. */
  private turnWeight({ data, scale }: Quantized): Rounded {
    const { graph, weights } = this;
    const [outputs, width] = data.shape as [number, number];
    const stored = weights.stored({ ...data, shape: [(outputs * width) / BLOCK, BLOCK] });
    const turned = graph.reshape(graph.node('MatMul', [graph.cast(stored, 'fp32'), this.rotation]), [outputs, width]);
    const [most, least] = ['ReduceMax', 'ReduceMin'].map((type) =>
      graph.node(type, [turned, graph.integers([1])], { keepdims: 0 }),
    ) as [string, string];
    const largest = graph.node('Max', [most, graph.node('Neg', [least]), graph.scalar(SMALLEST_STEP)]);
    const steps = graph.node('Div', [largest, graph.scalar(WEIGHT_STEPS)]);
    const bytes = graph.node(
      'QuantizeLinear',
      [turned, steps, graph.constant('int8', [outputs], new Int8Array(outputs))],
      { axis: 0 },
    );
    return { bytes, scales: graph.node('Mul', [steps, graph.reshape(weights.value(scale), [-1])]) };
  }
}

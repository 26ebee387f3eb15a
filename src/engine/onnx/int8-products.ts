import type { Graph } from './graph.js';

// Matrix products in integers, with one scale for each row of inputs and each row of weights.
// A whole row is too much for one scale, because trained models have a few very large values. So both sides are first
// turned by one Hadamard matrix, block by block, which spreads those values and leaves the product as it was.

/** On each side of zero. */
const STEPS = 127;

// Without VNNI, an x86 processor adds two neighbouring products in 16 bits, and clips the sum. So inputs have fewer steps
// there, and no two neighbouring weights add up to more than 182 once rounded: (2 × 90) × 182 < 2¹⁵.
const STEPS_WHERE_SUMS_CLIP = 90;
const STEPS_OF_A_PAIR = 181;

/** Graph values. Each number is its scale × its steps from zero. */
export interface Rounded {
  readonly bytes: string;
  readonly scales: string;
}

/** With the width of the blocks that it was turned in, a power of two that divides its own. */
export type RoundedWeight = Rounded & { readonly block: number };

export class Int8Products {
  private readonly inputs = new Map<string, Rounded>();
  private readonly rotations = new Map<number, string>();
  private inputRange: { readonly steps: string; readonly zero: string } | undefined;

  constructor(private readonly graph: Graph) {}

  /** rows [count, width] × a weight from `roundWeight`. No row's result depends on another row. */
  multiply(rows: string, width: number, weight: RoundedWeight): string {
    const { bytes, scales } = this.inputs.get(rows) ?? this.roundInput(rows, width, weight.block);
    this.inputs.set(rows, { bytes, scales });
    return this.product({ bytes, scales }, weight, this.range().zero);
  }

  /** Turns [outputs, width] into signed bytes [width, outputs] and scales [outputs]. The width must be even. */
  roundWeight(rows: string, width: number, block: number): RoundedWeight {
    const { graph } = this;
    const turned = graph.transpose(this.rotate(rows, width, block), [1, 0]);
    const pairs = this.reduce('ReduceSum', graph.reshape(turned, [width / 2, 2, -1]), 1);
    const stepOf = (values: string, steps: number): string =>
      graph.node('Div', [this.reduce('ReduceMax', graph.node('Abs', [values]), 0), graph.scalar(steps)]);
    const scales = graph.reshape(graph.node('Max', [stepOf(turned, STEPS), stepOf(pairs, STEPS_OF_A_PAIR)]), [-1]);
    const zero = graph.constant('int8', [], Int8Array.of(0));
    const bytes = graph.node('QuantizeLinear', [graph.node('Div', [turned, scales]), graph.scalar(1), zero]);
    // Rounding turns a damaged weight's NaN into a number. In the scale, it still spoils the answer and is reported.
    const zeroOrNaN = graph.node('Mul', [this.reduce('ReduceSum', rows, 1), graph.scalar(0)]);
    return { bytes, block, scales: graph.node('Add', [scales, graph.reshape(zeroOrNaN, [-1])]) };
  }

  private roundInput(rows: string, width: number, block: number): Rounded {
    const { graph } = this;
    const { steps, zero } = this.range();
    const turned = this.rotate(rows, width, block);
    const scales = graph.node('Div', [this.reduce('ReduceMax', graph.node('Abs', [turned]), 1), steps]);
    const zeros = graph.node('Expand', [zero, graph.node('Shape', [scales])]);
    return { bytes: graph.node('QuantizeLinear', [turned, scales, zeros], { axis: 1, block_size: width }), scales };
  }

  /** The graph itself tries whether sums clip, so that a stored graph or weight file is right on any processor. */
  private range(): { steps: string; zero: string } {
    if (this.inputRange) return this.inputRange;
    const { graph } = this;
    const size = 4;
    const filled = (type: 'uint8' | 'int8', byte: number): Rounded => ({
      bytes: graph.constant(type, [size, size], new Uint8Array(size * size).fill(byte)),
      scales: graph.scalar(1),
    });
    const sums = this.product(filled('uint8', 2 * STEPS), filled('int8', STEPS));
    const least = graph.node('ReduceMin', [sums], { keepdims: 0 });
    const isExact = graph.node('Equal', [least, graph.scalar(size * 2 * STEPS * STEPS)]);
    const steps = graph.node('Where', [isExact, graph.scalar(STEPS), graph.scalar(STEPS_WHERE_SUMS_CLIP)]);
    this.inputRange = { steps, zero: graph.cast(steps, 'uint8') };
    return this.inputRange;
  }

  private product(rows: Rounded, weight: Rounded, ...zero: string[]): string {
    const inputs = [rows.bytes, weight.bytes, rows.scales, weight.scales, ...zero];
    return this.graph.node('com.microsoft.MatMulIntegerToFloat', inputs);
  }

  private rotate(rows: string, width: number, block: number): string {
    const { graph } = this;
    const rotation = this.rotations.get(block) ?? graph.constant('fp32', [block, block], hadamard(block));
    this.rotations.set(block, rotation);
    // Unlike -1, a size of 0 keeps the row count's name. Without it, onnxruntime is slow to plan its memory.
    const blocks = graph.reshape(rows, [0, width / block, block]);
    return graph.reshape(graph.node('MatMul', [blocks, rotation]), [0, width]);
  }

  private reduce(type: string, values: string, axis: number): string {
    return this.graph.node(type, [values, this.graph.integers([axis])]);
  }
}

/** Sylvester's matrix, scaled to be orthonormal. */
function hadamard(size: number): Float32Array {
  return Float32Array.from({ length: size * size }, (_, at) => {
    let value = size ** -0.5;
    for (let shared = Math.floor(at / size) & (at % size); shared > 0; shared &= shared - 1) value = -value;
    return value;
  });
}

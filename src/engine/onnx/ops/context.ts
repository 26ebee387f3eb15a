import { Arguments } from '../../../mlpackage/arguments.js';
import type { Constants } from '../../../mlpackage/constants.js';
import type { Binding, Operation, TensorType } from '../../../mlpackage/program.js';
import type { Graph } from '../graph.js';
import type { WeightWriter } from '../weights.js';

/** The translation so far. */
export interface Scope {
  readonly graph: Graph;
  readonly weights: WeightWriter;
  readonly constants: Constants;
  valueOf(binding: Binding): string;
  typeOf(binding: Binding): TensorType;
  /** A size as a value of one element. With a free length, the declared length stands for the row's own. */
  sizeOf(size: number): string;
}

/** One operation, as its emitter sees it. Emitters use ranks and weights' shapes only, so lengths can stay free. */
export class OpContext extends Arguments {
  readonly graph: Graph;
  readonly weights: WeightWriter;

  constructor(
    operation: Operation,
    private readonly scope: Scope,
  ) {
    super(operation, scope.constants);
    this.graph = scope.graph;
    this.weights = scope.weights;
  }

  value(name: string): string {
    return this.scope.valueOf(this.binding(name));
  }

  values(name: string): string[] {
    return (this.operation.inputs.get(name) ?? []).map((binding) => this.scope.valueOf(binding));
  }

  type(name: string): TensorType {
    return this.scope.typeOf(this.binding(name));
  }

  size(size: number): string {
    return this.scope.sizeOf(size);
  }

  rank(name: string): number {
    return this.type(name).shape.length;
  }

  private binding(name: string): Binding {
    const binding = this.operation.inputs.get(name)?.[0];
    if (binding === undefined) throw this.unsupported(`without its argument ${name}`);
    return binding;
  }
}

/** Emits the ONNX nodes of one operation, and returns its outputs. */
export type Emitter = (op: OpContext) => string | string[];

export function fromStart(axis: number, rank: number): number {
  return axis < 0 ? axis + rank : axis;
}

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

/** MIL lists padding in pairs, axis by axis. ONNX lists every start, then every end. */
export function startsThenEnds(pairs: readonly number[], axes: number): number[] {
  return [0, 1].flatMap((side) => range(axes).map((axis) => pairs[2 * axis + side] ?? 0));
}

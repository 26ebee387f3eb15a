import { KevError } from '../../core/errors.js';
import { quote } from '../../core/wording.js';
import { Constants, isConstantOperation } from '../../mlpackage/constants.js';
import { corruptPackage } from '../../mlpackage/faults.js';
import type { MlPackage } from '../../mlpackage/package.js';
import {
  type Binding,
  isElementType,
  type NamedType,
  type Operation,
  type TensorType,
} from '../../mlpackage/program.js';
import { EncoderGraph } from './encoder-graph.js';
import { encoderSteps } from './encoder-layers.js';
import { type Dimension, Graph } from './graph.js';
import { int8Layout } from './int8-weights.js';
import { OpContext, type Scope } from './ops/context.js';
import { OPERATIONS } from './ops/table.js';
import type { OnnxModel } from './session.js';
import { computeType, WeightWriter } from './weights.js';

export interface TranslateOptions {
  /** Lets every input's last axis take any size. */
  readonly freeLength?: boolean;
  /** A file from writeInt8Weights, whose weights replace the package's. */
  readonly int8Path?: string | undefined;
  /** The program is one of our encoders, whose layers then get the faster form of encoder-graph.ts. */
  readonly isEncoder?: boolean | undefined;
}

/** The faithful translation: the package's program, operation by operation, as ONNX. */
export function translate(source: MlPackage, { freeLength, int8Path, isEncoder }: TranslateOptions = {}): OnnxModel {
  refuseUnknownOperations(source);
  const translation = new Translation(source, int8Path, freeLength ? source.main.inputs[0] : undefined);
  for (const input of source.main.inputs) {
    translation.addInput(input, freeLength ? [...input.shape.slice(0, -1), 'length'] : input.shape);
  }
  if (isEncoder) translation.addEncoder();
  else for (const operation of source.main.operations) translation.addOperation(operation);
  for (const name of source.main.outputs) translation.addOutput(name);
  return { bytes: translation.graph.finish(), dataFolder: translation.weights.dataFolder };
}

export function refuseUnknownOperations({ path, main }: MlPackage): void {
  const types = new Set(main.operations.map((operation) => operation.type));
  const unknown = [...types].filter((type) => !OPERATIONS.has(type) && !isConstantOperation(type));
  if (unknown.length === 0) return;
  throw new KevError(
    'unsupported_operation',
    `the portable engine has no translation for ${unknown.map(quote).join(', ')}, which ${path} uses; ` +
      'run it on Core ML, or use an fp16 or int8 Kev package',
    { details: { operations: unknown } },
  );
}

class Translation implements Scope {
  readonly graph = new Graph();
  readonly weights: WeightWriter;
  readonly constants: Constants;
  private readonly values = new Map<string, string>();
  private readonly types = new Map<string, TensorType>();

  constructor(
    private readonly source: MlPackage,
    int8Path: string | undefined,
    /** An input whose last axis is free, if any is. */
    private readonly free: NamedType | undefined,
  ) {
    this.constants = new Constants(source);
    this.weights = new WeightWriter(this.graph, int8Layout(this.constants, int8Path));
  }

  addInput(input: NamedType, shape: readonly Dimension[]): void {
    const { name, dtype } = input;
    if (!isElementType(dtype)) throw corruptPackage(this.source.path, `gives its input ${quote(name)} no tensor type`);
    this.values.set(name, this.graph.input(name, computeType(dtype), shape));
    this.types.set(name, input);
  }

  addOperation(operation: Operation): void {
    const results = [OPERATIONS.get(operation.type)?.(new OpContext(operation, this)) ?? []].flat();
    for (const [index, output] of operation.outputs.entries()) {
      const result = results[index];
      if (result !== undefined) this.values.set(output.name, result);
      this.types.set(output.name, output);
    }
  }

  addEncoder(): void {
    const steps = encoderSteps(this.constants);
    if (!steps) throw corruptPackage(this.source.path, 'is not an encoder as kev-serve writes them');
    const encoder = new EncoderGraph(this.graph, this.weights, this.valueOf('segments'));
    for (const step of steps) {
      if ('type' in step) this.addOperation(step);
      else {
        this.values.set(step.output.name, encoder.layer(this.valueOf(step.input), step));
        this.types.set(step.output.name, step.output);
      }
    }
  }

  addOutput(name: string): void {
    const { dtype } = this.typeOf(name);
    if (!isElementType(dtype)) throw corruptPackage(this.source.path, `gives its output ${quote(name)} no tensor type`);
    this.graph.output(name, computeType(dtype), this.valueOf(name));
  }

  valueOf(binding: Binding): string {
    const constant = this.constants.get(binding);
    if (constant && constant.kind !== 'text') return this.weights.value(constant);
    return this.defined(this.values, binding);
  }

  typeOf(binding: Binding): TensorType {
    return typeof binding === 'string' ? this.defined(this.types, binding) : binding;
  }

  sizeOf(size: number): string {
    const { graph, free } = this;
    if (!free || size !== free.shape.at(-1)) return graph.integers([size]);
    return graph.node('Shape', [this.valueOf(free.name)], { start: free.shape.length - 1 });
  }

  private defined<Value>(known: ReadonlyMap<string, Value>, binding: Binding): Value {
    const value = typeof binding === 'string' ? known.get(binding) : undefined;
    if (value === undefined)
      throw corruptPackage(this.source.path, `uses the value ${quote(String(binding))} before it is defined`);
    return value;
  }
}

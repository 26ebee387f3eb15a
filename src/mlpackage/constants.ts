import { KevError } from '../core/errors.js';
import { elementCount } from '../core/tensor.js';
import { corruptPackage } from './faults.js';
import type { MlPackage } from './package.js';
import { type Binding, ELEMENT_BYTES, isElementType, type Literal, type Operation } from './program.js';
import { type Dense, numbersOf, type Quantized, type Weight } from './weight.js';

export interface Text {
  readonly kind: 'text';
  readonly text: string;
}

export type Constant = Weight | Text;

type Argument = (name: string) => Constant | undefined;

const CONSTANT_OPERATIONS: Record<string, (argument: Argument) => Constant | undefined> = {
  const: (argument) => argument('val'),
  constexpr_affine_dequantize(argument) {
    const [data, scale, offset, axis] = ['quantized_data', 'scale', 'zero_point', 'axis'].map((name) =>
      dense(argument(name)),
    );
    if (!data || !scale || !offset || !axis) return undefined;
    const along = ((numbersOf(axis)[0] ?? 0) + data.shape.length) % data.shape.length;
    const spread = (vector: Dense): Dense => ({
      ...vector,
      shape: data.shape.map((_, index) => (index === along ? (vector.shape[0] ?? 1) : 1)),
    });
    return { kind: 'quantized', shape: data.shape, data, scale: spread(scale), offset: spread(offset) };
  },
  constexpr_blockwise_shift_scale(argument) {
    const [data, scale, offset] = ['data', 'scale', 'offset'].map((name) => dense(argument(name)));
    return data && scale && { kind: 'quantized', shape: data.shape, data, scale, offset };
  },
};

function dense(constant: Constant | undefined): Dense | undefined {
  return constant?.kind === 'dense' ? constant : undefined;
}

/** Whether the scale and the offset each have one value for every block of the data. */
function hasWholeBlocks({ shape, scale, offset = scale }: Quantized): boolean {
  return [scale, offset].every(
    (part) =>
      part.shape.length === shape.length &&
      shape.every((size, axis) => size % (part.shape[axis] as number) === 0) &&
      part.data.length === elementCount(part.shape) * ELEMENT_BYTES[part.dtype],
  );
}

export function isConstantOperation(type: string): boolean {
  return Object.hasOwn(CONSTANT_OPERATIONS, type);
}

/** Every value of a program that is known before it runs. */
export class Constants {
  private readonly known = new Map<Binding, Constant>();

  constructor(readonly source: MlPackage) {
    for (const operation of source.main.operations) {
      if (isConstantOperation(operation.type)) this.define(operation);
    }
  }

  /** The same binding always gives the same object. */
  get(binding: Binding | undefined): Constant | undefined {
    if (binding === undefined) return undefined;
    if (typeof binding !== 'string' && !this.known.has(binding)) this.known.set(binding, this.fromLiteral(binding));
    return this.known.get(binding);
  }

  private define({ type, inputs, attributes, outputs }: Operation): void {
    // Up to opset CoreML7 a constant's arguments are attributes; later they are inputs.
    const constant = CONSTANT_OPERATIONS[type]?.((name) => this.get(attributes.get(name) ?? inputs.get(name)?.[0]));
    if (!constant || !outputs[0])
      throw corruptPackage(this.source.path, `has a ${type} operation that lacks an argument`);
    if (constant.kind === 'quantized' && !hasWholeBlocks(constant))
      throw corruptPackage(this.source.path, `has a ${type} operation whose scale or offset does not fit its data`);
    this.known.set(outputs[0].name, constant);
  }

  private fromLiteral(literal: Literal): Constant {
    const { dtype, shape, strings } = literal;
    if (strings) return { kind: 'text', text: strings[0] ?? '' };
    const data = literal.bytes ?? this.source.blobs.get(literal);
    if (data && isElementType(dtype)) return { kind: 'dense', dtype, shape, data };
    throw new KevError(
      'unsupported_operation',
      `${this.source.path} has ${dtype} weights, which only Core ML can run; use an fp16 or int8 package`,
    );
  }
}

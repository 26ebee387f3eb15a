import { KevError } from '../core/errors.js';
import type { Constant, Constants } from './constants.js';
import { corruptPackage } from './faults.js';
import type { Operation } from './program.js';
import { numbersOf, type Weight } from './weight.js';

/** Every other number that is read here is an axis, a size or a flag. */
const FRACTIONS = ['epsilon', 'constant_val'];

/** An operation's constant arguments: its axes, flags, modes and weights. */
export class Arguments {
  constructor(
    readonly operation: Operation,
    private readonly constants: Constants,
  ) {}

  has(name: string): boolean {
    return this.operation.inputs.has(name);
  }

  /** Undefined when the argument is absent or computed. */
  constant(name: string): Constant | undefined {
    return this.constants.get(this.operation.inputs.get(name)?.[0]);
  }

  weight(name: string): Weight {
    const constant = this.constant(name);
    if (!constant || constant.kind === 'text') throw this.unsupported(`without a constant ${name}`);
    const isMatrix = this.operation.type === 'linear' && name === 'weight';
    if (isMatrix && constant.shape.length !== 2) throw this.malformed(name, 'is no matrix');
    return constant;
  }

  numbers(name: string, fallback?: readonly number[]): readonly number[] {
    if (fallback && !this.has(name)) return fallback;
    const constant = this.constant(name);
    if (constant?.kind !== 'dense') throw this.unsupported(`without a constant ${name}`);
    const values = numbersOf(constant);
    if (!FRACTIONS.includes(name) && !values.every(Number.isSafeInteger)) throw this.malformed(name, 'is not whole');
    if (name === 'pad' && values.length % 2 !== 0) throw this.malformed(name, 'is not in pairs');
    return Array.from(values);
  }

  number(name: string, fallback?: number): number {
    const [value] = this.numbers(name, fallback === undefined ? undefined : [fallback]);
    if (value === undefined) throw this.unsupported(`with an empty ${name}`);
    return value;
  }

  flag(name: string): boolean {
    return this.number(name, 0) !== 0;
  }

  text(name: string, fallback: string): string {
    const constant = this.constant(name);
    return constant?.kind === 'text' ? constant.text : fallback;
  }

  unsupported(form: string): KevError {
    const { type } = this.operation;
    return new KevError(
      'unsupported_operation',
      `the portable engine cannot run the operation "${type}" ${form}; run this package on Core ML, or use a Kev package`,
      { details: { operations: [type] } },
    );
  }

  private malformed(name: string, problem: string): KevError {
    return corruptPackage(
      this.constants.source.path,
      `has a ${this.operation.type} operation whose ${name} ${problem}`,
    );
  }
}

import { KevError } from '../core/errors.js';
import type { Constant, Constants } from './constants.js';
import type { Operation } from './program.js';
import { numbersOf, type Weight } from './weight.js';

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
    return constant;
  }

  numbers(name: string, fallback?: readonly number[]): readonly number[] {
    if (fallback && !this.has(name)) return fallback;
    const constant = this.constant(name);
    if (constant?.kind !== 'dense') throw this.unsupported(`without a constant ${name}`);
    return Array.from(numbersOf(constant));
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
}

import { elementCount } from '../../../core/tensor.js';
import { Arguments } from '../../../mlpackage/arguments.js';
import type { Constants } from '../../../mlpackage/constants.js';
import type { Binding, Operation } from '../../../mlpackage/program.js';
import { valuesOf, type Weight } from '../../../mlpackage/weight.js';
import { expect } from '../../common/fast-graph/check.js';

/** The converter moves these freely. They change no value, and the probe check catches one that is wrong. */
const LAYOUT_OPERATIONS = new Set(['cast', 'expand_dims', 'identity', 'reshape', 'squeeze', 'tile', 'transpose']);

/** A value of the program, from which its dataflow is followed backwards. Layout operations are stepped over. */
export class Trace {
  private readonly binding: Binding | undefined;
  private readonly operation: Operation | undefined;

  static of(constants: Constants, name: string): Trace {
    const producers = new Map<Binding, Operation>();
    // Following only values that are defined before their use rules out cycles.
    const defined = new Set(constants.source.main.inputs.map((input) => input.name));
    for (const operation of constants.source.main.operations) {
      const bindings = [...operation.inputs.values()].flat();
      expect(
        bindings.every((binding) => typeof binding !== 'string' || defined.has(binding)),
        'a value is used before it is defined',
      );
      for (const { name: output } of operation.outputs) {
        expect(!defined.has(output), 'a value is defined twice');
        defined.add(output);
        producers.set(output, operation);
      }
    }
    return new Trace(constants, producers, name);
  }

  private constructor(
    private readonly constants: Constants,
    private readonly producers: ReadonlyMap<Binding, Operation>,
    start: Binding | undefined,
  ) {
    this.binding = start;
    this.operation = start === undefined ? undefined : producers.get(start);
    while (this.operation && LAYOUT_OPERATIONS.has(this.operation.type)) {
      this.binding = this.operation.inputs.get('x')?.[0];
      this.operation = this.binding === undefined ? undefined : producers.get(this.binding);
    }
  }

  /** The operation that computes the value. */
  get type(): string {
    return this.operation?.type ?? 'input';
  }

  get arguments(): Arguments {
    expect(this.operation, 'an input stands where an operation belongs');
    return new Arguments(this.operation, this.constants);
  }

  /** Which of its operation's outputs this is. */
  get outputIndex(): number {
    return this.arguments.operation.outputs.findIndex((output) => output.name === this.binding);
  }

  get weight(): Weight | undefined {
    const constant = this.constants.get(this.binding);
    return constant?.kind === 'text' ? undefined : constant;
  }

  get scalar(): number | undefined {
    const { weight } = this;
    return weight && elementCount(weight.shape) === 1 ? valuesOf(weight)[0] : undefined;
  }

  from(type: string): this {
    expect(this.type === type, `${this.type} stands where a Kev decoder has ${type}`);
    return this;
  }

  input(name: string, index = 0): Trace {
    return new Trace(this.constants, this.producers, this.arguments.operation.inputs.get(name)?.[index]);
  }

  /** The operands of a commutative operation, the one that passes `isFirst` first. */
  operands(type: string, isFirst: (operand: Trace) => boolean): [Trace, Trace] {
    const [x, y] = [this.from(type).input('x'), this.input('y')];
    if (isFirst(x)) return [x, y];
    expect(isFirst(y), `${type} joins ${x.type} and ${y.type}, which it does not in a Kev decoder`);
    return [y, x];
  }

  /** Splits off any constant factors. */
  unscaled(): { value: Trace; factor: number } {
    if (this.type !== 'mul' && this.type !== 'real_div') return { value: this, factor: 1 };
    const [x, y] = [this.input('x'), this.input('y')];
    const [inner, scalar] = this.type === 'mul' && x.scalar !== undefined ? [y, x.scalar] : [x, y.scalar];
    if (scalar === undefined) return { value: this, factor: 1 };
    const { value, factor } = inner.unscaled();
    return { value, factor: this.type === 'mul' ? factor * scalar : factor / scalar };
  }

  is(other: Trace): boolean {
    return this.binding === other.binding;
  }

  /** The package's inputs are its interface, so they alone are known by name. */
  isInput(name: string): boolean {
    return this.binding === name;
  }
}

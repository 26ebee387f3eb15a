import { elementCount, type Shape } from '../../../core/tensor.js';
import { Arguments } from '../../../mlpackage/arguments.js';
import type { Constants } from '../../../mlpackage/constants.js';
import type { Binding, Operation } from '../../../mlpackage/program.js';
import { valuesOf, type Weight } from '../../../mlpackage/weight.js';
import type { RmsNorm } from '../../common/fast-graph/blocks.js';

const QWEN_EPSILON = 1e-6;

/** Some of a program's operations, in order. It finds their constants by size, however the arithmetic is spelt. */
export class Stretch {
  static of(constants: Constants): Stretch {
    const operations = constants.source.main.operations.filter(({ type }) => !type.startsWith('const'));
    const producers = new Map<Binding, Operation>();
    for (const operation of operations) for (const { name } of operation.outputs) producers.set(name, operation);
    return new Stretch(constants, producers, operations);
  }

  private constructor(
    private readonly constants: Constants,
    private readonly producers: ReadonlyMap<Binding, Operation>,
    readonly operations: readonly Operation[],
  ) {}

  argumentsOf(operation: Operation): Arguments {
    return new Arguments(operation, this.constants);
  }

  /** From just after `first`, or from the start, to just before `last`. */
  between(first: Operation | undefined, last: Operation): Stretch {
    const { operations } = this;
    return this.only(operations.slice(first ? operations.indexOf(first) + 1 : 0, operations.indexOf(last)));
  }

  /** All that depends on `source`, short of the next linears. */
  after(source: Operation): Stretch {
    const reached = new Set<Operation | undefined>([source]);
    const isReached = (bindings: readonly Binding[]): boolean =>
      bindings.some((binding) => reached.has(this.producers.get(binding)));
    return this.only(
      this.operations.filter(
        (each) => each.type !== 'linear' && [...each.inputs.values()].some(isReached) && reached.add(each),
      ),
    );
  }

  first(type: RegExp): Operation | undefined {
    return this.operations.find((each) => type.test(each.type));
  }

  /** The constants of `size` elements that operations of this type take. */
  operands(type: 'add' | 'mul', size: number): Weight[] {
    return this.operations
      .filter((each) => each.type === type)
      .flatMap(({ inputs }) => [...inputs.values()].flat().map((binding) => this.constants.get(binding)))
      .filter((each): each is Weight => !!each && each.kind !== 'text' && elementCount(each.shape) === size);
  }

  /** The width of the rows that its first sum or mean is taken over. */
  reducedWidth(): number {
    const input = this.first(/^reduce_/)?.inputs.get('x')?.[0];
    const { outputs = [] } = (input && this.producers.get(input)) || {};
    const shape: Shape = outputs.find(({ name }) => name === input)?.shape ?? [];
    return shape.at(-1) ?? 0;
  }

  /** Its first or last norm. The converter drops a weight that is all ones, and rounds the epsilon. */
  norm(which: 0 | -1, width: number): RmsNorm {
    const root = this.operations.filter(({ type }) => type === 'rsqrt').at(which);
    const sum = this.producers.get(root?.inputs.get('x')?.[0] ?? '');
    const [added] = this.only(sum ? [sum] : []).operands('add', 1);
    const own = root ? this.argumentsOf(root).number('epsilon', 0) : 0;
    const epsilon = own + (added ? (valuesOf(added)[0] as number) : 0) || QWEN_EPSILON;
    return { weight: (root ? this.after(root) : this).operands('mul', width)[0], epsilon };
  }

  private only(operations: readonly Operation[]): Stretch {
    return new Stretch(this.constants, this.producers, operations);
  }
}

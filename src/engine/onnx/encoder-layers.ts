import { Arguments } from '../../mlpackage/arguments.js';
import { type Constants, isConstantOperation } from '../../mlpackage/constants.js';
import type { Binding, NamedType, Operation } from '../../mlpackage/program.js';
import { valuesOf, type Weight } from '../../mlpackage/weight.js';

// Finds the layers of the encoders that tools/starter and tools/encoders write, by the order of their operations.

const MASK = 'expand_dims transpose equal cast sub mul expand_dims';
const HEADS = 'linear reshape transpose';
const ATTENTIONS = [
  // BERT's.
  `${HEADS} mul ${HEADS} matmul add softmax ${HEADS} matmul transpose reshape`,
  // DeBERTa's, which also scores the distance between two tokens.
  `${HEADS} split split matmul slice_by_index mul slice_by_index mul concat reshape slice_by_index reshape ` +
    'slice_by_size split matmul transpose add add add softmax matmul transpose reshape',
];
const NORMS = ['add layer_norm', 'add mul layer_norm'];
const LAYERS = ATTENTIONS.flatMap((attention) =>
  NORMS.map((norm) => `${attention} linear ${norm} linear gelu linear ${norm}`),
);

export interface Linear {
  readonly weight: Weight;
  readonly bias: Weight;
}

export interface Norm {
  readonly gamma: Weight;
  readonly beta: Weight;
  readonly epsilon: number;
}

export interface EncoderLayer {
  readonly input: Binding;
  readonly output: NamedType;
  /** The queries', the keys' and the values', or one for all three. */
  readonly projections: readonly Linear[];
  readonly heads: number;
  /** Of a query times a key. */
  readonly scale: number;
  /** [2 × heads, head width, distances]: what the queries, and then the keys, are multiplied by. */
  readonly distances: Weight | undefined;
  readonly merge: Linear;
  readonly attentionNorm: Norm;
  readonly expand: Linear;
  readonly contract: Linear;
  readonly outputNorm: Norm;
}

/** The program with each layer as one step, and without the mask that they share. Undefined if it is of another kind. */
export function encoderSteps(constants: Constants): (Operation | EncoderLayer)[] | undefined {
  const all = constants.source.main.operations;
  const left = all.filter(({ type }) => !isConstantOperation(type));
  function take(signature: string): Operation[] | undefined {
    const types = signature.split(' ');
    return types.every((type, at) => left[at]?.type === type) ? left.splice(0, types.length) : undefined;
  }

  if (!take(MASK)) return undefined;
  const steps: (Operation | EncoderLayer)[] = all.filter(({ type }) => isConstantOperation(type));
  while (left.length > 0) {
    const layer = LAYERS.reduce<Operation[] | undefined>((found, signature) => found ?? take(signature), undefined);
    if (!layer && left[0]?.type === 'softmax') return undefined;
    steps.push(layer ? layerOf(layer, constants) : (left.shift() as Operation));
  }
  return steps;
}

function layerOf(operations: readonly Operation[], constants: Constants): EncoderLayer {
  const steps = operations.map((operation) => new Arguments(operation, constants));
  const ofType = (type: string) => steps.filter(({ operation }) => operation.type === type);
  const factorOf = (step: Arguments | undefined): number =>
    step?.operation.type === 'mul' ? (valuesOf(step.weight('y'))[0] as number) : 1;

  const linears = ofType('linear').map((step) => ({
    weight: step.weight('weight'),
    bias: step.weight('bias'),
  }));
  const [merge, expand, contract] = linears.splice(-3) as [Linear, Linear, Linear];
  const [attentionNorm, outputNorm] = ofType('layer_norm').map((step) => ({
    gamma: step.weight('gamma'),
    beta: step.weight('beta'),
    // A norm's input may be scaled down to suit fp16, which changes only the weight of its epsilon.
    epsilon: step.number('epsilon') / factorOf(steps[steps.indexOf(step) - 1]) ** 2,
  })) as [Norm, Norm];
  const hasDistances = linears.length === 1;
  return {
    input: operations[0]?.inputs.get('x')?.[0] as Binding,
    output: operations.at(-1)?.outputs[0] as NamedType,
    projections: linears,
    heads: ofType('softmax')[0]?.operation.outputs[0]?.shape[1] as number,
    scale: factorOf(steps[3]),
    distances: hasDistances ? ofType('matmul')[0]?.weight('y') : undefined,
    ...{ merge, attentionNorm, expand, contract, outputNorm },
  };
}

import { elementCount, sameShape } from '../../../core/tensor.js';
import type { Constants } from '../../../mlpackage/constants.js';
import { valuesOf, type Weight } from '../../../mlpackage/weight.js';
import { type Linear, linearOf, outputWidth, type RmsNorm } from '../../common/fast-graph/blocks.js';
import { expect } from '../../common/fast-graph/check.js';
import type { Window } from '../../family.js';
import { windowOf } from '../tensors.js';
import { recoverRopeBase } from './rope.js';
import type { DecoderSpec, Layer, Projection } from './spec.js';
import { Trace } from './trace.js';

/** Low enough that softmax gives nothing to a masked position. */
const MASKED = -1000;

/** The constants that every layer refers to. */
interface Tables {
  readonly cos: Set<Weight>;
  readonly sin: Set<Weight>;
  readonly causal: Set<Weight>;
}

/** Follows the program back from its logits. Throws a Mismatch where it is not a Kev decoder. */
export function recogniseDecoder(constants: Constants): DecoderSpec {
  const window = windowOf(constants.source.description);
  const { hidden, ...head } = pointerHead(Trace.of(constants, 'logits'));
  const tables: Tables = { cos: new Set(), sin: new Set(), causal: new Set() };
  const layers: Layer[] = [];
  let value = hidden;
  while (value.type === 'add') {
    const { input, layer } = decoderLayer(value, tables);
    layers.unshift(layer);
    value = input;
  }
  expect(layers.length > 0, 'it has no decoder layers');
  for (const mask of tables.causal) expectCausal(mask, window);
  const spec = { ...head, layers, embeddings: embeddings(value), ...rotary(tables, window) };
  expectUniformHeads(spec);
  return spec;
}

function pointerHead(logits: Trace) {
  const isSupplied = (value: Trace): boolean => value.type === 'reduce_sum' && value.input('x').isInput('option_map');
  const [unused, used] = logits.operands('add', (operand) => operand.unscaled().value.type === 'sub');
  expectMask(unused, isSupplied);
  const { value: dot, factor: pointerScale } = used.operands('mul', isSupplied)[1].unscaled();
  const isPicked = (map: string) => (value: Trace) =>
    value.from('linear').input('x').from('matmul').input('x').isInput(map);
  const [key, query] = dot.operands('matmul', isPicked('option_map'));
  expect(isPicked('decide_map')(query), 'its head does not read the decide token');
  const normalized = key.input('x').input('y');
  expect(query.input('x').input('y').is(normalized), 'its head reads two different layers');
  const { input: hidden, norm: finalNorm } = rmsNorm(normalized);
  return { hidden, finalNorm, pointerQuery: linear(query), pointerKey: linear(key), pointerScale };
}

function decoderLayer(output: Trace, tables: Tables): { input: Trace; layer: Layer } {
  const [down, middle] = output.operands('add', (operand) => operand.type === 'linear');
  const [activation, up] = down.input('x').operands('mul', (operand) => operand.type === 'silu');
  const gate = activation.input('x');
  const mlpNorm = sharedNorm([gate, up], middle);

  const [projected, input] = middle.operands('add', (operand) => operand.type === 'linear');
  const mixed = projected.input('x').from('matmul');
  const isScores = (operand: Trace): boolean => operand.unscaled().value.type === 'matmul';
  const [scaled, mask] = mixed.input('x').from('softmax').input('x').operands('add', isScores);
  const [causal, padding] = mask.operands('add', (operand) => operand.weight !== undefined);
  expectMask(padding, (kept) => kept.isInput('attention_mask'));
  tables.causal.add(causal.weight as Weight);
  const { value: scores, factor: attentionScale } = scaled.unscaled();
  const query = projection(rotated(scores.input('x'), tables));
  const key = projection(rotated(scores.input('y'), tables));
  const value = mixed.input('y');

  const layer = {
    attentionNorm: sharedNorm([query.source, key.source, value], input),
    query: query.projection,
    key: key.projection,
    value: linear(value),
    attentionScale,
    output: linear(projected),
    mlpNorm,
    gate: linear(gate),
    up: linear(up),
    down: linear(down),
  };
  return { input, layer };
}

function linear(value: Trace): Linear {
  return linearOf(value.from('linear').arguments);
}

function projection(value: Trace): { source: Trace; projection: Projection } {
  const { input: source, norm } = value.type === 'linear' ? { input: value, norm: undefined } : rmsNorm(value);
  return { source, projection: { ...linear(source), norm } };
}

/** The norm of `residual` that all of `linears` read. */
function sharedNorm(linears: readonly Trace[], residual: Trace): RmsNorm {
  const [first, ...others] = linears.map((each) => each.from('linear').input('x')) as [Trace, ...Trace[]];
  const { input, norm } = rmsNorm(first);
  expect(input.is(residual) && others.every((other) => other.is(first)), 'a block does not read its own residual');
  return norm;
}

/** The converter drops the multiplication by a weight that is all ones. */
function rmsNorm(value: Trace): { input: Trace; norm: RmsNorm } {
  const isWeight = (operand: Trace): boolean => operand.weight !== undefined;
  const isWeighted = value.type === 'mul' && [value.input('x'), value.input('y')].some(isWeight);
  const [weight, normalized] = isWeighted ? value.operands('mul', isWeight) : [undefined, value];
  const { input, epsilon } = normalized.type === 'mul' ? plainRms(normalized) : doubledRms(normalized);
  return { input, norm: { weight: weight?.weight, epsilon } };
}

/** x × rsqrt(mean(x²) + ε), as Qwen3's heads spell it. */
function plainRms(value: Trace): { input: Trace; epsilon: number } {
  const [root, input] = value.operands('mul', (operand) => operand.type === 'rsqrt');
  const [epsilon, mean] = root.input('x').operands('add', (operand) => operand.scalar !== undefined);
  const squared = mean.from('reduce_mean').input('x');
  const isSquare = squared.type === 'square' || squared.from('pow').input('y').scalar === 2;
  expect(isSquare && squared.input('x').is(input), 'a norm is not an RMSNorm');
  return { input, epsilon: (epsilon.scalar as number) + root.arguments.number('epsilon', 1e-12) };
}

/** layer_norm over (x, −x), which has mean zero, cut back to x's half. */
function doubledRms(value: Trace): { input: Trace; epsilon: number } {
  const normalized = value.from('slice_by_index').input('x').from('layer_norm');
  expect(
    !normalized.arguments.has('gamma') && !normalized.arguments.has('beta'),
    'a layer_norm has weights of its own',
  );
  const doubled = normalized.input('x').from('concat');
  const input = doubled.input('values', 0);
  expect(negated(doubled.input('values', 1)).is(input), 'a norm is not an RMSNorm');
  return { input, epsilon: normalized.arguments.number('epsilon', 1e-5) };
}

function negated(value: Trace): Trace {
  const [minusOne, operand] = value.operands('mul', (each) => each.scalar !== undefined);
  expect(minusOne.scalar === -1, 'a value is scaled where a Kev decoder negates it');
  return operand;
}

/** x·cos + (−second half, first half)·sin. Returns x. */
function rotated(value: Trace, tables: Tables): Trace {
  const factors = (term: Trace): [Trace, Trace] => term.operands('mul', (operand) => operand.weight !== undefined);
  const [turned, straight] = value.operands('add', (term) => factors(term)[1].type === 'concat');
  const [cos, x] = factors(straight);
  const [sin, swapped] = factors(turned);
  const halves = [swapped.input('values', 1), negated(swapped.input('values', 0))];
  expect(
    halves.every((half, index) => half.from('split').outputIndex === index && half.input('x').is(x)),
    'its position rotation is not the one by halves',
  );
  tables.cos.add(cos.weight as Weight);
  tables.sin.add(sin.weight as Weight);
  return x;
}

/** (1 − kept) × a large negative number. */
function expectMask(mask: Trace, isKept: (value: Trace) => boolean): void {
  const { value, factor } = mask.unscaled();
  expect(
    factor <= MASKED && value.from('sub').input('x').scalar === 1 && isKept(value.input('y')),
    'a mask is not the usual one',
  );
}

function expectCausal(mask: Weight, { tokens }: Window): void {
  const values = valuesOf(mask);
  const isRight = (value: number, at: number): boolean =>
    at % tokens <= Math.floor(at / tokens) ? value === 0 : value <= MASKED;
  expect(values.length === tokens * tokens && values.every(isRight), 'its attention mask is not causal');
}

function embeddings(value: Trace): Weight {
  const table = value.from('gather').input('x').weight;
  expect(table?.shape.length === 2 && value.arguments.number('axis', 0) === 0, 'its embeddings are no constant table');
  let ids = value.input('indices');
  // The converter wraps negative ids around, and again when it quantises.
  while (ids.type === 'select') {
    const test = ids.input('cond').from('greater_equal');
    ids = ids.input('a');
    expect(test.input('x').is(ids) && test.input('y').scalar === 0, 'it replaces some token ids');
  }
  expect(ids.isInput('input_ids'), 'it does not look up input_ids');
  return table;
}

function rotary(tables: Tables, { tokens }: Window): Pick<DecoderSpec, 'headSize' | 'ropeBase' | 'exportedRope'> {
  const headSize = elementCount([...tables.cos][0]?.shape ?? []) / tokens;
  expect(headSize % 2 === 0, 'its position tables do not cover its window');
  const pairs = headSize / 2;
  // Queries and keys may have their own copies of a table, and each repeats its first half.
  const firstHalves = (copies: Set<Weight>): Float32Array => {
    const [first, ...others] = Array.from(copies, valuesOf) as [Float32Array, ...Float32Array[]];
    const repeatsFirst = (copy: Float32Array): boolean =>
      copy.length === tokens * headSize &&
      copy.every((value, at) => value === first[at - (at % headSize) + (at % pairs)]);
    expect([first, ...others].every(repeatsFirst), 'its position tables differ from each other');
    return first.filter((_, at) => at % headSize < pairs);
  };
  const exportedRope = { cos: firstHalves(tables.cos), sin: firstHalves(tables.sin) };
  const ropeBase = recoverRopeBase(exportedRope, headSize);
  expect(ropeBase, 'its position tables are not plain RoPE');
  return { headSize, ropeBase, exportedRope };
}

function expectUniformHeads({ layers, headSize }: DecoderSpec): void {
  const widths = ({ query, key, value }: Layer): number[] => [query, key, value].map(outputWidth);
  const [query = 0, key = 0, value] = widths(layers[0] as Layer);
  const isUniform = layers.every((layer) => sameShape(widths(layer), [query, key, key]));
  expect(
    isUniform && key === value && key % headSize === 0 && query % key === 0,
    'its attention heads differ in size or number',
  );
}

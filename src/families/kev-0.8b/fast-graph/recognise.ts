import type { Constants } from '../../../mlpackage/constants.js';
import type { Operation } from '../../../mlpackage/program.js';
import { valuesOf } from '../../../mlpackage/weight.js';
import { type Linear, linearOf, outputWidth, type PointerHead } from '../../common/fast-graph/blocks.js';
import { expect } from '../../common/fast-graph/check.js';
import type { Settings } from '../settings.js';
import type { DecoderSpec, FullAttention, Layer, LinearAttention } from './spec.js';
import { Stretch } from './stretch.js';

// Exports spell the delta rule in many ways, so this goes by the order and shapes of the weights. It can therefore be
// wrong, and nothing is run on its word until check.ts agrees.

/** A linear, with what the program does to its result. */
interface Projection extends Linear {
  readonly operation: Operation;
  readonly rest: Stretch;
}

const HEAD_LINEARS = 2;
const FULL_PROJECTIONS = 3;

/** Throws a Mismatch where the program's weights are not those of a Qwen3.5 decoder. */
export function recogniseDecoder(constants: Constants, { hiddenSize, lags }: Settings): DecoderSpec {
  const program = Stretch.of(constants);
  const linears = program.operations.filter(({ type }) => type === 'linear');
  const inputOf = (at: number): unknown => linears[at]?.inputs.get('x')?.[0];
  const layers: Layer[] = [];
  let next = 0;
  while (next < linears.length - HEAD_LINEARS) {
    // A layer has three or four projections of one input, then its output, then the MLP's three.
    const count = inputOf(next) === inputOf(next + FULL_PROJECTIONS) ? FULL_PROJECTIONS + 1 : FULL_PROJECTIONS;
    const own = linears.slice(next, next + count + 4);
    expect(own.length === count + 4, 'its linears do not make whole layers');
    const stretch = program.between(linears[next - 1], own.at(-1) as Operation);
    layers.push(layerOf(stretch, own, hiddenSize, lags));
    next += own.length;
  }
  expect(layers.length > 0 && next === linears.length - HEAD_LINEARS, 'its linears do not make whole layers');
  return { layers, ...headOf(program, linears.slice(next - 1), hiddenSize) };
}

function projectionsIn(stretch: Stretch, linears: readonly Operation[]): Projection[] {
  return linears.map((operation) => ({
    ...linearOf(stretch.argumentsOf(operation)),
    operation,
    rest: stretch.after(operation),
  }));
}

function layerOf(stretch: Stretch, linears: readonly Operation[], hiddenSize: number, lags: number): Layer {
  const inputs = projectionsIn(stretch, linears);
  const [output, gate, up, down] = inputs.splice(-4) as [Projection, Projection, Projection, Projection];
  const widths = [...[...inputs, gate, up].map(inputWidth), outputWidth(output), outputWidth(down)];
  expect(
    widths.every((width) => width === hiddenSize),
    'a layer has weights of other shapes',
  );
  const mixedWidth = inputWidth(output);
  return {
    attentionNorm: stretch.between(undefined, linears[0] as Operation).norm(-1, hiddenSize),
    attention:
      inputs.length === FULL_PROJECTIONS
        ? fullAttention(inputs, mixedWidth)
        : linearAttention(inputs, mixedWidth, lags),
    output,
    mlpNorm: stretch.between(output.operation, gate.operation).norm(-1, hiddenSize),
    gate,
    up,
    down,
  };
}

function fullAttention(inputs: readonly Projection[], mixedWidth: number): FullAttention {
  const [query, key, value] = inputs as [Projection, Projection, Projection];
  const headSize = query.rest.reducedWidth();
  const keyWidth = outputWidth(key);
  const fits = outputWidth(query) === 2 * mixedWidth && outputWidth(value) === keyWidth;
  expect(fits && keyWidth % headSize === 0 && mixedWidth % keyWidth === 0, 'an attention has heads of other sizes');
  const [queryNorm, keyNorm] = [query.rest.norm(0, headSize), key.rest.norm(0, headSize)];
  return { kind: 'full', query, key, value, queryNorm, keyNorm, headSize };
}

function linearAttention(inputs: readonly Projection[], mixedWidth: number, lags: number): LinearAttention {
  const widestFirst = inputs.toSorted((a, b) => outputWidth(b) - outputWidth(a));
  const [channels, outputGate, ...perHead] = widestFirst as [Projection, Projection, Projection, Projection];
  const isRate = ({ rest }: Projection): boolean => rest.first(/^(sigmoid|softplus|exp)$/)?.type === 'sigmoid';
  const [rate, decay] = isRate(perHead[0]) ? perHead : [perHead[1], perHead[0]];
  const heads = outputWidth(rate);
  const keySize = channels.rest.reducedWidth();
  const [keyHeads, valueSize] = [(outputWidth(channels) - mixedWidth) / 2 / keySize, mixedWidth / heads];
  const fits = outputWidth(outputGate) === mixedWidth && outputWidth(decay) === heads;
  expect(
    fits && [keyHeads, valueSize, heads / keyHeads].every((size) => Number.isInteger(size) && size > 0),
    'a linear attention has heads of other sizes',
  );
  const [scale] = decay.rest.operands('mul', heads);
  expect(scale, 'a linear attention has no decay rates');
  // The converter may have made it the linear's own bias.
  const [bias] = decay.rest.operands('add', heads);
  return {
    kind: 'linear',
    channels,
    taps: tapsOf(channels, lags + 1),
    rate,
    decay,
    decayBias: bias ? valuesOf(bias) : new Float32Array(heads),
    decayScale: valuesOf(scale).map((value) => -Math.abs(value)),
    outputGate,
    outputNorm: channels.rest.norm(-1, valueSize),
    unitEpsilon: channels.rest.norm(0, keySize).epsilon,
    ...{ heads, keyHeads, keySize, valueSize },
  };
}

/** A row package has a convolution. A fused one multiplies by each lag's taps, from the newest, once or twice. */
function tapsOf(channels: Projection, count: number): Float32Array {
  const { rest } = channels;
  const size = outputWidth(channels) * count;
  const convolution = rest.first(/^conv$/);
  const columns = convolution ? [] : rest.operands('mul', outputWidth(channels)).map(valuesOf);
  const byLag = columns.filter((column, at) => !columns[at - 1]?.every((value, row) => value === column[row]));
  const taps = convolution
    ? valuesOf(rest.argumentsOf(convolution).weight('weight'))
    : new Float32Array(size).map((_, at) => byLag[count - 1 - (at % count)]?.[Math.floor(at / count)] as number);
  expect(taps.length === size && !taps.some(Number.isNaN), `a linear attention has no convolution of ${count} taps`);
  return taps;
}

/** `linears` are the last layer's last, and the head's two. */
function headOf(program: Stretch, [last, ...linears]: readonly Operation[], hiddenSize: number): PointerHead {
  const count = ({ operation }: Projection): number => operation.outputs[0]?.shape.reduce((a, b) => a * b, 1) ?? 0;
  // There is a key for each option, and a query for each question.
  const [query, key] = projectionsIn(program, linears).sort((a, b) => count(a) - count(b)) as [Projection, Projection];
  expect(outputWidth(query) === outputWidth(key), 'its head has weights of other shapes');
  return {
    finalNorm: program.between(last, linears[0] as Operation).norm(-1, hiddenSize),
    pointerQuery: query,
    pointerKey: key,
    pointerScale: key.rest.operands('mul', 1).reduce((scale, factor) => scale * (valuesOf(factor)[0] as number), 1),
  };
}

function inputWidth({ weight }: Linear): number {
  return weight.shape[1] as number;
}

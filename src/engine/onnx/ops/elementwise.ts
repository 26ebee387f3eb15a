import { isElementType } from '../../../mlpackage/program.js';
import { computeType } from '../weights.js';
import type { Emitter, OpContext } from './context.js';

const unary =
  (type: string): Emitter =>
  (op) =>
    op.graph.node(type, [op.value('x')]);
const binary =
  (type: string): Emitter =>
  (op) =>
    op.graph.node(type, [op.value('x'), op.value('y')]);

/** MIL adds a small epsilon before operations that are undefined at zero. */
function withEpsilon(op: OpContext, fallback: number): string {
  return op.graph.node('Add', [op.value('x'), op.graph.scalar(op.number('epsilon', fallback))]);
}

function gelu(op: OpContext): string {
  const x = op.value('x');
  const mode = op.text('mode', 'EXACT');
  if (mode === 'SIGMOID_APPROXIMATION')
    return op.graph.node('com.microsoft.QuickGelu', [x], { alpha: { float: 1.702 } });
  return op.graph.node('Gelu', [x], { approximate: mode === 'EXACT' ? 'none' : 'tanh' });
}

function cast(op: OpContext): string {
  const dtype = op.text('dtype', '');
  if (!isElementType(dtype)) throw op.unsupported(`to ${dtype}`);
  return op.graph.cast(op.value('x'), computeType(dtype));
}

export const ELEMENTWISE: Record<string, Emitter> = {
  abs: unary('Abs'),
  add: binary('Add'),
  cast,
  clip: (op) => op.graph.node('Clip', [op.value('x'), op.value('alpha'), op.value('beta')]),
  equal: binary('Equal'),
  exp: unary('Exp'),
  gelu,
  greater: binary('Greater'),
  greater_equal: binary('GreaterOrEqual'),
  identity: unary('Identity'),
  less: binary('Less'),
  less_equal: binary('LessOrEqual'),
  log: (op) => op.graph.node('Log', [withEpsilon(op, 1e-45)]),
  logical_and: binary('And'),
  logical_not: unary('Not'),
  logical_or: binary('Or'),
  maximum: binary('Max'),
  minimum: binary('Min'),
  mul: binary('Mul'),
  not_equal: (op) => op.graph.node('Not', [op.graph.node('Equal', [op.value('x'), op.value('y')])]),
  pow: binary('Pow'),
  real_div: binary('Div'),
  relu: unary('Relu'),
  rsqrt: (op) => op.graph.node('Reciprocal', [op.graph.node('Sqrt', [withEpsilon(op, 1e-12)])]),
  select: (op) => op.graph.node('Where', [op.value('cond'), op.value('a'), op.value('b')]),
  sigmoid: unary('Sigmoid'),
  silu: (op) => op.graph.node('com.microsoft.QuickGelu', [op.value('x')], { alpha: { float: 1 } }),
  softplus: unary('Softplus'),
  sqrt: unary('Sqrt'),
  square: (op) => op.graph.node('Mul', [op.value('x'), op.value('x')]),
  sub: binary('Sub'),
  tanh: unary('Tanh'),
};

import { type Emitter, type OpContext, range, startsThenEnds } from './context.js';

function linear(op: OpContext): string {
  const { graph } = op;
  const x = op.value('x');
  const weight = op.weight('weight');
  const [outputs, inputs] = weight.shape as [number, number];
  const product = op.weights.linear(graph.rows(x, inputs), weight, op.has('bias') ? op.weight('bias') : undefined);
  const shape = graph.node('Concat', [graph.node('Shape', [x], { end: -1 }), graph.integers([outputs])], { axis: 0 });
  return graph.node('Reshape', [product, shape]);
}

function matmulOperand(op: OpContext, name: 'x' | 'y'): string {
  const rank = op.rank(name);
  if (!op.flag(`transpose_${name}`) || rank < 2) return op.value(name);
  return op.graph.transpose(op.value(name), [...range(rank - 2), rank - 1, rank - 2]);
}

function conv(op: OpContext): string {
  const axes = range(op.rank('x') - 2);
  const ones = axes.map(() => 1);
  const padding = op.text('pad_type', 'valid');
  if (padding !== 'valid' && padding !== 'custom') throw op.unsupported(`with ${padding} padding`);
  const amounts = padding === 'custom' ? op.numbers('pad', []) : [];
  return op.graph.node('Conv', [op.value('x'), op.value('weight'), ...op.values('bias')], {
    group: op.number('groups', 1),
    strides: op.numbers('strides', ones),
    dilations: op.numbers('dilations', ones),
    pads: startsThenEnds(amounts, axes.length),
  });
}

export const LINEAR: Record<string, Emitter> = {
  conv,
  linear,
  matmul: (op) => op.graph.node('MatMul', [matmulOperand(op, 'x'), matmulOperand(op, 'y')]),
};

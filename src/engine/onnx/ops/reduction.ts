import { type Emitter, fromStart, type OpContext, range } from './context.js';

function reduce(type: string): Emitter {
  return (op) => {
    const axes = op.graph.integers(op.numbers('axes', range(op.rank('x'))));
    return op.graph.node(type, [op.value('x'), axes], { keepdims: Number(op.flag('keep_dims')) });
  };
}

function layerNorm(op: OpContext): string {
  const { shape } = op.type('x');
  const axes = op.numbers('axes', range(shape.length)).map((axis) => fromStart(axis, shape.length));
  const first = shape.length - axes.length;
  if (axes.some((axis) => axis < first)) throw op.unsupported('over axes that are not the last ones');
  const normalized = shape.slice(first);
  const ones = (): string => op.graph.node('Expand', [op.graph.scalar(1), op.graph.integers(normalized)]);
  const inputs = [
    op.value('x'),
    op.has('gamma') ? op.value('gamma') : ones(),
    ...(op.has('beta') ? [op.value('beta')] : []),
  ];
  return op.graph.node('LayerNormalization', inputs, { axis: first, epsilon: { float: op.number('epsilon', 1e-5) } });
}

function cumsum(op: OpContext): string {
  const axis = op.graph.constant('int32', [], Int32Array.of(op.number('axis', 0)));
  return op.graph.node('CumSum', [op.value('x'), axis], {
    exclusive: Number(op.flag('exclusive')),
    reverse: Number(op.flag('reverse')),
  });
}

export const REDUCTION: Record<string, Emitter> = {
  cumsum,
  layer_norm: layerNorm,
  reduce_max: reduce('ReduceMax'),
  reduce_mean: reduce('ReduceMean'),
  reduce_sum: reduce('ReduceSum'),
  softmax: (op) => op.graph.node('Softmax', [op.value('x')], { axis: op.number('axis', -1) }),
};

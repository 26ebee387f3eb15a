import { type Emitter, fromStart, type OpContext, range, startsThenEnds } from './context.js';

const PAST_THE_END = 2 ** 31 - 1;

function stackAt(op: OpContext, axis: number): string {
  const parts = op.values('values').map((value) => op.graph.node('Unsqueeze', [value, op.graph.integers([axis])]));
  return op.graph.node('Concat', parts, { axis });
}

function concat(op: OpContext): string {
  const { graph } = op;
  const axis = fromStart(op.number('axis'), op.rank('values'));
  if (!op.flag('interleave')) return graph.node('Concat', op.values('values'), { axis });
  const first = op.value('values');
  const shape = [
    graph.node('Shape', [first], { end: axis }),
    graph.integers([-1]),
    graph.node('Shape', [first], { start: axis + 1 }),
  ];
  return graph.node('Reshape', [stackAt(op, axis + 1), graph.node('Concat', shape, { axis: 0 })]);
}

function gather(op: OpContext): string {
  if (op.number('batch_dims', 0) !== 0) throw op.unsupported('with batch_dims');
  const axis = fromStart(op.number('axis', 0), op.rank('x'));
  const indexes =
    op.type('indices').dtype === 'int32' ? op.value('indices') : op.graph.cast(op.value('indices'), 'int32');
  const table = op.constant('x');
  if (axis === 0 && table && table.kind !== 'text') return op.weights.gatherRows(table, indexes);
  return op.graph.node('Gather', [op.value('x'), indexes], { axis });
}

function fill(op: OpContext, shape: string): string {
  return op.graph.node('Expand', [op.has('value') ? op.value('value') : op.graph.scalar(0), shape]);
}

/** The amounts are for the last axes. */
function pad(op: OpContext): string {
  const { graph } = op;
  const mode = op.text('mode', 'constant');
  if (mode !== 'constant') throw op.unsupported(`in ${mode} mode`);
  const amounts = op.numbers('pad');
  const count = amounts.length / 2;
  return graph.node('Pad', [
    op.value('x'),
    graph.integers(startsThenEnds(amounts, count)),
    graph.scalar(op.number('constant_val', 0)),
    graph.integers(range(count).map((axis) => axis - count)),
  ]);
}

function reshape(op: OpContext): string {
  const shape = op.numbers('shape');
  // A zero copies a size of the input. At another rank, MIL and ONNX count from different ends.
  if (shape.includes(0) && shape.length !== op.rank('x')) throw op.unsupported('with a 0 in a shape of another rank');
  return op.graph.reshape(op.value('x'), shape);
}

function sliceByIndex(op: OpContext): string {
  const { graph } = op;
  const axes = range(op.rank('x'));
  const [begin, end] = [op.numbers('begin'), op.numbers('end')];
  const [stride, beginMask, endMask, squeezeMask] = ['stride', 'begin_mask', 'end_mask', 'squeeze_mask'].map((name) =>
    op.numbers(name, []),
  );
  const slices = axes.map((axis) => {
    const step = stride?.[axis] ?? 1;
    const start = beginMask?.[axis] ? (step > 0 ? 0 : -1) : (begin[axis] ?? 0);
    if (squeezeMask?.[axis]) return { start, stop: start + 1 || PAST_THE_END, step: 1 };
    return { start, stop: endMask?.[axis] ? Math.sign(step) * (PAST_THE_END - 1) : (end[axis] ?? 0), step };
  });
  const column = (key: 'start' | 'stop' | 'step'): string => graph.integers(slices.map((slice) => slice[key]));
  const sliced = graph.node('Slice', [
    op.value('x'),
    column('start'),
    column('stop'),
    graph.integers(axes),
    column('step'),
  ]);
  const squeezed = axes.filter((axis) => squeezeMask?.[axis]);
  return squeezed.length > 0 ? graph.node('Squeeze', [sliced, graph.integers(squeezed)]) : sliced;
}

/** A size of -1 takes the rest of its axis. */
function sliceBySize(op: OpContext): string {
  const { graph } = op;
  const sizes = op.numbers('size').map((size) => op.size(size < 0 ? PAST_THE_END : size));
  const begin = graph.integers(op.numbers('begin'));
  return graph.node('Slice', [
    op.value('x'),
    begin,
    graph.node('Add', [begin, graph.node('Concat', sizes, { axis: 0 })]),
  ]);
}

function split(op: OpContext): string[] {
  const count = op.operation.outputs.length;
  const axis = op.number('axis');
  if (!op.has('split_sizes')) return op.graph.nodes('Split', [op.value('x')], count, { axis, num_outputs: count });
  return op.graph.nodes('Split', [op.value('x'), op.graph.integers(op.numbers('split_sizes'))], count, { axis });
}

/** The axes come from the declared shape, since a free length of 1 must not be squeezed. */
function squeeze(op: OpContext): string {
  const { shape } = op.type('x');
  const axes = op.numbers('axes', range(shape.length)).filter((axis) => shape.at(axis) === 1);
  return axes.length > 0 ? op.graph.node('Squeeze', [op.value('x'), op.graph.integers(axes)]) : op.value('x');
}

function transpose(op: OpContext): string {
  const perm = op.numbers('perm');
  return op.graph.transpose(
    op.value('x'),
    perm.map((axis) => fromStart(axis, perm.length)),
  );
}

export const LAYOUT: Record<string, Emitter> = {
  concat,
  expand_dims: (op) => op.graph.node('Unsqueeze', [op.value('x'), op.graph.integers(op.numbers('axes'))]),
  fill: (op) => fill(op, op.graph.cast(op.value('shape'), 'int64')),
  fill_like: (op) => fill(op, op.graph.node('Shape', [op.value('ref_tensor')])),
  gather,
  pad,
  reshape,
  slice_by_index: sliceByIndex,
  slice_by_size: sliceBySize,
  split,
  squeeze,
  stack: (op) => stackAt(op, op.number('axis')),
  tile: (op) => op.graph.node('Tile', [op.value('x'), op.graph.integers(op.numbers('reps'))]),
  transpose,
};

import { InferenceSession } from 'onnxruntime-node';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Graph } from '../../dist/engine/onnx/graph.js';
import { Session } from '../../dist/engine/onnx/session.js';

function doubling() {
  const graph = new Graph();
  const x = graph.input('x', 'fp32', [1]);
  graph.output('y', 'fp32', graph.node('Add', [x, x]));
  return { bytes: graph.finish(), dataFolder: undefined };
}

test.each([
  ['Node', undefined, true],
  ['Electron', '45.0.0', false],
])('onnxruntime gets the threads, and its arena under %s', async (_, electron, enableCpuMemArena) => {
  const create = vi.spyOn(InferenceSession, 'create');
  process.versions.electron = electron;
  onTestFinished(() => void delete process.versions.electron);
  const session = await Session.create(doubling(), { weights: 'packed', threads: 3 });
  const { y } = await session.run({ x: { dtype: 'float32', shape: [1], data: Float32Array.of(21) } });
  await session.release();
  expect([...y.data]).toEqual([42]);
  expect(create.mock.lastCall[1]).toMatchObject({ intraOpNumThreads: 3, enableCpuMemArena });
});

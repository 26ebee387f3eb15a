import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { inLanes, lanesFor } from '../../dist/backends/lanes.js';

/** An engine whose passes end when the test says so. */
function heldEngine() {
  const passes = [];
  const run = (inputs) =>
    new Promise((resolve, reject) => passes.push({ inputs, end: () => resolve(inputs), fail: reject }));
  return { passes, run, close: vi.fn(async () => undefined) };
}

const inputsOf = ({ passes }) => passes.map(({ inputs }) => inputs);

test.each([
  [1, 16e9, 1, 1],
  [2, 16e9, 2, 1],
  [6, 16e9, 3, 2],
  [16, 16e9, 4, 4],
  [16, 2e9, 2, 8],
  [16, 0.5e9, 1, 16],
])('%i threads and %i bytes make %i lanes of %i', (given, bytes, count, threads) => {
  expect(lanesFor(given, bytes)).toEqual({ count, threads });
});

test('a lane is opened only for a pass that would wait, and the first to be free takes the next', async () => {
  const [first, second] = [heldEngine(), heldEngine()];
  const open = vi.fn(async () => second);
  const engine = inLanes(first, 2, open);
  const a = engine.run('a');
  await nextTurn();
  expect(open).not.toHaveBeenCalled();

  const others = ['b', 'c'].map((inputs) => engine.run(inputs));
  await nextTurn();
  second.passes[0].end();
  await nextTurn();
  expect([inputsOf(first), inputsOf(second), open.mock.calls.length]).toEqual([['a'], ['b', 'c'], 1]);

  const closing = engine.close();
  await expect(engine.run('d')).rejects.toMatchObject({ code: 'closed' });
  expect(first.close).not.toHaveBeenCalled();
  for (const pass of [second.passes[1], first.passes[0]]) pass.end();
  expect(await Promise.all([a, ...others])).toEqual(['a', 'b', 'c']);
  await closing;
  expect([first, second].map(({ close }) => close.mock.calls.length)).toEqual([1, 1]);
});

test('neither a failed pass nor a lane that does not load holds up the other passes', async () => {
  const first = heldEngine();
  const engine = inLanes(first, 2, () => Promise.reject(new Error('no memory')));
  const outcomes = Promise.allSettled([engine.run('a'), engine.run('b')]);
  await nextTurn();
  first.passes[0].fail('damaged');
  await nextTurn();
  first.passes[1].end();
  expect(await outcomes).toMatchObject([{ reason: 'damaged' }, { value: 'b' }]);
});

test('a lane that is still loading at the close is closed too', async () => {
  const [first, late] = [heldEngine(), heldEngine()];
  let loaded: (lane: object) => void;
  const engine = inLanes(first, 2, () => new Promise((resolve) => (loaded = resolve)));
  const calls = Promise.all([engine.run('a'), engine.run('b')]);
  for (const at of [0, 1]) await nextTurn().then(() => first.passes[at].end());
  await calls;
  const closing = engine.close();
  loaded(late);
  await closing;
  expect(late.close).toHaveBeenCalledOnce();
});

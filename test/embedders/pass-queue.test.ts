import { expect, test, vi } from 'vitest';
import { PassQueue } from '../../dist/embedders/pass-queue.js';

/** Pieces are strings here, and a piece's result is that string in capitals. */
function queueOf(passTokens, onPass = (_pieces) => undefined) {
  const passes = [];
  const queue = new PassQueue(passTokens, 1, async (pieces) => {
    passes.push(pieces);
    onPass(pieces);
    return pieces.map((piece) => piece.toUpperCase());
  });
  return { queue, passes };
}

test('results keep their order, while passes are filled from the longest piece down', async () => {
  const { queue, passes } = queueOf(6);
  const pieces = ['a', 'bbbb', 'ccccc', 'dd', 'eeeeeeeee'];
  expect(await queue.run(pieces)).toEqual(['A', 'BBBB', 'CCCCC', 'DD', 'EEEEEEEEE']);
  expect(passes).toEqual([['eeeeeeeee'], ['ccccc', 'a'], ['bbbb', 'dd']]);
});

test('calls share passes, and a short call does not wait for a long one', async () => {
  const { queue, passes } = queueOf(4);
  await Promise.all([queue.run(Array(5).fill('long')), queue.run(['a']), queue.run(['b'])]);
  expect(passes.slice(0, 3)).toEqual([['long'], ['a', 'b'], ['long']]);
});

test('an abort or a failed pass ends only its own call, and the rest of that call never runs', async () => {
  const stop = new AbortController();
  const { queue, passes } = queueOf(4, ([piece]) => {
    if (piece === 'stop') stop.abort();
    if (piece === 'fail') throw new Error('failed');
  });
  const calls = [queue.run(['stop', 'stop'], stop.signal), queue.run(['fail', 'fail']), queue.run(['fine'])];
  expect(await Promise.allSettled(calls)).toMatchObject([
    { reason: { code: 'aborted' } },
    { reason: { message: 'failed' } },
    { value: ['FINE'] },
  ]);
  expect(passes).toEqual([['stop'], ['fail'], ['fine']]);
});

test('with several passes under way, a call ends only when its slowest has', async () => {
  const finish = [];
  const queue = new PassQueue(1, 2, (pieces) => new Promise((resolve) => finish.push(() => resolve(pieces))));
  const onEnd = vi.fn();
  const call = queue.run(['a', 'b', 'c']).finally(onEnd);
  await vi.waitUntil(() => finish.length === 2);
  finish[1]();
  await vi.waitUntil(() => finish.length === 3);
  finish[2]();
  await new Promise(setImmediate);
  expect(onEnd).not.toHaveBeenCalled();
  finish[0]();
  expect(await call).toEqual(['a', 'b', 'c']);
});

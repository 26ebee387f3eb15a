import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inOrder } from '../../dist/runtime/in-order.js';
import { holds } from '../support/properties.js';

const same = async (item) => item;

function endless() {
  const seen = { read: 0, isClosed: false };
  async function* items() {
    try {
      for (;;) yield seen.read++;
    } finally {
      seen.isClosed = true;
    }
  }
  return { seen, items: items() };
}

test('results keep the order of the items, whichever finishes first', async () => {
  await holds(
    fc.asyncProperty(fc.array(fc.nat(4)), fc.integer({ min: 1, max: 5 }), async (delays, ahead) => {
      const work = async ([index, delay]) => {
        for (let step = 0; step < delay; step++) await turn();
        return index;
      };
      const results = [];
      for await (const result of inOrder(delays.entries(), work, { ahead })) results.push(result);
      expect(results).toEqual([...delays.keys()]);
    }),
    100,
  );
});

test('a slow reader holds the source back, and leaving closes it and aborts the work', async () => {
  const { seen, items } = endless();
  const signals = [];
  const results = inOrder(items, async (_, signal) => signals.push(signal), { ahead: 4 });
  await results.next();
  await turn();
  expect(seen.read).toBe(5);
  await results.return();
  await turn();
  expect(seen).toEqual({ read: 5, isClosed: true });
  expect(signals[4].aborted).toBe(true);
});

test('a silent source delays neither a ready result nor an abort', async () => {
  async function* stalls() {
    yield 'first';
    await new Promise(() => undefined);
  }
  const controller = new AbortController();
  const results = inOrder(stalls(), same, { signal: controller.signal });
  expect((await results.next()).value).toBe('first');
  const next = results.next();
  controller.abort();
  await expect(next).rejects.toMatchObject({ code: 'aborted' });
});

test("a source's failure comes after the results before it", async () => {
  function* fails() {
    yield 1;
    throw new Error('source broke');
  }
  const results = inOrder(fails(), same);
  expect((await results.next()).value).toBe(1);
  await expect(results.next()).rejects.toThrow('source broke');
});

test.each([
  ['texts', 'x'.repeat(2 ** 20), 2],
  ['requests', { state: { mail: ['x'.repeat(2 ** 20)] } }, 2],
  ['rows', { content: new Map([['body', 'x'.repeat(2 ** 20)]]) }, 2],
  ['short texts', 'x'.repeat(1000), 64],
])('of %s, only so many are read ahead', async (_, item, most) => {
  let [working, busiest] = [0, 0];
  const work = async () => {
    busiest = Math.max(busiest, ++working);
    await turn();
    return working--;
  };
  const results = [];
  for await (const result of inOrder(Array(70).fill(item), work)) results.push(result);
  expect([results.length, busiest]).toEqual([70, most]);
});

test('weighing an item neither follows a circle for ever nor runs a getter', async () => {
  const item = {
    get state() {
      throw new Error('not now');
    },
  };
  item.self = item;
  expect((await inOrder([item], same).next()).value).toBe(item);
});

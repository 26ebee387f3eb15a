import { expect, it } from 'vitest';
import { EnginePool, poolCapacity } from '../../dist/backends/engine-pool.js';

function loggingPool(capacity, fails = () => false) {
  const log = [];
  const pool = new EnginePool(capacity, async (name) => {
    if (fails()) throw new Error('no memory');
    log.push(`+${name}`);
    return { close: async () => log.push(`-${name}`) };
  });
  return { pool, log };
}

it('frees the least recently used engine before it loads another', async () => {
  const { pool, log } = loggingPool(2);
  for (const name of 'abacab') await pool.get(name);
  await pool.close();
  expect(log.join(' ')).toBe('+a +b -b +c -c +b -a -b');
});

it('tries a failed load again', async () => {
  let tries = 0;
  const { pool, log } = loggingPool(1, () => tries++ === 0);
  await expect(pool.get('a')).rejects.toThrow('no memory');
  await pool.get('a');
  expect(log).toEqual(['+a']);
});

it('holds what fits a third of the memory, from one to six', () => {
  expect([2, 8, 16, 128].map((gigabytes) => poolCapacity(1e9, gigabytes * 2 ** 30))).toEqual([1, 2, 5, 6]);
});

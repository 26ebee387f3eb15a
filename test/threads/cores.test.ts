import { afterEach, expect, test, vi } from 'vitest';
import { Kev } from '../../dist/index.js';
import { WorkerClient } from '../../dist/threads/client.js';
import { threadCount, usableCores } from '../../dist/threads/cores.js';
import { twinModelDir } from '../support/fixtures.js';

afterEach(() => void vi.unstubAllEnvs());

const V1 = '5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n';
const v1Quota = (quota) => ({ 'cpu/cpu.cfs_quota_us': `${quota}\n`, 'cpu/cpu.cfs_period_us': '100000\n' });

// The files' formats are from the kernel's cgroup-v2.rst and sched-bwc.rst.
test.each([
  ['no cgroups', '', {}, 32],
  ['no limit', '0::/\n', { 'cpu.max': 'max 100000\n' }, 32],
  ['docker --cpus 2', '0::/\n', { 'cpu.max': '200000 100000\n' }, 2],
  ['a tenth of a core', '0::/\n', { 'cpu.max': '10000 100000\n' }, 1],
  ['more than the host has', '0::/\n', { 'cpu.max': '6400000 100000\n' }, 32],
  ['a tighter parent', '0::/a/b\n', { 'a/b/cpu.max': '800000 100000\n', 'a/cpu.max': '150000 50000\n' }, 3],
  ['version 1', V1, v1Quota(400000), 4],
  ['version 1 with no limit', V1, v1Quota(-1), 32],
])('the cores of a host with 32, under %s', (_, groups, files, expected) => {
  const read = (path) => (path === '/proc/self/cgroup' ? groups : (files[path.replace('/sys/fs/cgroup/', '')] ?? ''));
  expect(usableCores(32, read)).toBe(expected);
});

test('the option comes before KEV_THREADS, which must be a count', () => {
  vi.stubEnv('KEV_THREADS', ' 7 ');
  expect([threadCount(undefined), threadCount(3)]).toEqual([7, 3]);
  vi.stubEnv('KEV_THREADS', 'all');
  expect(() => threadCount(undefined)).toThrow('KEV_THREADS is "all"; set it to a whole number from 1 to 1024');
});

test('the count reaches the engine', async () => {
  const calls = vi.spyOn(WorkerClient.prototype, 'call');
  await (await Kev.load({ modelDir: twinModelDir('qwen2-e8'), engine: 'portable', threads: 3 })).close();
  expect(calls).toHaveBeenCalledWith('load', expect.objectContaining({ graph: 'fast', threads: 3 }), undefined);
});

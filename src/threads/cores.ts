import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { posix } from 'node:path';
import { KevError } from '../core/errors.js';
import { quote } from '../core/wording.js';

export const MOST_THREADS = 1024;

const CGROUPS = '/sys/fs/cgroup';

/** The option, else `KEV_THREADS`, else the cores that this process may keep busy. */
export function threadCount(given: number | undefined): number {
  const text = process.env.KEV_THREADS?.trim();
  if (given !== undefined || !text) return given ?? usableCores();
  const count = Number(text);
  if (Number.isInteger(count) && count >= 1 && count <= MOST_THREADS) return count;
  throw new KevError(
    'invalid_option',
    `KEV_THREADS is ${quote(text)}; set it to a whole number from 1 to ${MOST_THREADS}`,
  );
}

/** Node 20 reports the host's cores inside a container, where threads beyond the quota only make each other wait. */
export function usableCores(cores = availableParallelism(), read = readOrEmpty): number {
  const quotas = ['0::/', ...read('/proc/self/cgroup').split('\n')].flatMap((line) => {
    const [, controllers, group = '/'] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    if (controllers === '') return upwards(group).map((each) => read(posix.join(CGROUPS, each, 'cpu.max')).split(' '));
    if (!controllers?.split(',').includes('cpu')) return [];
    return upwards(group).map((each) =>
      ['quota', 'period'].map((part) => read(posix.join(CGROUPS, 'cpu', each, `cpu.cfs_${part}_us`))),
    );
  });
  // No limit is spelt "max" in version 2, and -1 in version 1.
  const limits = quotas.map(([quota, period]) => Number(quota) / Number(period)).filter((limit) => limit > 0);
  return Math.max(1, Math.round(Math.min(cores, ...limits)));
}

/** A group's parents limit it too, and a container may see its own group as the root. */
function upwards(group: string): string[] {
  return group === '/' ? [group] : [group, ...upwards(posix.dirname(group))];
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

import { setTimeout as sleep } from 'node:timers/promises';

/** Longer than the wait between a load and its packing. */
const QUIET_MS = 1500;
const QUIET_CPU_MS = 100;

/** Resolves once this process is idle, and so has packed the weights of every model that it has loaded. */
export async function weightsPacked() {
  for (;;) {
    const before = process.cpuUsage();
    await sleep(QUIET_MS);
    const { user, system } = process.cpuUsage(before);
    if ((user + system) / 1000 < QUIET_CPU_MS) return;
  }
}

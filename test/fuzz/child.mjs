// Judges inputs in a process of its own, which run.mjs can outlive.
import { judge, loadTarget } from './judge.mjs';

const MOST_CPU_SECONDS = 3;
const MOST_BYTES = 2 ** 30;

Error.stackTraceLimit = 20;

const [name, folder] = process.argv.slice(2);
const target = await loadTarget(name);

function excessSince(start) {
  if (process.cpuUsage(start).user > MOST_CPU_SECONDS * 1e6) return `it took over ${MOST_CPU_SECONDS} s of CPU`;
  // A buffer that was never written to is not resident.
  const bytes = Math.max(process.resourceUsage().maxRSS * 1024, process.memoryUsage().arrayBuffers);
  return bytes > MOST_BYTES ? `it took over ${MOST_BYTES / 2 ** 30} GiB of memory` : undefined;
}

process.on('message', async (input) => {
  const start = process.cpuUsage();
  const verdict = await judge(target, input, folder).then(
    (outcome) => ({ outcome }),
    (error) => ({ fault: error.stack }),
  );
  const excess = excessSince(start);
  process.send(excess ? { fault: excess, isSpent: true } : verdict);
});
process.send('ready');

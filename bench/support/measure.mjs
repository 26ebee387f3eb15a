import { availableParallelism, cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function milliseconds(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/**
 * Runs every contender once a round, so that a noisy machine slows all alike, and gives each one's median.
 * A contender returns its own measurement. The first round warms up and is not counted.
 */
export async function interleave(contenders, rounds) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, measure] of Object.entries(contenders)) {
      // Thread pools spin for a moment after their work, which would slow the next contender.
      await sleep(100);
      const sample = await measure();
      if (round > 0) samples[name].push(sample);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

export function printMachine() {
  console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}\n`);
}

/** As Markdown, ready for docs/performance.md. */
export function printTable(header, rows) {
  const lines = [header, header.map((_, column) => (column === 0 ? '---' : '--:')), ...rows];
  console.log(`${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n`);
}

export const times = (ratio) => `${ratio.toFixed(2)}×`;
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export function modelDirArgument() {
  const [, script, modelDir] = process.argv;
  if (modelDir) return modelDir;
  console.error(`usage: node ${script} MODEL_DIR`);
  process.exit(2);
}

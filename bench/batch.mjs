// The batch command against the library's throughput, and its peak memory as the input grows.
// usage: node bench/batch.mjs [--model-dir DIR] [--rows 1000] [--rounds 5] [--memory-rows 10000]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { Kev } from '../dist/index.js';
import { interleave, milliseconds, percent, printMachine, printTable, times } from './support/measure.mjs';
import { freshWords } from './support/requests.mjs';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const REPORT_PEAK = `import { isMainThread } from 'node:worker_threads';
if (isMainThread) process.on('exit', () => console.log(process.resourceUsage().maxRSS));`;
const questions = { team: { type: 'choice', criteria: { billing: null, delivery: null, account: null } } };

const { values: flags } = parseArgs({
  options: {
    'model-dir': { type: 'string' },
    rows: { type: 'string', default: '1000' },
    rounds: { type: 'string', default: '5' },
    'memory-rows': { type: 'string', default: '10000' },
  },
});
const modelDir = flags['model-dir'];
const dir = mkdtempSync(join(tmpdir(), 'kev-bench-'));
const [input, set, output] = ['rows.csv', 'set.json', 'out.jsonl'].map((name) => join(dir, name));
const statesOf = (count) => Array.from({ length: count }, () => freshWords(16).trim());

/** A whole run of the command, from a CSV to a file. */
async function runBatch(count) {
  const rows = statesOf(count).map((state, index) => `${index},${state}\n`);
  writeFileSync(input, `id,text\n${rows.join('')}`);
  const args = ['batch', input, '--questions', set, '--column', 'text', '--out', output];
  const hook = ['--import', `data:text/javascript,${encodeURIComponent(REPORT_PEAK)}`];
  const start = performance.now();
  const child = spawn(process.execPath, [...hook, CLI, ...args, ...(modelDir ? ['--model-dir', modelDir] : [])], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [peakKiB, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const ms = performance.now() - start;
  const written = readFileSync(output, 'utf8').split('\n').length - 1;
  if (status !== 0 || written !== count) throw new Error(`batch exited with ${status} after ${written} rows`);
  return { ms, peakMiB: Number(peakKiB) / 1024 };
}

async function throughput(count, rounds) {
  const kev = await Kev.load({ modelDir });
  const ms = await interleave(
    {
      library() {
        const requests = statesOf(count).map((state) => ({ state, questions }));
        return milliseconds(() => Promise.all(requests.map((request) => kev.decide(request))));
      },
      batch: async () => (await runBatch(count + 1)).ms,
      start: async () => (await runBatch(1)).ms,
    },
    rounds,
  ).finally(() => kev.close());
  const row = (name, time) => [name, ((count * 1000) / time).toFixed(1), percent(ms.library / time)];
  printTable(
    [`${count} rows`, 'rows/s', 'of the library'],
    [
      row('library, loaded, all calls at once', ms.library),
      row('batch, less the time of a one-row run', ms.batch - ms.start),
      row('batch, with its start', ms.batch),
    ],
  );
}

async function memory(count) {
  const [small, large] = [await runBatch(count), await runBatch(10 * count)];
  printTable(
    ['rows', 'peak MiB', 'ratio'],
    [
      [count, small.peakMiB.toFixed(0), times(1)],
      [10 * count, large.peakMiB.toFixed(0), times(large.peakMiB / small.peakMiB)],
    ],
  );
}

try {
  writeFileSync(set, JSON.stringify(questions));
  printMachine();
  if (Number(flags.rows) > 0) await throughput(Number(flags.rows), Number(flags.rounds));
  if (Number(flags['memory-rows']) > 0) await memory(Number(flags['memory-rows']));
} finally {
  rmSync(dir, { recursive: true });
}

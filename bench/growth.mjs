// How time and peak memory grow, as one process answers ever larger requests. Each precision has a process of its own.
import { execFileSync } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { readFileSync } from 'node:fs';
import { Kev } from '../dist/index.js';
import { median, milliseconds, printMachine, printTable } from './support/measure.mjs';
import { decideExactly, sized } from './support/requests.mjs';
import { twinArguments } from './support/twin.mjs';

const PRECISIONS = ['fp32', 'int8'];
const CASES = {
  '40 tokens': { state: 10 },
  '128 tokens, mean of 8': { state: 98, repeats: 8 },
  '5 questions on 300 tokens': { state: 300, questions: 5 },
  '1,280 tokens': { state: 1250 },
  '50 questions on 300 tokens': { state: 300, questions: 50 },
  '8,192 tokens': { state: 8162 },
};

/** Returns a function that gives the most that this process and its children have held together. Linux only. */
function watchMemory() {
  const children = new Set();
  subscribe('child_process', ({ process: child }) => children.add(child.once('exit', () => children.delete(child))));
  const bytesOf = ({ pid }) =>
    1024 * Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0);
  let peak = 0;
  setInterval(() => {
    peak = Math.max(
      peak,
      [...children].reduce((total, child) => total + bytesOf(child), process.memoryUsage.rss()),
    );
  }, 20).unref();
  return () => Math.max(peak, process.resourceUsage().maxRSS * 1024);
}

async function measure({ options, cases }) {
  const peakBytes = watchMemory();
  const kev = await Kev.load(options);
  const results = [];
  for (const { state, questions = 1, repeats = 1 } of cases) {
    const elapsed = await milliseconds(async () => {
      for (let repeat = 0; repeat < repeats; repeat++)
        await decideExactly(kev, sized(state, questions, 30), state + 30 * questions);
    });
    results.push({ seconds: elapsed / repeats / 1000, peakGb: peakBytes() / 1e9 });
  }
  await kev.close();
  return results;
}

const inOwnProcess = (job) =>
  JSON.parse(
    execFileSync(process.execPath, [process.argv[1]], { env: { ...process.env, GROWTH_JOB: JSON.stringify(job) } }),
  );

if (process.env.GROWTH_JOB) console.log(JSON.stringify(await measure(JSON.parse(process.env.GROWTH_JOB))));
else {
  const { shape, modelDir, rounds } = twinArguments(1);
  const runs = PRECISIONS.map((precision) => {
    const options = { modelDir, engine: 'portable', precision };
    // The one-time check and the cached files are not part of any case.
    inOwnProcess({ options, cases: [CASES['40 tokens']] });
    return Array.from({ length: rounds }, () => inOwnProcess({ options, cases: Object.values(CASES) }));
  });
  const cells = (index) =>
    runs.flatMap((results) =>
      ['seconds', 'peakGb'].map((key) => median(results.map((cases) => cases[index][key])).toFixed(2)),
    );
  printMachine();
  printTable(
    [shape, ...PRECISIONS.flatMap((precision) => [`${precision}, seconds`, 'Peak GB so far'])],
    Object.keys(CASES).map((name, index) => [name, ...cells(index)]),
  );
}

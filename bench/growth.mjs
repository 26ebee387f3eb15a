// How time and peak memory grow with tokens and questions. Each case runs in a process of its own.
import { execFileSync } from 'node:child_process';
import { Kev } from '../dist/index.js';
import { milliseconds, modelDirArgument, printMachine, printTable } from './support/measure.mjs';
import { decideExactly, sized } from './support/requests.mjs';

const CASES = {
  '128 tokens': { state: 98, questions: 1 },
  '1,280 tokens': { state: 1250, questions: 1 },
  '8,192 tokens': { state: 8162, questions: 1 },
  '5 questions on 300 tokens': { state: 300, questions: 5 },
  '50 questions on 300 tokens': { state: 300, questions: 50 },
  '128 tokens, 100 times': { state: 98, questions: 1, repeats: 100 },
  '128 tokens, int8': { state: 98, questions: 1, options: { precision: 'int8' } },
  '128 tokens, faithful': { state: 98, questions: 1, options: { graph: 'faithful' } },
};

const modelDir = modelDirArgument();
const load = (options) => Kev.load({ modelDir, engine: 'portable', ...options });

async function measure({ state, questions, repeats = 1, options }) {
  const kev = await load(options);
  await kev.decide(sized(20));
  const elapsed = await milliseconds(async () => {
    for (let repeat = 0; repeat < repeats; repeat++)
      await decideExactly(kev, sized(state, questions, 30), state + 30 * questions);
  });
  return [(elapsed / repeats / 1000).toFixed(2), ((process.resourceUsage().maxRSS * 1024) / 1e9).toFixed(2)];
}

const inOwnProcess = (name) => JSON.parse(execFileSync(process.execPath, [process.argv[1], modelDir, name]));

const only = process.argv[3];
if (only) console.log(JSON.stringify(await measure(CASES[only])));
else {
  // The one-time check and the int8 file are not part of any case.
  inOwnProcess('128 tokens, int8');
  printMachine();
  printTable(
    ['Request', 'Seconds', 'Peak GB'],
    Object.keys(CASES).map((name) => [name, ...inOwnProcess(name)]),
  );
}

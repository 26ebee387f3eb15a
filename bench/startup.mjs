// From process start to the answer, on a second run.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { interleave, modelDirArgument, printMachine, printTable, times } from './support/measure.mjs';

const cwd = fileURLToPath(new URL('..', import.meta.url));
const modelDir = modelDirArgument();

/** The time to the first output. The next contender starts only when this one has exited. */
async function untilOutput(args) {
  const start = performance.now();
  const child = spawn(process.execPath, args, { cwd, stdio: ['ignore', 'pipe', 'ignore'] });
  let elapsed;
  child.stdout.on('data', () => {
    elapsed ??= performance.now() - start;
  });
  const [status] = await once(child, 'close');
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited with ${status}`);
  return elapsed;
}

const node =
  (...args) =>
  () =>
    untilOutput(args);
const command = (...flags) =>
  node('dist/cli/main.js', '--request-json', 'examples/ticket.json', '--engine', 'portable', ...flags);
const script = (source, ...args) =>
  node('--input-type=module', '-e', `import { readFileSync } from 'node:fs'; ${source} console.log('done');`, ...args);

const plainLoad = `
  import { Kev } from 'kev-serve';
  const kev = await Kev.load({ modelDir: process.argv[1], engine: 'portable' });
  await kev.decide(readFileSync('examples/ticket.json', 'utf8'));`;

const ms = await interleave(
  {
    'the command': command('--model-dir', modelDir),
    'a plain load and one answer': script(plainLoad, modelDir),
  },
  7,
);
const [quick, plain] = Object.values(ms);
printMachine();
printTable(
  ['Case', 'Median ms'],
  Object.entries(ms).map(([name, value]) => [name, value.toFixed(0)]),
);
console.log(`The command is ${times(plain / quick)} faster than a plain load.`);

// A question to a running server against Node's own start, and grep against the library, on the starter.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { startServer } from './support/http-load.mjs';
import { interleave, milliseconds, printMachine, printTable, times } from './support/measure.mjs';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const CLI = 'dist/cli/main.js';
const [ROUNDS, GREP_ROUNDS, LINES] = [30, 3, 500];
const DISK = 'Is this about a disk error?';
const LIBRARY = `
  import { readFileSync } from 'node:fs';
  import { Kev } from 'kev-serve';
  const kev = await Kev.load();
  const lines = readFileSync(0, 'utf8').trimEnd().split('\\n');
  for await (const { answers } of kev.stream(lines, { q: { type: 'noul', instructions: '${DISK}' } })) console.log(answers.q.noul);
  await kev.close();`;
// Extra certificates would slow every start alike, and flatter the ratio.
const { NODE_EXTRA_CA_CERTS: _, KEV_SERVER: __, ...env } = process.env;

function timed(args, input = '') {
  return milliseconds(async () => {
    const child = spawn(process.execPath, args, { cwd: ROOT, env, stdio: ['pipe', 'pipe', 'ignore'] });
    child.stdout.resume();
    child.stdin.on('error', () => undefined).end(input);
    const [status] = await once(child, 'close');
    if (status !== 0) throw new Error(`node ${args.join(' ')} exited with ${status}`);
  });
}

function compare(title, ms) {
  const [[base, baseMs]] = Object.entries(ms);
  const rows = Object.entries(ms).map(([name, value]) => [name, value.toFixed(0), times(value / baseMs)]);
  printTable([title, 'Median ms', `Times as long as ${base}`], rows);
}

// No two texts are the same, so that no cache answers.
let count = 0;
const message = () => `WIN a prize of ${++count} dollars`;
const log = () =>
  Array.from({ length: LINES }, (_, n) =>
    n % 10 ? `INFO user ${++count} logged in\n` : `ERROR cannot read sector ${++count} of the disk\n`,
  ).join('');

const server = await startServer();
const remote = ['--server', server.url];
printMachine();
const calls = {
  '`node -e 0`': () => timed(['-e', '0']),
  '`ask --server`': () => timed([CLI, 'ask', 'Is this spam?', ...remote], message()),
  '`ask --server`, a set': () => timed([CLI, 'ask', '--questions', 'examples/triage.json', ...remote], message()),
};
compare('One call', await interleave(calls, ROUNDS));
const greps = {
  '`kev.stream`': () => timed(['--input-type=module', '-e', LIBRARY], log()),
  '`grep`': () => timed([CLI, 'grep', DISK], log()),
  '`grep --server`': () => timed([CLI, 'grep', DISK, ...remote], log()),
};
compare(`${LINES} lines, from the start`, await interleave(greps, GREP_ROUNDS));
await server.stop();

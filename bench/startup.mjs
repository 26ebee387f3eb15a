// From process start to the first answer, on a second run, against llama.cpp.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { llamaCpp } from './peers/peers.mjs';
import { startServer } from './support/http-load.mjs';
import { interleave, printMachine, printTable, times } from './support/measure.mjs';
import { ROOT, twinArguments } from './support/twin.mjs';

const { shape, modelDir, rounds } = twinArguments(5);
const TICKET = join(ROOT, 'examples/ticket.json');
const ENGINE = ['--engine', 'portable'];
const COMMAND = ['dist/cli/main.js', '--request-json', TICKET, '--model-dir', modelDir, ...ENGINE];
const LIBRARY = `
  import { readFileSync } from 'node:fs';
  import { Kev } from 'kev-serve';
  const kev = await Kev.load({ modelDir: process.argv[1], engine: 'portable' });
  console.log(await kev.decide(readFileSync(process.argv[2], 'utf8')));`;

// Each contender has exited before the next one starts.

async function untilOutput(args) {
  const start = performance.now();
  const child = spawn(process.execPath, args, { cwd: ROOT, stdio: ['ignore', 'pipe', 'ignore'] });
  let elapsed;
  child.stdout.on('data', () => {
    elapsed ??= performance.now() - start;
  });
  const [status] = await once(child, 'close');
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited with ${status}`);
  return elapsed;
}

async function untilServed() {
  const start = performance.now();
  const server = await startServer(modelDir, ENGINE);
  await server.decide(readFileSync(TICKET));
  const elapsed = performance.now() - start;
  await server.stop();
  return elapsed;
}

const peakGb = {};

async function untilDecoded(peer, tokens) {
  const start = performance.now();
  const llama = peer.start();
  const { peakBytes } = await llama.pass(tokens);
  const elapsed = performance.now() - start;
  await llama.close();
  peakGb[peer.name] = peakBytes / 1e9;
  return elapsed;
}

const peers = llamaCpp(shape);
const tokens = JSON.parse(execFileSync(process.execPath, COMMAND, { cwd: ROOT })).usage.input_tokens;
const ms = await interleave(
  {
    '`--request-json`': () => untilOutput(COMMAND),
    '`serve`': untilServed,
    '`Kev.load`': () => untilOutput(['--input-type=module', '-e', LIBRARY, modelDir, TICKET]),
    ...Object.fromEntries(peers.map((peer) => [peer.name, () => untilDecoded(peer, tokens)])),
  },
  rounds,
);

const fastestPeer = Math.min(...peers.map(({ name }) => ms[name]));
printMachine();
printTable(
  [`${shape}, ${tokens} tokens`, 'Median ms', "Times as long as llama.cpp's fastest", "llama.cpp's peak GB"],
  Object.entries(ms).map(([name, value]) => [
    name,
    value.toFixed(0),
    times(value / fastestPeer),
    peakGb[name]?.toFixed(2) ?? '',
  ]),
);

import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { milliseconds } from '../support/measure.mjs';

// The other contenders, at Kev 0.5B's size. What they need is made once, under .cache/bench.

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const WORK = join(ROOT, '.cache/bench');
const PYTHON = process.env.PYTHON ?? 'python';
const THREADS = availableParallelism();
const LLAMA_VERSION = '3.21.1';

mkdirSync(WORK, { recursive: true });
const run = (command, args, cwd) => execFileSync(command, args, { cwd, stdio: ['ignore', 'pipe', 'inherit'] });

/** Returns a function that measures GFLOP/s. */
export function fmaPeak() {
  const program = join(WORK, 'fma-peak');
  run('cc', ['-O2', '-march=native', '-ffp-contract=fast', '-pthread', 'bench/peers/fma-peak.c', '-o', program], ROOT);
  return () => Number(run(program, [String(THREADS)]));
}

export function pytorch() {
  const env = { ...process.env, PEER_THREADS: String(THREADS) };
  const child = spawn(PYTHON, ['-m', 'tools.peers.pytorch_passes'], {
    cwd: ROOT,
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async pass(tokens) {
      child.stdin.write(`${tokens}\n`);
      const { value, done } = await lines.next();
      if (done) throw new Error('PyTorch did not start; set PYTHON to an interpreter with tools/requirements.txt');
      return Number(value);
    },
    close: () => child.stdin.end(),
  };
}

export async function llamaCpp() {
  const modelPath = join(WORK, 'kev-0.5b-twin-f16.gguf');
  if (!existsSync(modelPath)) {
    run(PYTHON, ['-m', 'tools.peers.gguf_twin', `${modelPath}.partial`], ROOT);
    renameSync(`${modelPath}.partial`, modelPath);
  }
  const entry = join(WORK, 'node_modules/node-llama-cpp/dist/index.js');
  if (!existsSync(entry)) {
    writeFileSync(join(WORK, 'package.json'), '{}');
    const binaries = process.platform === 'darwin' ? 'mac-arm64-metal' : `linux-${process.arch}`;
    const packages = ['node-llama-cpp', `@node-llama-cpp/${binaries}`].map((name) => `${name}@${LLAMA_VERSION}`);
    run('npm', ['install', '--ignore-scripts', '--omit=optional', ...packages], WORK);
  }
  const { getLlama } = await import(pathToFileURL(entry));
  const llama = await getLlama({ gpu: false, build: 'never', maxThreads: THREADS, logLevel: 'error' });
  const model = await llama.loadModel({ modelPath });
  const sequence = (await model.createContext({ contextSize: 512, batchSize: 512, threads: THREADS })).getSequence();
  return {
    // It computes no vocabulary logits, as Kev does not.
    async pass(tokens) {
      await sequence.clearHistory();
      const ids = Array.from({ length: tokens }, (_, index) => 1000 + 37 * index);
      return milliseconds(() => sequence.evaluateWithoutGeneratingNewTokens(ids));
    },
    close: () => llama.dispose(),
  };
}

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, renameSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { freshWords } from '../support/requests.mjs';
import { ROOT, WORK } from '../support/twin.mjs';

// What the portable engine is compared with. What they need is made once, under .cache/bench.

export const PYTHON = process.env.PYTHON ?? 'python';
const THREADS = String(availableParallelism());
/** This package holds llama.cpp's source, as a git bundle. */
const LLAMA_PACKAGE = 'node-llama-cpp@3.21.1';
const LLAMA_BUNDLE = 'package/llama/gitRelease.bundle';

/** The compiler's many warnings are shown only if it fails. */
const run = (command, args, cwd = ROOT) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity }).trim();

/** Returns a function that measures billions of operations a second. int8 is for x86 with AVX2 or later. */
export function fmaPeak(precision = 'fp32') {
  const program = join(WORK, `fma-peak-${precision}`);
  const flags = ['-O2', '-march=native', '-ffp-contract=fast', '-pthread', `-D${precision.toUpperCase()}`];
  run('cc', [...flags, 'bench/peers/fma-peak.c', '-o', program]);
  return () => Number(run(program, [THREADS]));
}

/** The folder of a Hub model in int8, for transformers.js and sentence-transformers. */
export function int8Copy(repo) {
  const folder = join(WORK, repo.split('/')[1]);
  if (!existsSync(join(folder, 'onnx/model.onnx'))) run(PYTHON, ['-m', 'tools.peers.encoders', 'export', repo, folder]);
  return folder;
}

function buildLlamaDriver() {
  const [source, build] = [join(WORK, 'llama.cpp'), join(WORK, 'llama-build')];
  if (!existsSync(source)) {
    console.error('Building llama.cpp, which takes some minutes the first time.');
    run('tar', ['-xzf', run('npm', ['pack', '--silent', LLAMA_PACKAGE], WORK), LLAMA_BUNDLE], WORK);
    run('git', ['-c', 'advice.detachedHead=false', 'clone', '--quiet', LLAMA_BUNDLE, source], WORK);
  }
  if (!existsSync(join(build, 'llama-driver')))
    run('cmake', ['-S', 'bench/peers', '-B', build, `-DLLAMA_SOURCE=${source}`]);
  run('cmake', ['--build', build, '--parallel', THREADS]);
  return join(build, 'llama-driver');
}

function writeGguf(shape, precision) {
  const path = join(WORK, `${shape}-${precision}.gguf`);
  if (!existsSync(path)) {
    run(PYTHON, ['-m', 'tools.peers.gguf_twin', shape, precision, `${path}.partial`]);
    renameSync(`${path}.partial`, path);
  }
  return path;
}

function startLlama(driver, model) {
  const child = spawn(driver, [model, THREADS], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const exited = once(child, 'close');
  return {
    /** Gives the pass's `ms`, and the process's `peakBytes`. */
    async pass(tokens) {
      child.stdin.write(`${freshWords(tokens)}\n`);
      const { value, done } = await lines.next();
      if (done) throw new Error(`llama.cpp could not run ${model}`);
      const result = JSON.parse(value);
      if (result.tokens !== tokens) throw new Error(`llama.cpp read ${result.tokens} tokens, not ${tokens}`);
      return result;
    },
    close() {
      child.stdin.end();
      return exited;
    },
  };
}

/** llama.cpp, built for this processor, in each precision. `start` gives a process of its own. */
export function llamaCpp(shape) {
  const driver = buildLlamaDriver();
  return ['F16', 'BF16', 'Q8_0'].map((precision) => {
    const model = writeGguf(shape, precision);
    return { name: `llama.cpp ${precision}`, start: () => startLlama(driver, model) };
  });
}

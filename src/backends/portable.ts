import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { throwIfAborted } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import { inOwnWorker, openEngine, startLoaded } from '../engine/onnx/client.js';
import type { GraphChoice, PortableOptions } from '../engine/onnx/serve-programs.js';
import type { ProgramPath } from '../mlpackage/package.js';
import { ensureEntry } from '../store/cache-entry.js';
import { packageFingerprint } from '../store/fingerprint.js';
import type { Backend, BackendOptions } from './backend.js';

/** Raise it when a fast graph or its check changes, so that packages are checked again. */
const CHECK_VERSION = 1;

export function portableBackend(options: BackendOptions): Backend {
  const { units, precision, notify } = options;
  if (units === 'cpu-gpu' || units === 'cpu-ne') {
    const hardware = units === 'cpu-gpu' ? 'GPU' : 'Neural Engine';
    notify(`the portable engine cannot use the ${hardware}, so units ${units} run on the CPU`);
  }
  const isFaithful = options.graph === 'faithful';
  return {
    servedBy: { engine: 'portable', units: 'cpu', graph: 'faithful', precision },
    hardware: 'the portable engine, units cpu',
    // fp16 weights are widened to fp32.
    memoryPerWeightByte: 2,
    async open({ checkTensors, ...program }) {
      const engine = await openEngine(await loadingPlan(program, isFaithful ? 'faithful' : 'unpadded', options));
      try {
        checkTensors?.(engine.description);
        return engine;
      } catch (error) {
        await engine.close();
        throw error;
      }
    },
    async openFastGraph<Job, Result>(program: ProgramPath, script: URL) {
      if (isFaithful || (await checkedGraph(program, script, options)) !== 'fast') return undefined;
      const worker = await startLoaded(await loadingPlan(program, 'fast', options), script);
      return { run: (job: Job) => worker.call('run', job) as Promise<Result>, close: () => worker.close() };
    },
  };
}

async function loadingPlan(
  program: ProgramPath,
  graph: GraphChoice['graph'],
  options: BackendOptions,
): Promise<PortableOptions> {
  const int8Path = options.precision === 'int8' ? await int8Weights(program, options) : undefined;
  throwIfAborted(options.signal);
  options.onPhase('loading');
  return { ...program, graph, weights: options.isOneShot ? 'streamed' : 'packed', int8Path };
}

/** The check is slow, so its result is cached. Two processes that start together check once. */
async function checkedGraph(program: ProgramPath, script: URL, options: BackendOptions): Promise<GraphChoice['graph']> {
  const { cacheDir, signal, onPhase, notify } = options;
  let checking: Promise<GraphChoice> | undefined;
  const check = (): Promise<GraphChoice> => {
    if (!checking) onPhase('checking');
    checking ??= inOwnWorker((worker) => worker.call('chooseGraph', program), script);
    return checking;
  };
  const file = (folder: string): string => join(folder, 'verdict.json');
  const choice: GraphChoice = await ensureEntry({
    path: join(cacheDir, 'verdicts', 'v1', `${await cacheKey(program, options)}-${CHECK_VERSION}`),
    build: async (folder) => writeFile(file(folder), JSON.stringify(await check())),
    signal,
  }).then(
    async (entry) => JSON.parse(await readFile(file(entry.path), 'utf8')),
    (error) => {
      if (!(error instanceof KevError && ['cache_unwritable', 'disk_full'].includes(error.code))) throw error;
      notify(`the package is checked at every start, because ${error.message}`);
      return check();
    },
  );
  if (choice.graph === 'faithful') {
    const name = basename(program.packagePath);
    notify(`${name} runs faithfully, slower and at its exported length, because ${choice.reason}`);
  }
  return choice.graph;
}

async function int8Weights(program: ProgramPath, options: BackendOptions): Promise<string> {
  const file = (folder: string): string => join(folder, 'weights.bin');
  const entry = await ensureEntry({
    path: join(options.cacheDir, 'int8', 'v1', await cacheKey(program, options)),
    signal: options.signal,
    build(folder) {
      options.onPhase('quantizing');
      return inOwnWorker((worker) => worker.call('quantize', { ...program, int8Path: file(folder) }));
    },
  });
  return file(entry.path);
}

async function cacheKey({ packagePath, functionName }: ProgramPath, options: BackendOptions): Promise<string> {
  const fingerprint = await packageFingerprint(packagePath, options.cacheDir, options.signal);
  return functionName ? `${fingerprint}-${functionName}` : fingerprint;
}

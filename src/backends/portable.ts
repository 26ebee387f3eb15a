import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { throwIfAborted } from '../core/abort.js';
import { outsideAsar } from '../core/asar.js';
import { KevError } from '../core/errors.js';
import type { Precision } from '../core/options.js';
import { inOwnWorker, openEngine, startLoaded } from '../engine/onnx/client.js';
import type { GraphChoice, PortableOptions, PortableProgram } from '../engine/onnx/serve-programs.js';
import type { SavedFile } from '../files/saved.js';
import type { ProgramPath } from '../mlpackage/package.js';
import { ensureEntry } from '../store/cache-entry.js';
import { isWritable } from '../store/derived-files.js';
import { identify, packageFingerprint } from '../store/fingerprint.js';
import { usableMemory } from '../store/memory.js';
import { listPackage } from '../store/package-tree.js';
import type { Backend, BackendOptions } from './backend.js';
import { inLanes, lanesFor } from './lanes.js';

const isCacheFault = (error: unknown): error is KevError =>
  error instanceof KevError && ['cache_unwritable', 'disk_full'].includes(error.code);

/** With units cpu-gpu, every program runs on the GPU or fails. */
export async function portableBackend(options: BackendOptions): Promise<Backend> {
  const { precision, notify } = options;
  if (options.units === 'cpu-ne') {
    notify('the portable engine cannot use the Neural Engine, so units cpu-ne run on the CPU');
  }
  const units = options.units === 'cpu-gpu' ? 'cpu-gpu' : 'cpu';
  if (units === 'cpu-gpu' && precision === 'int8') {
    throw new KevError('invalid_option', 'precision int8 runs only on the CPU; leave out --precision or --units');
  }
  const isFaithful = options.graph === 'faithful';
  // int8 weights are kept in the cache.
  const usual = (await isWritable(options.cacheDir)) ? 'int8' : 'fp32';
  const encoderPrecision = isFaithful || units === 'cpu-gpu' ? undefined : (precision ?? usual);
  return {
    servedBy: { engine: 'portable', units, graph: 'faithful', precision: precision ?? 'fp32' },
    hardware: `the portable engine, units ${units}`,
    // fp16 weights are widened to fp32.
    memoryPerWeightByte: 2,
    // One is made ready while the other runs.
    passesPerCall: 2,
    encoderPrecision,
    async open({ checkTensors, canBeUnpadded, isEncoder: given, prefersInt8, isSmall, ...program }) {
      const isEncoder = given && encoderPrecision !== undefined;
      const graph = isFaithful || !canBeUnpadded ? 'faithful' : 'unpadded';
      const planIn = (own: Precision | undefined) =>
        loadingPlan({ ...program, isEncoder }, graph, { ...options, precision: own });
      const plan = await planIn(isEncoder && prefersInt8 ? encoderPrecision : precision).catch((error) => {
        if (precision || !isCacheFault(error)) throw error;
        notify(`${basename(program.packagePath)} runs in fp32, which is slower, because ${error.message}`);
        return planIn('fp32');
      });
      const hasLanes = isSmall && options.throughput && units === 'cpu';
      const { count, threads } = hasLanes
        ? lanesFor(plan.threads, usableMemory())
        : { count: 1, threads: plan.threads };
      const open = () => openEngine({ ...plan, threads }, options.requireUnchanged);
      // A lane may load long after the first, which is the only one that the caller watches.
      const openLane = async () => {
        options.requireUnchanged?.();
        return open();
      };
      const engine = await open();
      try {
        checkTensors?.(engine.description);
        return { ...(count > 1 ? inLanes(engine, count, openLane) : engine), units };
      } catch (error) {
        await engine.close();
        throw error;
      }
    },
    async openFastGraph<Job, Result>(program: ProgramPath, script: URL, checkVersion: string, facts?: unknown) {
      if (isFaithful || (await checkedGraph(program, { script, checkVersion, facts }, options)) !== 'fast')
        return undefined;
      const plan = { ...(await loadingPlan(program, 'fast', options, [checkVersion, facts])), facts };
      const worker = await startLoaded(plan, options.requireUnchanged, script);
      return { run: (job: Job) => worker.call('run', job) as Promise<Result>, close: () => worker.close() };
    },
  };
}

/** `recognisedBy` is what else the translation depends on. */
async function loadingPlan(
  program: PortableProgram,
  graph: GraphChoice['graph'],
  options: BackendOptions,
  recognisedBy?: unknown,
): Promise<PortableOptions> {
  const int8Path = options.precision === 'int8' ? await int8Weights(program, options) : undefined;
  throwIfAborted(options.signal);
  options.onPhase('loading');
  const saved =
    graph === 'faithful'
      ? undefined
      : await translationFile(program, int8Path, [graph, recognisedBy], options).catch(() => undefined);
  // int8 would magnify the last bits in which the two modes differ, and an encoder is quick to pack.
  const weights = options.isOneShot && !(program.isEncoder && int8Path) ? 'streamed' : 'packed';
  return { ...program, graph, weights, threads: options.threads, onGpu: options.units === 'cpu-gpu', int8Path, saved };
}

/** It names the weight file by its path, so it is kept by path, until that package, kev-serve or Node changes. */
async function translationFile(
  program: ProgramPath,
  int8Path: string | undefined,
  settings: unknown,
  { cacheDir }: BackendOptions,
): Promise<SavedFile> {
  const own = outsideAsar(fileURLToPath(import.meta.url), existsSync);
  const paths = [
    own,
    ...(int8Path ? [int8Path] : []),
    ...(await listPackage(program)).files.map((file) => file.realPath),
  ];
  const stamps = await Promise.all(paths.map(async (path) => [path, await identify(path)]));
  const source = { ...program, packagePath: resolve(program.packagePath), int8Path };
  const name = createHash('sha256').update(JSON.stringify(source)).digest('hex');
  return {
    path: join(cacheDir, 'translations', 'v1', name),
    stamp: JSON.stringify([process.version, stamps, settings]),
  };
}

/** The check is slow, so its result is cached. Two processes that start together check once. */
async function checkedGraph(
  program: ProgramPath,
  { script, checkVersion, facts }: { script: URL; checkVersion: string; facts: unknown },
  options: BackendOptions,
): Promise<GraphChoice['graph']> {
  const { threads, onPhase, notify } = options;
  let checking: Promise<GraphChoice> | undefined;
  const check = (): Promise<GraphChoice> => {
    if (!checking) onPhase('checking');
    checking ??= inOwnWorker((worker) => worker.call('chooseGraph', { ...program, threads, facts }), script);
    return checking;
  };
  const file = (folder: string): string => join(folder, 'verdict.json');
  const choice: GraphChoice = await ensureEntry({
    path: join(options.cacheDir, 'verdicts', 'v1', `${await cacheKey(program, options)}-${checkVersion}`),
    build: async (folder) => writeFile(file(folder), JSON.stringify(await check())),
    signal: options.signal,
  }).then(
    async (entry) => JSON.parse(await readFile(file(entry.path), 'utf8')),
    (error) => {
      if (!isCacheFault(error)) throw error;
      notify(`the package is checked at every start, because ${error.message}`);
      return check();
    },
  );
  if (choice.graph === 'faithful') {
    const name = basename(program.packagePath);
    notify(`${name} runs as it was published, which is slower and reads shorter texts, because ${choice.reason}`);
  }
  return choice.graph;
}

async function int8Weights(program: PortableProgram, options: BackendOptions): Promise<string> {
  const file = (folder: string): string => join(folder, 'weights.bin');
  const entry = await ensureEntry({
    path: join(
      options.cacheDir,
      'int8',
      'v1',
      `${await cacheKey(program, options)}-${program.isEncoder ? 'encoder' : 'rotated'}3`,
    ),
    signal: options.signal,
    build(folder) {
      options.onPhase('quantizing');
      return inOwnWorker((worker) => worker.call('quantize', { ...program, int8Path: file(folder) }));
    },
  });
  return file(entry.path);
}

async function cacheKey({ functionName, ...source }: ProgramPath, options: BackendOptions): Promise<string> {
  const fingerprint = await packageFingerprint(source, options.cacheDir, options.signal);
  return functionName ? `${fingerprint}-${functionName}` : fingerprint;
}

import { basename, join } from 'node:path';
import { throwIfAborted } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import type { Engine } from '../engine/engine.js';
import {
  examinePackage,
  openDecoder,
  openEngine,
  type PortableOptions,
  quantizePackage,
  type Verdict,
} from '../engine/onnx/portable-engine.js';
import { ensureEntry } from '../store/cache-entry.js';
import { packageFingerprint } from '../store/fingerprint.js';
import { rememberedVerdict } from '../store/verdicts.js';
import type { RunnerOptions } from './open-runner.js';
import type { Program, ProgramLoader } from './program-loader.js';
import { decoderRunner, type Runner, rowRunner } from './runner.js';

/** Raise it when the recogniser, the fast graph or the check changes, so that packages are checked again. */
const CHECK_VERSION = 1;
const PLACE = 'the portable engine, units cpu';

/** The faithful translation, as a plain engine. */
export function openPortableEngine({ packagePath, functionName }: Program): Promise<Engine> {
  return openEngine({ packagePath, functionName, graph: 'faithful', weights: 'packed' });
}

export function portableLoader(options: RunnerOptions): ProgramLoader {
  noteUnusedUnits(options);
  return {
    servedBy: { engine: 'portable', units: 'cpu', graph: 'faithful', precision: options.precision },
    place: PLACE,
    // fp16 weights are widened to fp32.
    memoryPerWeightByte: 2,
    load: async (program) => openEngine(await loadingPlan({ ...options, ...program }, 'faithful')),
  };
}

export async function openPortableRunner(options: RunnerOptions): Promise<Runner> {
  noteUnusedUnits(options);
  const graph = options.graph === 'faithful' ? 'faithful' : await checkedGraph(options);
  const plan = await loadingPlan(options, graph);
  const servedBy = { engine: 'portable', units: 'cpu', graph, precision: options.precision } as const;
  if (graph === 'fast') return decoderRunner(await openDecoder(plan), servedBy, PLACE);
  const engine = await openEngine(plan);
  try {
    return rowRunner(engine, servedBy, PLACE);
  } catch (error) {
    await engine.close();
    throw error;
  }
}

function noteUnusedUnits({ units, notify }: RunnerOptions): void {
  if (units !== 'cpu-gpu' && units !== 'cpu-ne') return;
  const hardware = units === 'cpu-gpu' ? 'GPU' : 'Neural Engine';
  notify(`the portable engine cannot use the ${hardware}, so units ${units} run on the CPU`);
}

async function loadingPlan(options: RunnerOptions & Program, graph: Verdict['graph']): Promise<PortableOptions> {
  const { packagePath, functionName } = options;
  const int8Path = options.precision === 'int8' ? await int8Weights(options) : undefined;
  throwIfAborted(options.signal);
  options.onPhase('loading');
  return { packagePath, functionName, graph, weights: options.isOneShot ? 'streamed' : 'packed', int8Path };
}

async function checkedGraph({
  packagePath,
  cacheDir,
  signal,
  onPhase,
  notify,
}: RunnerOptions): Promise<Verdict['graph']> {
  let checking: Promise<Verdict> | undefined;
  const check = (): Promise<Verdict> => {
    if (!checking) onPhase('checking');
    checking ??= examinePackage(packagePath);
    return checking;
  };
  const key = `${await packageFingerprint(packagePath, cacheDir, signal)}-${CHECK_VERSION}`;
  const verdict = await rememberedVerdict(cacheDir, key, check, signal).catch((error) => {
    if (!(error instanceof KevError && ['cache_unwritable', 'disk_full'].includes(error.code))) throw error;
    notify(`the package is checked at every start, because ${error.message}`);
    return check();
  });
  if (verdict.graph === 'faithful') {
    notify(`${basename(packagePath)} runs faithfully, slower and at its exported length, because ${verdict.reason}`);
  }
  return verdict.graph;
}

async function int8Weights(options: RunnerOptions & Program): Promise<string> {
  const { packagePath, functionName, cacheDir, signal, onPhase } = options;
  const fingerprint = await packageFingerprint(packagePath, cacheDir, signal);
  const file = (folder: string): string => join(folder, 'weights.bin');
  const entry = await ensureEntry({
    path: join(cacheDir, 'int8', 'v1', functionName ? `${fingerprint}-${functionName}` : fingerprint),
    signal,
    build(folder) {
      onPhase('quantizing');
      return quantizePackage({ packagePath, functionName, int8Path: file(folder) });
    },
  });
  return file(entry.path);
}

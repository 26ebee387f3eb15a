import { basename, join } from 'node:path';
import { throwIfAborted } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import type { Engine } from '../engine/engine.js';
import {
  examinePackage,
  openDecoder,
  openEngine,
  quantizePackage,
  type Verdict,
} from '../engine/onnx/portable-engine.js';
import { ensureEntry } from '../store/cache-entry.js';
import { packageFingerprint } from '../store/fingerprint.js';
import { rememberedVerdict } from '../store/verdicts.js';
import type { RunnerOptions } from './open-runner.js';
import { decoderRunner, type Runner, rowRunner } from './runner.js';

/** Raise it when the recogniser, the fast graph or the check changes, so that packages are checked again. */
const CHECK_VERSION = 1;
const PLACE = 'the portable engine, units cpu';

/** The faithful translation, as a plain engine. */
export function openPortableEngine({ packagePath }: { packagePath: string }): Promise<Engine> {
  return openEngine({ packagePath, graph: 'faithful', weights: 'packed' });
}

export async function openPortableRunner(options: RunnerOptions): Promise<Runner> {
  const { packagePath, precision, units, notify } = options;
  if (units === 'cpu-gpu' || units === 'cpu-ne') {
    const hardware = units === 'cpu-gpu' ? 'GPU' : 'Neural Engine';
    notify(`the portable engine cannot use the ${hardware}, so units ${units} run on the CPU`);
  }
  const graph = options.graph === 'faithful' ? 'faithful' : await checkedGraph(options);
  const int8Path = precision === 'int8' ? await int8Weights(options) : undefined;
  throwIfAborted(options.signal);
  options.onPhase('loading');

  const weights = options.isOneShot ? 'streamed' : 'packed';
  const servedBy = { engine: 'portable', units: 'cpu', graph, precision } as const;
  const plan = { packagePath, graph, weights, int8Path } as const;
  if (graph === 'fast') return decoderRunner(await openDecoder(plan), servedBy, PLACE);
  const engine = await openEngine(plan);
  try {
    return rowRunner(engine, servedBy, PLACE);
  } catch (error) {
    await engine.close();
    throw error;
  }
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

async function int8Weights({ packagePath, cacheDir, signal, onPhase }: RunnerOptions): Promise<string> {
  const file = (folder: string): string => join(folder, 'weights.bin');
  const entry = await ensureEntry({
    path: join(cacheDir, 'int8', 'v1', await packageFingerprint(packagePath, cacheDir, signal)),
    signal,
    build(folder) {
      onPhase('quantizing');
      return quantizePackage(packagePath, file(folder));
    },
  });
  return file(entry.path);
}

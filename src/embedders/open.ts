import type { BackendOptions } from '../backends/backend.js';
import { chooseEngine, openBackend } from '../backends/index.js';
import { asKevError } from '../core/errors.js';
import type { EngineName, LoadOptions } from '../core/options.js';
import { cacheDir } from '../store/cache-dir.js';
import { embedderNamed, MINILM } from '../store/catalogue.js';
import { threadCount } from '../threads/cores.js';
import { bertNetwork, readSettings } from './bert/folder.js';
import { openChecked } from './checked.js';
import { locateEncoder } from './locate.js';
import { minilmNetwork } from './minilm/network.js';
import type { Network } from './pooled-embedder.js';
import type { Embedder } from './types.js';

/** `name` is one from the catalogue, or a Hub id with an optional `@revision`. */
export async function openEmbedder(name: string, options: LoadOptions, signal: AbortSignal): Promise<Embedder> {
  const { onProgress, onNotice: notify = () => undefined } = options;
  const network = await networkOf(name, { ...options, signal, onNotice: notify });
  const hasFallback = options.engine !== 'coreml';
  async function open(engine: EngineName): Promise<Embedder> {
    const own: BackendOptions = {
      units: engine === 'coreml' ? (options.units ?? 'all') : 'cpu',
      precision: engine === 'portable' ? options.precision : undefined,
      graph: options.graph,
      threads: threadCount(options.threads),
      cacheDir: cacheDir(options.cacheDir),
      isOneShot: false,
      throughput: options.throughput,
      hasFallback,
      signal,
      onPhase: (phase) => onProgress?.({ phase }),
      notify,
    };
    return openChecked(network, await openBackend(engine, own), own);
  }

  const engine = chooseEngine(options.engine);
  const embedder = await open(engine).catch(async (cause) => {
    if (engine === 'portable' || !hasFallback || signal.aborted) throw cause;
    // These networks are small enough for the portable engine, wherever that loads.
    const portable = await open('portable').catch(() => Promise.reject(cause));
    notify(`${network.id} runs on the portable engine, because ${asKevError(cause).message}`);
    return portable;
  });
  onProgress?.({ phase: 'ready' });
  return embedder;
}

async function networkOf(name: string, options: LoadOptions): Promise<Network> {
  if (name === MINILM) return minilmNetwork();
  const folder = await locateEncoder(name, {
    ...options,
    notify: options.onNotice,
    onDownload: (bytes, totalBytes) => options.onProgress?.({ phase: 'downloading', bytes, totalBytes }),
  });
  const settings = await readSettings(folder);
  const entry = embedderNamed(name);
  const bert = { folder, settings, cacheDir: cacheDir(options.cacheDir) };
  return bertNetwork(entry?.name ?? settings.repo, bert, entry?.usesMiddleLayer ?? true);
}

import type { Backend, BackendOptions, Program } from '../backends/backend.js';
import { chooseEngine, openBackend } from '../backends/index.js';
import { abortable, onAbort, throwIfAborted } from '../core/abort.js';
import type { EngineName, LoadOptions } from '../core/options.js';
import { formatCount } from '../core/wording.js';
import type { ModelFolder, Runner } from '../families/family.js';
import { readPackage } from '../mlpackage/package.js';
import { cacheDir } from '../store/cache-dir.js';
import { type ModelIdentity, readCalibration, temperatureFor } from '../store/calibration.js';
import { BUNDLED } from '../store/catalogue.js';
import { threadCount } from '../threads/cores.js';
import { type Encoder, openEncoder } from '../tokenizer/encoder.js';
import type { RequestText } from '../tokenizer/serve-encoder.js';
import { FileWatch } from './file-watch.js';
import { embedderModelFor, graphAskedFor, locateModel, modelThatMade } from './locate-model.js';
import { notice } from './notice.js';

export interface LoadedModel {
  readonly name: string;
  readonly encoder: Encoder;
  readonly runner: Runner;
  readonly files: FileWatch;
  /** For calls that name none. */
  readonly temperature: number;
  /** A hash of all that decides the logits. */
  fingerprint(): Promise<string>;
  close(): Promise<void>;
}

/** Users' taught files, which choose the model where the options do not, and must fit the one that is loaded. */
export interface MadeOnModel {
  readonly files: readonly {
    readonly path: string;
    readonly model: ModelIdentity | undefined;
    readonly temperature: number;
  }[];
  /** One was fitted on the model's vectors in fp32, and must keep its answers. */
  readonly hasFirstVersion: boolean;
  /** Throws if they were made on another. */
  checkModel(model: ModelIdentity): void;
}

/** With `onlyRequest`, that request is checked first, and the model is loaded for a quick start. */
export async function loadModel(
  options: LoadOptions,
  onlyRequest?: RequestText,
  taught?: MadeOnModel,
): Promise<LoadedModel> {
  const { signal, onProgress, onNotice: notify = notice } = options;
  throwIfAborted(signal);
  onProgress?.({ phase: 'reading' });
  const onDownload = (bytes: number, totalBytes: number): void =>
    onProgress?.({ phase: 'downloading', bytes, totalBytes });
  const calibration = options.calibration === undefined ? undefined : await readCalibration(options.calibration);
  const choice = { ...options, onDownload, notify };
  const taughtOn = taught?.files.find(({ model }) => model);
  const made = calibration ?? taughtOn;
  const named = made ? modelThatMade(made.path, made.model?.fingerprint, choice) : options.model;
  const model = named ?? embedderModelFor(taughtOn?.model?.name, choice);
  const folder = await locateModel({ ...choice, model, forGraph: graphAskedFor(options) });
  const engine = chooseEngine(options.engine);
  const cacheRoot = cacheDir(options.cacheDir);
  const threads = threadCount(options.threads);
  const files = await FileWatch.of(folder.parts);
  const requireUnchanged = (): void => files.requireUnchanged();
  let hashing: Promise<string> | undefined;
  const fingerprint = (): Promise<string> => (hashing ??= folder.fingerprint(cacheRoot).finally(requireUnchanged));

  // The two load side by side. When the load fails, whichever succeeds is closed.
  const failure = new AbortController();
  const stopListening = onAbort(signal, () => failure.abort(signal?.reason));
  const openingEncoder = openEncoder(folder.encoder, onlyRequest, requireUnchanged, cacheRoot);
  const backendOptions: BackendOptions = {
    units: options.units ?? (engine === 'coreml' ? folder.units : 'cpu'),
    precision: options.precision ?? (taught?.hasFirstVersion ? 'fp32' : undefined),
    graph: options.graph,
    threads,
    requireUnchanged,
    cacheDir: cacheRoot,
    isOneShot: onlyRequest !== undefined,
    throughput: options.throughput,
    signal: failure.signal,
    onPhase: (phase) => failure.signal.aborted || onProgress?.({ phase }),
    notify,
  };
  const watchedFolder: typeof folder = { ...folder, open: (backend, own) => folder.open(watched(backend, files), own) };
  const openingRunner =
    engine === 'coreml' && BUNDLED.has(folder.name ?? '')
      ? import('./bundled-on-coreml.js').then(({ openBundled }) =>
          openBundled(watchedFolder, openingEncoder, backendOptions, options),
        )
      : openRunner(watchedFolder, engine, backendOptions);
  openingRunner.catch(() => undefined);
  try {
    // Waiting in a fixed order gives the same error every time.
    const encoder = await abortable(openingEncoder, signal);
    const runner = await abortable(openingRunner, signal);
    const name = folder.name ?? encoder.loaded.name ?? folder.plainName;
    const temperature = calibration
      ? temperatureFor(calibration, { name, fingerprint: await fingerprint() }, notify)
      : (options.temperature ?? encoder.loaded.temperature);
    taught?.checkModel({ name, fingerprint: await fingerprint() });
    if (taught?.files.some((file) => file.temperature !== temperature) && (calibration || options.temperature)) {
      notify("the temperature does not apply to a taught file's answers, which are calibrated already");
    }
    if ((options.maxTokens ?? 0) > runner.window.tokens) {
      notify(
        `this model reads at most ${formatCount(runner.window.tokens)} tokens at once here, so the higher cap has no effect`,
      );
    }
    requireUnchanged();
    onProgress?.({ phase: 'ready' });
    const close = async (): Promise<void> => {
      await Promise.all([runner.close(), encoder.close()]);
      files.close();
    };
    return { name, encoder, runner, files, temperature, fingerprint, close };
  } catch (error) {
    failure.abort();
    files.close();
    for (const opening of [openingEncoder, openingRunner]) opening.then((part) => part.close()).catch(() => undefined);
    throw error;
  } finally {
    stopListening();
  }
}

/** Families load some programs only when a request first needs them. All else of the backend is inherited. */
function watched(backend: Backend, files: FileWatch): Backend {
  return Object.assign(Object.create(backend), { open: (program: Program) => files.load(() => backend.open(program)) });
}

async function openRunner(folder: ModelFolder, engine: EngineName, options: BackendOptions): Promise<Runner> {
  const backend = await openBackend(engine, options).catch(async (error) => {
    // A fault of the package comes first: no other engine would mend it.
    for (const program of (await folder.programs()).slice(0, 1)) await readPackage(program);
    throw error;
  });
  return folder.open(backend, options);
}

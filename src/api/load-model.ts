import { abortable, onAbort, throwIfAborted } from '../core/abort.js';
import { grouped } from '../core/wording.js';
import { type Encoder, openEncoder, type RequestText } from '../encoder/encoder.js';
import { cacheDir } from '../store/cache-dir.js';
import { packageFingerprint } from '../store/fingerprint.js';
import { hybridFingerprint } from '../store/hybrid-folder.js';
import { defaultUnits, locateModel, plainName } from '../store/model-folder.js';
import { notice } from './notice.js';
import { chooseEngine, openRunner } from './open-runner.js';
import type { Runner } from './runner.js';
import type { LoadOptions } from './types.js';

export interface LoadedModel {
  readonly name: string;
  readonly packagePath: string;
  readonly encoder: Encoder;
  readonly runner: Runner;
  /** For calls that name none. */
  readonly temperature: number;
  /** A hash of the content of the package, or of all those that make up the model. */
  fingerprint(): Promise<string>;
}

/** With `onlyRequest`, that request is checked first, and the model is loaded for a quick start. */
export async function loadModel(options: LoadOptions, onlyRequest: RequestText | undefined): Promise<LoadedModel> {
  const { signal, onProgress, onNotice: notify = notice } = options;
  throwIfAborted(signal);
  onProgress?.({ phase: 'reading' });
  const onDownload = (bytes: number, totalBytes: number): void =>
    onProgress?.({ phase: 'downloading', bytes, totalBytes });
  const folder = await locateModel({ ...options, onDownload, notify });
  const { modelDir, packagePath, hybrid } = folder;
  const engine = chooseEngine(options.engine);
  const cacheRoot = cacheDir(options.cacheDir);
  const fingerprint = (): Promise<string> =>
    hybrid ? hybridFingerprint(hybrid, cacheRoot) : packageFingerprint(packagePath, cacheRoot);

  // The two load side by side. When the load fails, whichever succeeds is closed.
  const failure = new AbortController();
  const stopListening = onAbort(signal, () => failure.abort(signal?.reason));
  const openingEncoder = openEncoder({ modelDir, stated: hybrid?.settings, firstRequest: onlyRequest });
  const openingRunner = openRunner(engine, {
    packagePath,
    hybrid,
    units: options.units ?? (engine === 'coreml' ? defaultUnits(folder) : 'cpu'),
    precision: options.precision ?? 'fp32',
    graph: options.graph,
    cacheDir: cacheRoot,
    isOneShot: onlyRequest !== undefined,
    signal: failure.signal,
    onPhase: (phase) => failure.signal.aborted || onProgress?.({ phase }),
    notify,
  });
  openingRunner.catch(() => undefined);
  try {
    // Waiting in a fixed order gives the same error every time.
    const encoder = await abortable(openingEncoder, signal);
    const runner = await abortable(openingRunner, signal);
    const name = folder.name ?? encoder.loaded.name ?? plainName(folder);
    const temperature =
      options.calibration === undefined
        ? (options.temperature ?? encoder.loaded.temperature)
        : await calibratedTemperature(options.calibration, { name, fingerprint: await fingerprint() });
    if ((options.maxTokens ?? 0) > runner.window.tokens) {
      notify(
        `this model reads at most ${grouped(runner.window.tokens)} tokens a row here, so the higher cap has no effect`,
      );
    }
    onProgress?.({ phase: 'ready' });
    return { name, packagePath, encoder, runner, temperature, fingerprint };
  } catch (error) {
    failure.abort();
    for (const opening of [openingEncoder, openingRunner]) opening.then((part) => part.close()).catch(() => undefined);
    throw error;
  } finally {
    stopListening();
  }
}

async function calibratedTemperature(path: string, model: { name: string; fingerprint: string }): Promise<number> {
  return (await import('../store/calibration.js')).readCalibration(path, model);
}

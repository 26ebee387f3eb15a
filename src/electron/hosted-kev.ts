import { existsSync } from 'node:fs';
import type { DecisionRequest, DecisionResult, Questions } from '../api/types.js';
import { abortable, throwIfAborted } from '../core/abort.js';
import { outsideAsar } from '../core/asar.js';
import { KevError } from '../core/errors.js';
import type { DecideOptions, LoadOptions, ModelInfo, TokenCount } from '../core/options.js';
import { notice } from '../loading/notice.js';
import { checkDecideOptions, checkLoadOptions } from '../runtime/options.js';
import { SupervisedWorker } from '../threads/supervised.js';
import type { Host, HostEvent, HostOptions } from './host.js';
import { inUtilityProcess, type MainProcess, mainProcess } from './utility-process.js';
import { toWire } from './wire.js';

/**
 * `Kev` for Electron's main process. The model lives in a utility process, so a crash there costs only the calls in
 * flight: they fail with `host_crashed`, and the next call loads the model again.
 */
export class HostedKev implements AsyncDisposable {
  readonly info: ModelInfo;
  readonly #host: SupervisedWorker<Host>;
  readonly #main: MainProcess;

  /** Call it once the app is ready. `onProgress` also hears the load that follows a crash. */
  static async load(options: LoadOptions = {}): Promise<HostedKev> {
    checkLoadOptions(options);
    const { signal, onProgress, onNotice = notice, ...hostOptions } = options;
    const onEvent = (event: HostEvent): void =>
      'progress' in event ? onProgress?.(event.progress) : onNotice(event.notice);
    const main = await mainProcess(options.download);
    const start = inUtilityProcess(main, onEvent);
    throwIfAborted(signal);
    const script = new URL('./host.js', import.meta.url);
    const starting = SupervisedWorker.start<Host>(
      { script, name: 'kev-serve', deathCode: 'host_crashed', options: withRealPaths(hostOptions), start },
      signal,
    );
    return new HostedKev(await unlessQuitting(main, () => abortable(starting, signal, (host) => host.close())), main);
  }

  private constructor(host: SupervisedWorker<Host>, main: MainProcess) {
    this.#host = host;
    this.#main = main;
    this.info = Object.freeze({ ...host.loaded, served_by: Object.freeze(host.loaded.served_by) });
  }

  decide<const Asked extends Questions = Questions>(
    request: DecisionRequest<Asked> | string,
    options: DecideOptions = {},
  ): Promise<DecisionResult<Asked>> {
    return this.#call('decide', request, options) as Promise<DecisionResult<Asked>>;
  }

  countTokens(request: DecisionRequest | string, options: DecideOptions = {}): Promise<TokenCount> {
    return this.#call('countTokens', request, options) as Promise<TokenCount>;
  }

  /** Refuses new calls, finishes those under way, then ends the utility process. It may be called again. */
  close(): Promise<void> {
    return this.#host.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #call(method: 'decide' | 'countTokens', request: unknown, given: DecideOptions): Promise<unknown> {
    checkDecideOptions(given);
    const { signal, ...options } = given;
    throwIfAborted(signal);
    const wire = toWire(request, options);
    return unlessQuitting(this.#main, () => abortable(this.#host.call(method, wire, signal), signal));
  }
}

async function unlessQuitting<Result>(main: MainProcess, call: () => Promise<Result>): Promise<Result> {
  try {
    if (!main.isQuitting()) return await call();
  } catch (error) {
    if (!main.isQuitting()) throw error;
  }
  throw new KevError('closed', 'the app is quitting, so the model is closed');
}

function withRealPaths(options: HostOptions): HostOptions {
  const real = (path: string | undefined): string | undefined => path && outsideAsar(path, existsSync);
  // What `teach` returned has a method, which cannot cross to another process.
  const taught = [options.taught ?? []]
    .flat()
    .map((each) => (typeof each === 'string' ? outsideAsar(each, existsSync) : { json: each.json, path: each.path }));
  return { ...options, taught, modelDir: real(options.modelDir), package: real(options.package) };
}

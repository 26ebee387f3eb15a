import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { checkIterable, outcomesOf, toArray } from '../api/outcomes.js';
import { withSave } from '../api/taught.js';
import type {
  Content,
  DecisionOutcome,
  DecisionRequest,
  DecisionResult,
  Example,
  Labelling,
  Questions,
  Taught,
} from '../api/types.js';
import { abortable, throwIfAborted } from '../core/abort.js';
import { outsideAsar } from '../core/asar.js';
import { KevError } from '../core/errors.js';
import type { DecideOptions, LabelOptions, LoadOptions, ModelInfo, TeachOptions, TokenCount } from '../core/options.js';
import { notice } from '../loading/notice.js';
import { checkDecideOptions, checkLoadOptions, checkTeachOptions } from '../runtime/options.js';
import { SupervisedWorker } from '../threads/supervised.js';
import type { CallHost, Host, HostEvent, HostOptions } from './host.js';
import { hostedLabelling } from './hosted-labelling.js';
import { inUtilityProcess, type MainProcess, mainProcess } from './utility-process.js';
import { toWire } from './wire.js';

type Listeners = Map<string, TeachOptions['onLearning']>;

/**
 * `Kev` for Electron's main process. The model lives in a utility process, so a crash there costs only the calls in
 * flight: they fail with `host_crashed`, and the next call loads the model again.
 */
export class HostedKev implements AsyncDisposable {
  readonly info: ModelInfo;
  readonly #host: SupervisedWorker<Host>;
  readonly #main: MainProcess;
  readonly #maxQueue: number | undefined;
  /** The `onLearning` of each call to `teach` that is under way. */
  readonly #teaching: Listeners;

  /** Call it once the app is ready. `onProgress` also hears the load that follows a crash. */
  static async load(options: LoadOptions = {}): Promise<HostedKev> {
    checkLoadOptions(options);
    const { signal, onProgress, onNotice = notice, ...hostOptions } = options;
    const teaching: Listeners = new Map();
    const onEvent = (event: HostEvent): void => {
      if ('progress' in event) onProgress?.(event.progress);
      else if ('notice' in event) onNotice(event.notice);
      else teaching.get(event.teaching)?.(event.question, event.share);
    };
    const main = await mainProcess(options.download);
    throwIfAborted(signal);
    const plan = {
      script: new URL('./host.js', import.meta.url),
      name: 'kev-serve',
      deathCode: 'host_crashed',
      options: withRealPaths(hostOptions),
      start: inUtilityProcess(main, onEvent),
    } as const;
    const start = () => abortable(SupervisedWorker.start<Host>(plan, signal), signal, (host) => host.close());
    return new HostedKev(await unlessQuitting(main, start), main, options.maxQueue, teaching);
  }

  private constructor(
    host: SupervisedWorker<Host>,
    main: MainProcess,
    maxQueue: number | undefined,
    teaching: Listeners,
  ) {
    this.#host = host;
    this.#main = main;
    this.#maxQueue = maxQueue;
    this.#teaching = teaching;
    this.info = Object.freeze({ ...host.loaded, served_by: Object.freeze(host.loaded.served_by) });
  }

  decide<const Asked extends Questions = Questions>(
    request: DecisionRequest<Asked> | string,
    options: DecideOptions = {},
  ): Promise<DecisionResult<Asked>> {
    return this.#request('decide', request, options) as Promise<DecisionResult<Asked>>;
  }

  /** Answers many requests, in their order. One that fails gets an `error`, and the others go on. */
  async decideMany<const Asked extends Questions = Questions>(
    requests: Iterable<DecisionRequest<Asked> | string>,
    options?: DecideOptions,
  ): Promise<DecisionOutcome<Asked>[]> {
    return toArray(outcomesOf(requests, (request, own) => this.decide(request, own), options, this.#maxQueue));
  }

  /** Asks the same questions of each state, in order. It reads only a little ahead of the results taken. */
  async *stream<const Asked extends Questions = Questions>(
    states: Iterable<Content> | AsyncIterable<Content>,
    questions: Asked,
    options: DecideOptions = {},
  ): AsyncGenerator<DecisionOutcome<Asked>, void, undefined> {
    // Bad questions fail once, rather than for every state.
    await this.countTokens({ state: '', questions }, options);
    yield* outcomesOf(states, (state, own) => this.decide({ state, questions }, own), options, this.#maxQueue);
  }

  /** Learns the questions from labelled examples. This model's own answers do not change: load the result as `taught`. */
  async teach<const Asked extends Questions = Questions>(
    questions: Asked,
    examples: Iterable<Example<NoInfer<Asked>>> | AsyncIterable<Example<NoInfer<Asked>>>,
    given: TeachOptions = {},
  ): Promise<Taught<Asked>> {
    checkTeachOptions(given);
    checkIterable(examples, 'give an array of examples');
    const [{ signal, onLearning, ...options }, teaching] = [given, randomUUID()];
    const all = (await abortable(toArray(examples), signal)) as Example[];
    this.#teaching.set(teaching, onLearning);
    try {
      return withSave(await this.#call('teach', { teaching, questions, examples: all, options }, signal));
    } finally {
      this.#teaching.delete(teaching);
    }
  }

  /** Starts the labelling loop on these rows. Its labels outlast a crash of the utility process. */
  label<const Asked extends Questions = Questions>(
    questions: Asked,
    rows: readonly Content[],
    options: LabelOptions & { readonly labelled?: readonly Example<NoInfer<Asked>>[] | undefined } = {},
  ): Promise<Labelling<Asked>> {
    return hostedLabelling(this.#call, [questions, rows, options as LabelOptions]) as Promise<Labelling<Asked>>;
  }

  countTokens(request: DecisionRequest | string, options: DecideOptions = {}): Promise<TokenCount> {
    return this.#request('countTokens', request, options) as Promise<TokenCount>;
  }

  /** Refuses new calls, finishes those under way, then ends the utility process. It may be called again. */
  close(): Promise<void> {
    return this.#host.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #request(method: 'decide' | 'countTokens', request: unknown, given: DecideOptions): Promise<unknown> {
    checkDecideOptions(given);
    const { signal, ...options } = given;
    return this.#call(method, toWire(request, options), signal);
  }

  readonly #call: CallHost = (method, argument, signal) =>
    unlessQuitting(this.#main, () => {
      throwIfAborted(signal);
      return abortable(this.#host.call(method, argument, signal), signal);
    });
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

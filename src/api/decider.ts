import { basename } from 'node:path';
import { abortable, onAbort, throwIfAborted } from '../core/abort.js';
import { answersJson } from '../core/answers.js';
import type { EncodedRequest } from '../core/encode.js';
import { fitRequest, type Window } from '../core/fit.js';
import { writeJson } from '../core/json/write.js';
import { LIMITS, requestTooLarge } from '../core/limits.js';
import { atTemperature, type Scores } from '../core/probabilities.js';
import type { Decision } from '../core/response.js';
import { grouped } from '../core/wording.js';
import { type Encoder, openEncoder, type RequestText } from '../encoder/encoder.js';
import { Scheduler } from '../scheduler/scheduler.js';
import { cacheDir } from '../store/cache-dir.js';
import { CATALOGUE } from '../store/catalogue.js';
import { locateModel } from '../store/model-folder.js';
import { chooseEngine, openRunner } from './open-runner.js';
import { checkDecideOptions, checkLoadOptions } from './options.js';
import type { Runner, RunStep } from './runner.js';
import type { DecideOptions, LoadOptions, ModelInfo, TokenCount } from './types.js';

const DEFAULT_MAX_QUEUE = 10_000;

const STARTER_NOTICE =
  'using the small bundled starter model, which is not Kev; ' +
  `for Kev, download https://huggingface.co/${CATALOGUE[0].repo} and pass that folder as --model-dir`;

export interface TimedDecision extends Decision {
  readonly modelMs: number;
}

/** A loaded model with its tokenizer and queue. The library, the command and the server are thin layers over it. */
export class Decider {
  readonly info: ModelInfo;
  private readonly scheduler: Scheduler<RunStep, Scores[]>;
  private closing: Promise<void> | undefined;

  /** With `onlyRequest`, that request is checked first, and the model is loaded for a quick start. */
  static async load(options: LoadOptions, onlyRequest?: string): Promise<Decider> {
    checkLoadOptions(options);
    throwIfAborted(options.signal);
    const firstRequest = onlyRequest === undefined ? undefined : requestText(onlyRequest, options.dateFacts);
    const { onProgress, onNotice: notify = (message) => process.stderr.write(`kev-serve: ${message}\n`) } = options;
    onProgress?.({ phase: 'reading' });
    const { modelDir, packagePath } = await locateModel(options.modelDir, options.package);
    if (options.modelDir === undefined) notify(STARTER_NOTICE);

    // The two load side by side. When the load fails, whichever succeeds is closed.
    const failure = new AbortController();
    const stopListening = onAbort(options.signal, () => failure.abort(options.signal?.reason));
    const openingEncoder = openEncoder({ modelDir, firstRequest });
    const openingRunner = openRunner(chooseEngine(options.engine), {
      packagePath,
      units: options.units ?? 'all',
      precision: options.precision ?? 'fp32',
      graph: options.graph,
      cacheDir: cacheDir(options.cacheDir),
      isOneShot: firstRequest !== undefined,
      signal: failure.signal,
      onPhase: (phase) => failure.signal.aborted || onProgress?.({ phase }),
      notify,
    });
    openingRunner.catch(() => undefined);
    try {
      // Waiting in a fixed order gives the same error every time.
      const encoder = await abortable(openingEncoder, options.signal);
      const runner = await abortable(openingRunner, options.signal);
      const decider = new Decider(encoder, runner, options, encoder.loaded.name ?? basename(packagePath, '.mlpackage'));
      if ((options.maxTokens ?? 0) > runner.window.tokens) {
        notify(
          `this model reads at most ${grouped(runner.window.tokens)} tokens a row here, so the higher cap has no effect`,
        );
      }
      onProgress?.({ phase: 'ready' });
      return decider;
    } catch (error) {
      failure.abort();
      for (const opening of [openingEncoder, openingRunner])
        opening.then((part) => part.close()).catch(() => undefined);
      throw error;
    } finally {
      stopListening();
    }
  }

  private constructor(
    private readonly encoder: Encoder,
    private readonly runner: Runner,
    private readonly defaults: LoadOptions,
    name: string,
  ) {
    this.scheduler = new Scheduler(runner, defaults.maxQueue ?? DEFAULT_MAX_QUEUE);
    const window = this.windowFor({});
    this.info = Object.freeze({
      served_by: Object.freeze({ model: name, ...runner.servedBy }),
      max_tokens: window.tokens,
      max_options: window.options,
      temperature: defaults.temperature ?? encoder.loaded.temperature,
    });
  }

  /** Requests admitted and not yet answered. */
  get queued(): number {
    return this.scheduler.size;
  }

  decide(json: string, options: DecideOptions = {}): Promise<TimedDecision> {
    return this.withEncoded(json, options, (request) => this.answer(request, options));
  }

  countTokens(json: string, options: DecideOptions = {}): Promise<TokenCount> {
    return this.withEncoded(json, options, ({ state, questions }) => {
      const window = this.windowFor(options);
      const lengths = questions.map(({ id, branch }) => [id, branch.ids.length] as const);
      const longestRow = state.length + lengths.reduce((longest, [, length]) => Math.max(longest, length), 0);
      return {
        state_tokens: state.length,
        question_tokens: Object.fromEntries(lengths),
        input_tokens: lengths.reduce((total, [, length]) => total + length, state.length),
        longest_row: longestRow,
        max_tokens: window.tokens,
        fits: longestRow <= window.tokens && questions.every(({ keys }) => keys.length <= window.options),
      };
    });
  }

  /** Refuses new calls, finishes admitted ones, then frees the model. Repeatable. */
  close(): Promise<void> {
    this.closing ??= this.scheduler.close().then(async () => {
      await Promise.all([this.runner.close(), this.encoder.close()]);
    });
    return this.closing;
  }

  private async withEncoded<Result>(
    json: string,
    options: DecideOptions,
    use: (request: EncodedRequest) => Result | Promise<Result>,
  ): Promise<Result> {
    checkDecideOptions(options);
    const text = requestText(json, options.dateFacts ?? this.defaults.dateFacts);
    return this.scheduler.admit(
      async () => use(await this.encoder.call('encode', text, options.signal)),
      options.signal,
    );
  }

  private async answer(request: EncodedRequest, options: DecideOptions): Promise<TimedDecision> {
    const { padId, graphTemperature } = this.encoder.loaded;
    const fitted = fitRequest(request, this.windowFor(options), options.overflow ?? this.defaults.overflow ?? 'refuse');
    const { results, modelMs } = await this.scheduler.run(this.runner.plan(fitted, padId), options.signal);
    const scores = results.flat();
    const temperature = options.temperature ?? this.info.temperature;
    const questions = request.questions.map((question, index) => ({
      ...question,
      probabilities: atTemperature(scores[index] as Scores, temperature, graphTemperature),
    }));
    const outputTokens = await this.encoder.call('count', writeJson(answersJson(questions)), options.signal);
    return { model: request.model, questions, inputTokens: fitted.inputTokens, outputTokens, cut: fitted.cut, modelMs };
  }

  private windowFor({ maxTokens = this.defaults.maxTokens }: DecideOptions): Window {
    const { window } = this.runner;
    return { ...window, tokens: Math.min(window.tokens, maxTokens ?? window.tokens) };
  }
}

function requestText(json: string, dateFacts = false): RequestText {
  if (Buffer.byteLength(json) > LIMITS.requestBytes) throw requestTooLarge();
  return { json, dateFacts };
}

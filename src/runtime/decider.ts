import { chooseEngine } from '../backends/index.js';
import { type AnsweredQuestion, answersJson } from '../core/answers.js';
import { asRowFault, KevError } from '../core/errors.js';
import { writeJson } from '../core/json/write.js';
import { LIMITS, requestTooLarge } from '../core/limits.js';
import type { DecideOptions, LoadOptions, ModelInfo, Overflow, TokenCount } from '../core/options.js';
import type { EncodedRequest } from '../core/request.js';
import { type Decision, namesWith } from '../core/response.js';
import { warningsOf } from '../core/warnings.js';
import { Embedder } from '../embedders/embedder.js';
import type { FitOptions, Logits } from '../families/family.js';
import { type LoadedModel, loadModel } from '../loading/load-model.js';
import { type Scan, Scanner } from '../scan/scanner.js';
import type { ModelIdentity } from '../store/calibration.js';
import type { Lessons } from '../teaching/lessons.js';
import { AnswerCounter } from '../tokenizer/answer-counter.js';
import type { StateWithWords } from '../tokenizer/serve-encoder.js';
import { Answerer, type OnAnswer } from './answerer.js';
import { ModelQueue } from './model-queue.js';
import { checkDecideOptions, checkLoadOptions } from './options.js';

const DEFAULT_MAX_QUEUE = 10_000;
const WARM_UP = JSON.stringify({ state: 'Hello', questions: { warm: { type: 'score', criteria: ['a', 'b'] } } });

interface EncodeOptions extends DecideOptions {
  /** For one of many long states, which share the limit. */
  readonly countedTokens?: number | undefined;
}

export interface Observation extends Pick<StateWithWords, 'words' | 'text' | 'isText'> {
  readonly isCut: boolean;
  readonly embedding: Float32Array;
  readonly logits: readonly Logits[];
}

/** A loaded model with its tokenizer and queue. The library, the commands and the server are thin layers over it. */
export class Decider {
  readonly info: ModelInfo;
  /** Of a request. Only a server sets one. */
  maxQuestions: number | undefined;
  private readonly queue: ModelQueue;
  /** Undefined where the model gives embeddings itself. */
  private readonly embedder: Embedder | undefined;
  private readonly answerer: Answerer;
  private readonly scanner: Scanner;
  private readonly answerCounter: AnswerCounter;
  private closing: Promise<void> | undefined;

  /** `onlyRequest` and `answersEarly` are `loadModel`'s. */
  static async load(options: LoadOptions, onlyRequest?: string, { answersEarly = false } = {}): Promise<Decider> {
    checkLoadOptions(options);
    checkSize(onlyRequest ?? '');
    const request =
      onlyRequest === undefined ? undefined : { json: onlyRequest, dateFacts: options.dateFacts ?? false };
    const asksForGpu = options.units === 'cpu-gpu' && chooseEngine(options.engine) === 'portable';
    const load = asksForGpu ? (await import('../loading/gpu/load.js')).loadOnGpuOrCpu : loadModel;
    const decider = new Decider(await load(options, request, answersEarly), { ...options });
    if (decider.lessons) {
      await decider.embedder?.load(options.signal, request).catch(async (error) => {
        await decider.close();
        throw error;
      });
    }
    return decider;
  }

  private constructor(
    private readonly model: LoadedModel,
    private readonly defaults: LoadOptions,
  ) {
    this.queue = new ModelQueue(model, defaults.maxQueue ?? DEFAULT_MAX_QUEUE);
    this.embedder = model.runner.embedsStates ? undefined : new Embedder(defaults);
    this.answerer = new Answerer(this.queue, this.embedder);
    this.scanner = new Scanner(this.answerer);
    this.answerCounter = new AnswerCounter(
      (texts, signal) => model.encoder.call('countEach', texts, signal),
      model.encoder.loaded.splitsWordsAndDigits,
    );
    this.info = Object.freeze({
      served_by: Object.freeze({ model: model.name, ...model.runner.servedBy }),
      max_tokens: this.maxTokens({}),
      max_options: model.runner.window.options,
      temperature: model.temperature,
    });
  }

  /** Requests admitted whose work has not ended. */
  get queued(): number {
    return this.queue.size;
  }

  /** Why the model cannot go on, once its files have changed under it. */
  get fault(): KevError | undefined {
    return this.model.files.fault;
  }

  get embedsStates(): boolean {
    return !this.embedder;
  }

  get lessons(): Lessons | undefined {
    return this.model.lessons;
  }

  /** What users' files know the model by. */
  async identity(): Promise<ModelIdentity> {
    return { name: this.model.name, fingerprint: await this.model.fingerprint() };
  }

  decide(json: string, options: DecideOptions = {}, onAnswer?: OnAnswer): Promise<Decision> {
    return this.withEncoded(json, options, (request) => this.answer(request, options, onAnswer));
  }

  async countTokens(json: string, options: DecideOptions = {}): Promise<TokenCount> {
    checkDecideOptions(options);
    return this.withEncoded(json, { ...options, overflow: 'refuse' }, (request) => {
      const { state, questions } = request;
      const lengths = questions.map(({ id, prompt }) => [id, prompt.tokens] as const);
      const longestRow =
        state.tokens + questions.reduce((most, { prompt }) => Math.max(most, prompt.rowTokens ?? prompt.tokens), 0);
      const isQuestionOver = questions.some(({ prompt }) => prompt.isOver);
      const bounds = namesWith({
        state_tokens: state.isOver,
        question_tokens: isQuestionOver,
        input_tokens: state.isOver || isQuestionOver,
        longest_row: state.isOver || isQuestionOver,
      });
      return {
        state_tokens: state.tokens,
        question_tokens: Object.fromEntries(lengths),
        input_tokens: lengths.reduce((total, [, length]) => total + length, state.tokens),
        longest_row: longestRow,
        max_tokens: this.maxTokens(options),
        fits: this.fits(request, options),
        ...(bounds && { lower_bounds: bounds }),
      };
    });
  }

  /** Refuses new calls, finishes admitted ones, then frees the model. Repeatable. */
  close(): Promise<void> {
    this.closing ??= this.queue.close().then(() => this.embedder?.close());
    return this.closing;
  }

  /** Holds one place in the queue for the whole of `work`, which `close` waits for. */
  admit<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.queue.admit(work, signal);
  }

  /** Takes one place in the queue, checks and tokenizes the request, and keeps the place until `use` has finished. */
  async withEncoded<Result>(
    json: string,
    options: DecideOptions,
    use: (request: EncodedRequest) => Result | Promise<Result>,
  ): Promise<Result> {
    checkDecideOptions(options);
    checkSize(json);
    return this.admit(async () => use(await this.encode(json, options)), options.signal);
  }

  /** Checks and tokenizes a further request in the same place in the queue. Call it only inside `withEncoded`. */
  async encode(json: string, options: EncodeOptions, withWords = this.lessons !== undefined): Promise<EncodedRequest> {
    const { dateFacts = this.defaults.dateFacts ?? false, countedTokens = LIMITS.countedTokens, signal } = options;
    const { encoder, runner } = this.model;
    const { maxQuestions } = this;
    const overflow = this.overflowOf(options);
    const reading = { withWords, window: runner.window.tokens, countedTokens, mayCut: overflow === 'truncate' };
    const request = await encoder.call('encode', { json, dateFacts, maxQuestions, ...reading }, signal);
    if (overflow !== 'scan') return request;
    const state = { ...request.state, source: { json, dateFacts } };
    return { ...request, state };
  }

  /** Throws what `answer` would, without running the model. */
  checkFit(request: EncodedRequest, overflow?: Overflow): void {
    const fit = this.fitOf({ overflow });
    if (this.overflowOf({ overflow }) === 'scan') this.scanner.plan(request, fit);
    else this.answerer.checkFit(request, fit);
  }

  /** Throws if no state could be answered with the request's questions, so that they fail once and not for every row. */
  checkQuestions(json: string, options: DecideOptions = {}): Promise<void> {
    return this.withEncoded(json, options, (request) => this.checkFit(request, 'truncate'));
  }

  /** Runs the model, and any lessons. Call it only inside `withEncoded`, with the same `overflow`. */
  async answer(request: EncodedRequest, options: DecideOptions, onAnswer?: OnAnswer): Promise<Decision> {
    const { signal, temperature = this.info.temperature } = options;
    const asking = { ...this.fitOf(options), temperature, signal };
    const scan = this.scanOf(request, options);
    const { questions, stateTokensRead, ...run } = await (scan
      ? this.scanner.answer(request, scan, asking)
      : this.answerer.answer(request, asking, onAnswer));
    if (scan) for (const question of questions) onAnswer?.(question);

    const { state } = request;
    const stateTokensUsed = stateTokensRead.reduce((a, b) => Math.min(a, b), state.tokens);
    return {
      model: request.model,
      questions,
      inputTokens: run.inputTokens,
      isInputOver: scan && state.isOver,
      ...(await this.countOutput(request, questions, signal)),
      stateTokens: state.tokens,
      isStateOver: !scan && state.isOver,
      cut: stateTokensUsed < state.tokens ? { stateTokensUsed } : undefined,
      passes: run.passes,
      modelMs: run.modelMs,
      warnings: warningsOf(questions),
    };
  }

  /**
   * What teaching learns from: each request's words, embedding and raw logits, or its fault. The requests start
   * together, so that the same ones always share the same passes and get the same last digits.
   */
  async observe(
    jsons: readonly string[],
    signal?: AbortSignal,
    overflow = this.defaults.overflow,
  ): Promise<(Observation | KevError)[]> {
    const unlessFaulty = <Item, Result>(items: readonly (Item | KevError)[], work: (item: Item) => Promise<Result>) =>
      Promise.all(items.map((item) => (item instanceof KevError ? item : work(item).catch(asRowFault))));
    // A label is about a whole row, and so cannot teach which passage of a scan decides.
    const fit = this.fitOf({ overflow: overflow === 'refuse' ? overflow : 'truncate' });
    const requests = await unlessFaulty(jsons, async (json) => {
      checkSize(json);
      return this.encode(json, { signal, overflow: fit.overflow }, true);
    });
    const states = requests.flatMap((request) =>
      request instanceof KevError ? [] : (request.state as StateWithWords),
    );
    const besideModel =
      (await this.embedder?.embed(
        states.map(({ text }) => text),
        signal,
      )) ?? [];
    return unlessFaulty(requests, async (request): Promise<Observation> => {
      const { words, text, isText } = request.state as StateWithWords;
      const {
        logits,
        stateTokensRead,
        embedding = besideModel[states.indexOf(request.state as StateWithWords)],
      } = await this.queue.ask(request, fit, signal);
      const isCut = stateTokensRead.some((read) => read < request.state.tokens);
      return { words, text, isText, isCut, logits, embedding: embedding as Float32Array };
    });
  }

  /** The first pass is the slow one. It takes the whole window, as the user's cap on tokens might leave it no room. */
  async warmUp(): Promise<Decision | undefined> {
    const { skipsWarmUp, window } = this.model.runner;
    return skipsWarmUp ? undefined : this.decide(WARM_UP, { maxTokens: window.tokens, overflow: 'truncate' });
  }

  /** For timing: the request with a state of the same length that is in no cache. */
  withUnseenState(request: EncodedRequest, count: number): EncodedRequest {
    return { ...request, state: this.model.runner.unseenState?.(request.state, count) ?? request.state };
  }

  /** Kev generates no text, so it reports the tokens of its answers' JSON. */
  async countOutput(
    request: EncodedRequest,
    questions: readonly AnsweredQuestion[],
    signal?: AbortSignal,
  ): Promise<Pick<Decision, 'outputTokens' | 'isOutputOver'>> {
    const { characters, charactersAToken } = LIMITS.countedAnswer;
    const most = request.questions.reduce(
      (total, { prompt }) => total + charactersAToken * prompt.tokens,
      characters as number,
    );
    const json = writeJson(answersJson(questions));
    return { outputTokens: await this.answerCounter.countStart(json, most, signal), isOutputOver: json.length > most };
  }

  private scanOf(request: EncodedRequest, options: DecideOptions): Scan | undefined {
    return this.overflowOf(options) === 'scan' ? this.scanner.plan(request, this.fitOf(options)) : undefined;
  }

  private overflowOf(options: DecideOptions): Overflow {
    return options.overflow ?? this.defaults.overflow ?? 'refuse';
  }

  private fitOf(options: DecideOptions): FitOptions {
    const overflow = this.overflowOf(options) === 'truncate' ? 'truncate' : 'refuse';
    return { maxTokens: this.maxTokens(options), overflow };
  }

  private fits(request: EncodedRequest, options: DecideOptions): boolean {
    try {
      return !this.answerer.misfitOf(request, this.fitOf(options));
    } catch (error) {
      if (error instanceof KevError) return false;
      throw error;
    }
  }

  private maxTokens({ maxTokens = this.defaults.maxTokens }: DecideOptions): number {
    return Math.min(this.model.runner.window.tokens, maxTokens ?? Number.POSITIVE_INFINITY);
  }
}

function checkSize(json: string): void {
  if (Buffer.byteLength(json) > LIMITS.requestBytes) throw requestTooLarge();
}

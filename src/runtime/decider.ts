import { Answerer, type Answers, type OnAnswer, type Planned, type RunOptions } from '../answering/answerer.js';
import { checkEmptyState } from '../answering/empty-state.js';
import { checkSize, type Request, RequestEncoder } from '../answering/request-encoder.js';
import { Scheduler } from '../answering/scheduler.js';
import { type AnsweredQuestion, answersJson } from '../core/answers.js';
import { KevError } from '../core/errors.js';
import { writeJson } from '../core/json/write.js';
import { LIMITS } from '../core/limits.js';
import type { DecideOptions, LoadOptions, ModelInfo, Overflow, TokenCount } from '../core/options.js';
import type { EncodedQuestion, RequestJson } from '../core/request.js';
import { type Decision, namesWith } from '../core/response.js';
import { warningsOf } from '../core/warnings.js';
import { asAsked } from '../core/yes-no.js';
import { Embedders, MINILM } from '../embedders/index.js';
import type { Logits, Step } from '../families/family.js';
import { type LoadedModel, loadModel } from '../loading/load-model.js';
import { notice } from '../loading/notice.js';
import { planScan } from '../scan/scanner.js';
import type { ModelIdentity } from '../store/calibration.js';
import type { TaughtFiles } from '../teaching/taught-answers.js';
import { checkDecideOptions, checkLoadOptions } from './options.js';

const DEFAULT_MAX_QUEUE = 10_000;
const WARM_UP = JSON.stringify({ state: 'Hello', questions: { warm: { type: 'score', criteria: ['a', 'b'] } } });

interface EncodeOptions extends DecideOptions {
  /** For one of many long states, which share the limit. */
  readonly countedTokens?: number | undefined;
}

/** Answers a request that has been found to fit. Call it once, and only inside `admit` or `withEncoded`. */
export type Run = (onAnswer?: OnAnswer) => Promise<Decision>;

/** A loaded model with its tokenizer and queue. The library, the commands and the server are thin layers over it. */
export class Decider {
  readonly info: ModelInfo;
  readonly encoder: RequestEncoder;
  readonly embedders: Embedders;
  private readonly scheduler: Scheduler<Step, Logits[]>;
  private readonly answerer: Answerer;
  private closing: Promise<void> | undefined;

  /** With `onlyRequest`, that request is checked first, and the model is loaded for a quick start. */
  static async load(options: LoadOptions, onlyRequest?: string): Promise<Decider> {
    checkLoadOptions(options);
    checkSize(onlyRequest ?? '');
    const request =
      onlyRequest === undefined ? undefined : { json: onlyRequest, dateFacts: options.dateFacts ?? false };
    const sources = [options.taught ?? []].flat();
    const taught =
      sources.length > 0 ? await (await import('../teaching/taught-answers.js')).TaughtFiles.read(sources) : undefined;
    const decider = new Decider(await loadModel(options, request, taught), { ...options }, taught);
    await taught?.loadEmbedders(decider.embedders, decider.embedsStates, options.signal).catch(async (error) => {
      await decider.close();
      throw error;
    });
    return decider;
  }

  private constructor(
    private readonly model: LoadedModel,
    private readonly defaults: LoadOptions,
    readonly taught: TaughtFiles | undefined,
  ) {
    const { runner, files } = model;
    this.scheduler = new Scheduler(
      { batchTokens: runner.batchTokens, run: (steps) => files.pass(() => runner.run(steps)) },
      defaults.maxQueue ?? DEFAULT_MAX_QUEUE,
    );
    this.encoder = new RequestEncoder(model.encoder, runner.window.tokens);
    this.embedders = new Embedders({ ...defaults, onNotice: defaults.onNotice ?? notice }, runner.embedder);
    this.answerer = new Answerer(model, this.scheduler, taught, async (text, signal) => {
      const [embedding] = await (await this.embedders.get({ id: MINILM }, signal)).embed([text], signal);
      return embedding?.vector as Float32Array;
    });
    this.info = Object.freeze({
      served_by: Object.freeze({ model: model.name, ...runner.servedBy }),
      max_tokens: this.maxTokens({}),
      max_options: runner.window.options,
      temperature: model.temperature,
    });
  }

  /** Requests admitted whose work has not ended. */
  get queued(): number {
    return this.scheduler.size;
  }

  /** Why the model cannot go on, once its files have changed under it. */
  get fault(): KevError | undefined {
    return this.model.files.fault;
  }

  get embedsStates(): boolean {
    return this.model.runner.embedsStates ?? false;
  }

  get favoursThroughput(): boolean {
    return this.defaults.throughput ?? false;
  }

  /** For calls that do not say. */
  get dateFacts(): boolean {
    return this.defaults.dateFacts ?? this.taught?.dateFacts ?? false;
  }

  /** What users' files know the model by. */
  async identity(): Promise<ModelIdentity> {
    return { name: this.model.name, fingerprint: await this.model.fingerprint() };
  }

  decide(json: RequestJson, options: DecideOptions = {}, onAnswer?: OnAnswer): Promise<Decision> {
    return this.withEncoded(json, options, (request) => this.plan(request, options)(onAnswer));
  }

  async countTokens(json: RequestJson, options: DecideOptions = {}): Promise<TokenCount> {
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
    this.closing ??= this.scheduler.close().then(async () => {
      await Promise.all([this.model.close(), this.embedders.close()]);
    });
    return this.closing;
  }

  /** Holds one place in the queue for the whole of `work`, which `close` waits for. */
  admit<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.scheduler.admit(work, signal);
  }

  /** Takes one place in the queue, checks and tokenizes the request, and keeps the place until `use` has finished. */
  async withEncoded<Result>(
    json: RequestJson,
    options: DecideOptions,
    use: (request: Request) => Result | Promise<Result>,
    countedTokens?: number,
  ): Promise<Result> {
    checkDecideOptions(options);
    checkSize(json);
    return this.admit(async () => use(await this.encode(json, { ...options, countedTokens })), options.signal);
  }

  /** Checks and tokenizes a request. Call it only inside `admit` or `withEncoded`. */
  encode(json: RequestJson, options: EncodeOptions, withText = this.taught !== undefined): Promise<Request> {
    const { dateFacts = this.dateFacts, countedTokens = LIMITS.countedTokens, signal } = options;
    const mayCut = this.overflowOf(options) === 'truncate' || withText;
    return this.encoder.request(json, { dateFacts, countedTokens, mayCut, withText }, signal);
  }

  /** Throws if no state could be answered with these questions, so that they fail once and not for every row. */
  checkQuestions(questions: string, options: DecideOptions = {}): Promise<void> {
    return this.withEncoded({ state: '""', questions }, options, (request) => this.checkQuestionsFit(request, options));
  }

  /** The same for questions that are encoded already, with an empty state. */
  checkQuestionsFit(request: Request, options: DecideOptions = {}): void {
    this.answerer.plan(this.forModel(request), { maxTokens: this.maxTokens(options), overflow: 'truncate' });
  }

  /** Throws if the request cannot be answered, and runs nothing. Give it the `overflow` that `encode` was given. */
  plan(asked: Request, options: DecideOptions): Run {
    const request = checkEmptyState(this.forModel(asked), this.answerer);
    const { signal, temperature = this.info.temperature } = options;
    const [overflow, maxTokens] = [this.overflowOf(options), this.maxTokens(options)];
    const scanOrFit =
      overflow === 'scan'
        ? planScan(this.answerer, request, maxTokens)
        : this.answerer.plan(request, { maxTokens, overflow });
    const isScan = typeof scanOrFit === 'function';
    return async (onAnswer) => {
      const questions: AnsweredQuestion[] = [];
      const keep: OnAnswer = (answer) => {
        questions.push(asAsked(answer, request.questions[questions.length] as EncodedQuestion));
        onAnswer?.(questions.at(-1) as AnsweredQuestion);
      };
      const running = { temperature, signal, onAnswer: keep };
      const { modelMs, plan } = await (isScan ? scanOrFit(running) : this.runAlone(scanOrFit, running));
      const { state } = request;
      const stateTokensUsed = plan.stateTokensRead.reduce((a, b) => Math.min(a, b), state.tokens);
      return {
        model: request.model,
        questions,
        inputTokens: plan.inputTokens,
        isInputOver: isScan && state.isOver,
        ...(await this.countOutput(request, questions, signal)),
        stateTokens: state.tokens,
        isStateOver: !isScan && state.isOver,
        cut: questions.some(({ isCut }) => isCut) ? { stateTokensUsed } : undefined,
        passes: plan.passes,
        modelMs,
        warnings: warningsOf(questions),
      };
    };
  }

  /**
   * The model's own answers at temperature 1, which teaching learns from. It ignores taught files, and cuts a state that
   * does not fit. The caller keeps the decider open until it ends.
   */
  async rawLogits(json: RequestJson, signal?: AbortSignal, { embeds = false } = {}): Promise<Answers> {
    checkSize(json);
    const fit = { maxTokens: this.maxTokens({}), overflow: 'truncate' } as const;
    const request = this.forModel(await this.encode(json, { signal, overflow: fit.overflow }, embeds));
    const planned = this.answerer.plan(request, fit, { embeds, isUntaught: true });
    const { questions, embedding } = await this.runAlone(planned, { temperature: 1, signal, keepsLogits: true });
    return {
      embedding,
      questions: questions.map((each, at) => asAsked(each, request.questions[at] as EncodedQuestion)),
    };
  }

  /** The first pass is the slow one. It takes the whole window, as the user's cap on tokens might leave it no room. */
  warmUp(): Promise<Decision> {
    return this.decide(WARM_UP, { maxTokens: this.model.runner.window.tokens, overflow: 'truncate' });
  }

  /** For timing: the request with a state of the same length that is in no cache. */
  withUnseenState(request: Request, count: number): Request {
    return { ...request, state: { ...request.state, ...this.model.runner.unseenState?.(request.state, count) } };
  }

  /** Kev generates no text, so it reports the tokens of its answers' JSON, which has no review marks. */
  async countOutput(
    request: Request,
    questions: readonly AnsweredQuestion[],
    signal?: AbortSignal,
  ): Promise<Pick<Decision, 'outputTokens' | 'isOutputOver'>> {
    const { characters, charactersAToken } = LIMITS.countedAnswer;
    const most = request.questions.reduce(
      (total, { prompt }) => total + charactersAToken * prompt.tokens,
      characters as number,
    );
    const json = writeJson(answersJson(questions.map((each) => ({ ...each, needsReview: false }))));
    return { outputTokens: await this.encoder.countStart(json, most, signal), isOutputOver: json.length > most };
  }

  /** A first-version taught file learned from the logits of a yes/no choice as it was written, so that one stays. */
  private forModel(request: Request): Request {
    const questions = request.questions.map((each) =>
      each.asYesNo && !this.taught?.match(each)?.usesMinilm ? each.asYesNo : each,
    );
    return { ...request, questions };
  }

  private async runAlone(planned: Planned, options: RunOptions) {
    const { answers, modelMs } = await this.answerer.run([planned], options);
    return { ...(answers[0] as (typeof answers)[number]), modelMs, plan: planned.plan };
  }

  private overflowOf(options: DecideOptions): Overflow {
    return options.overflow ?? this.defaults.overflow ?? 'scan';
  }

  private fits(request: Request, options: DecideOptions): boolean {
    try {
      this.answerer.plan(this.forModel(request), { maxTokens: this.maxTokens(options), overflow: 'refuse' });
      return true;
    } catch (error) {
      if (error instanceof KevError) return false;
      throw error;
    }
  }

  private maxTokens({ maxTokens = this.defaults.maxTokens }: DecideOptions): number {
    return Math.min(this.model.runner.window.tokens, maxTokens ?? Number.POSITIVE_INFINITY);
  }
}

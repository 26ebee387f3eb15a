import { type AnsweredQuestion, answersJson } from '../core/answers.js';
import { KevError } from '../core/errors.js';
import { writeJson } from '../core/json/write.js';
import { LIMITS, requestTooLarge } from '../core/limits.js';
import type { DecideOptions, LoadOptions, ModelInfo, Overflow, TokenCount } from '../core/options.js';
import { softmax } from '../core/probabilities.js';
import type { EncodedQuestion, EncodedRequest } from '../core/request.js';
import type { Decision } from '../core/response.js';
import type { Logits, Plan, Step } from '../families/family.js';
import type { ModelIdentity } from '../store/calibration.js';
import { AnswerCounter } from '../tokenizer/answer-counter.js';
import { type LoadedModel, loadModel } from './load-model.js';
import { checkDecideOptions, checkLoadOptions } from './options.js';
import { Scheduler } from './scheduler.js';

const DEFAULT_MAX_QUEUE = 10_000;
const WARM_UP = JSON.stringify({ state: 'Hello', questions: { warm: { type: 'score', criteria: ['a', 'b'] } } });

/** Hears each question's answer as soon as it is ready, in the request's order. It must not throw. */
export type OnAnswer = (question: AnsweredQuestion) => void;

/** A loaded model with its tokenizer and queue. The library, the commands and the server are thin layers over it. */
export class Decider {
  readonly info: ModelInfo;
  private readonly scheduler: Scheduler<Step, Logits[]>;
  private readonly answerCounter: AnswerCounter;
  private closing: Promise<void> | undefined;

  /** With `onlyRequest`, that request is checked first, and the model is loaded for a quick start. */
  static async load(options: LoadOptions, onlyRequest?: string): Promise<Decider> {
    checkLoadOptions(options);
    checkSize(onlyRequest ?? '');
    const request =
      onlyRequest === undefined ? undefined : { json: onlyRequest, dateFacts: options.dateFacts ?? false };
    return new Decider(await loadModel(options, request), { ...options });
  }

  private constructor(
    private readonly model: LoadedModel,
    private readonly defaults: LoadOptions,
  ) {
    this.scheduler = new Scheduler(model.runner, defaults.maxQueue ?? DEFAULT_MAX_QUEUE);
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

  /** Requests admitted and not yet answered. */
  get queued(): number {
    return this.scheduler.size;
  }

  /** What users' files know the model by. */
  async identity(): Promise<ModelIdentity> {
    return { name: this.model.name, fingerprint: await this.model.fingerprint() };
  }

  decide(json: string, options: DecideOptions = {}, onAnswer?: OnAnswer): Promise<Decision> {
    return this.withEncoded(json, options, (request) => this.answer(request, options, onAnswer));
  }

  countTokens(json: string, options: DecideOptions = {}): Promise<TokenCount> {
    return this.withEncoded(json, options, (request) => {
      const { state, questions } = request;
      const lengths = questions.map(({ id, prompt }) => [id, prompt.tokens] as const);
      const longestRow =
        state.tokens + questions.reduce((most, { prompt }) => Math.max(most, prompt.rowTokens ?? prompt.tokens), 0);
      return {
        state_tokens: state.tokens,
        question_tokens: Object.fromEntries(lengths),
        input_tokens: lengths.reduce((total, [, length]) => total + length, state.tokens),
        longest_row: longestRow,
        max_tokens: this.maxTokens(options),
        fits: this.fits(request, options),
      };
    });
  }

  /** Refuses new calls, finishes admitted ones, then frees the model. Repeatable. */
  close(): Promise<void> {
    this.closing ??= this.scheduler.close().then(async () => {
      await Promise.all([this.model.runner.close(), this.model.encoder.close()]);
    });
    return this.closing;
  }

  /** Takes one place in the queue, checks and tokenizes the request, and keeps the place until `use` has finished. */
  async withEncoded<Result>(
    json: string,
    options: DecideOptions,
    use: (request: EncodedRequest) => Result | Promise<Result>,
  ): Promise<Result> {
    checkDecideOptions(options);
    checkSize(json);
    return this.scheduler.admit(async () => use(await this.encode(json, options)), options.signal);
  }

  /** Checks and tokenizes a further request in the same place in the queue. Call it only inside `withEncoded`. */
  encode(json: string, { dateFacts = this.defaults.dateFacts, signal }: DecideOptions): Promise<EncodedRequest> {
    return this.model.encoder.call('encode', { json, dateFacts: dateFacts ?? false }, signal);
  }

  /** Throws what `answer` would, without running the model. */
  checkFit(request: EncodedRequest, overflow?: Overflow): void {
    this.plan(request, { overflow });
  }

  /** Runs the model. Call it only inside `withEncoded`. */
  async answer(request: EncodedRequest, options: DecideOptions, onAnswer?: OnAnswer): Promise<Decision> {
    const { graphTemperature } = this.model.encoder.loaded;
    const temperature = options.temperature ?? this.info.temperature;
    const { steps, stateTokensRead, inputTokens, passes, embedding } = this.plan(request, options);
    const stateTokens = request.state.tokens;
    const questions: AnsweredQuestion[] = [];
    const modelMs = await this.scheduler.run(steps, options.signal, (finished) => {
      for (const divided of finished) {
        const question = request.questions[questions.length] as EncodedQuestion;
        const isCut = (stateTokensRead[questions.length] as number) < stateTokens;
        // Temperature is absolute, so the one that the graph has divided by is undone first.
        const logits = divided.map((logit) => logit * graphTemperature);
        const answered = { ...question, logits, probabilities: softmax(logits, temperature), isCut };
        questions.push(answered);
        onAnswer?.(answered);
      }
    });
    const outputTokens = await this.outputTokens(questions, options.signal);
    const stateTokensUsed = stateTokensRead.reduce((a, b) => Math.min(a, b));
    const cut = stateTokensUsed < stateTokens ? { stateTokensUsed } : undefined;
    const warnings = [request.state, ...request.questions.map(({ prompt }) => prompt)].flatMap(
      ({ warning }) => warning ?? [],
    );
    const counts = { inputTokens, outputTokens, stateTokens };
    return { model: request.model, questions, ...counts, cut, passes, modelMs, warnings, embedding: embedding?.() };
  }

  /** The first pass is the slow one. It takes the whole window, as the user's cap on tokens might leave it no room. */
  warmUp(): Promise<Decision> {
    return this.decide(WARM_UP, { maxTokens: this.model.runner.window.tokens, overflow: 'truncate' });
  }

  /** For timing: the request with a state of the same length that is in no cache. */
  withUnseenState(request: EncodedRequest, count: number): EncodedRequest {
    return { ...request, state: this.model.runner.unseenState?.(request.state, count) ?? request.state };
  }

  /** Kev generates no text, so it reports the tokens of its answers' JSON. */
  outputTokens(questions: readonly AnsweredQuestion[], signal?: AbortSignal): Promise<number> {
    return this.answerCounter.count(writeJson(answersJson(questions)), signal);
  }

  private plan(request: EncodedRequest, options: DecideOptions): Plan {
    const overflow = options.overflow ?? this.defaults.overflow ?? 'refuse';
    return this.model.runner.plan(request, { maxTokens: this.maxTokens(options), overflow });
  }

  private fits(request: EncodedRequest, options: DecideOptions): boolean {
    try {
      this.plan(request, { ...options, overflow: 'refuse' });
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

function checkSize(json: string): void {
  if (Buffer.byteLength(json) > LIMITS.requestBytes) throw requestTooLarge();
}

import { type AnsweredQuestion, answersJson } from '../core/answers.js';
import type { EncodedQuestion, EncodedRequest } from '../core/encode.js';
import { fitRequest, fitsWhole, type Overflow, type Window } from '../core/fit.js';
import { writeJson } from '../core/json/write.js';
import { LIMITS, requestTooLarge } from '../core/limits.js';
import { atTemperature, type Scores } from '../core/probabilities.js';
import type { Decision } from '../core/response.js';
import { AnswerCounter } from '../encoder/answer-counter.js';
import type { RequestText } from '../encoder/encoder.js';
import { Scheduler } from '../scheduler/scheduler.js';
import { type LoadedModel, loadModel } from './load-model.js';
import { checkDecideOptions, checkLoadOptions } from './options.js';
import type { RunStep } from './runner.js';
import type { DecideOptions, LoadOptions, ModelInfo, TokenCount } from './types.js';

const DEFAULT_MAX_QUEUE = 10_000;

export interface TimedDecision extends Decision {
  readonly modelMs: number;
}

/** Hears each question's answer as soon as it is ready, in the request's order. It must not throw. */
export type OnAnswer = (question: AnsweredQuestion) => void;

/** A loaded model with its tokenizer and queue. The library, the commands and the server are thin layers over it. */
export class Decider {
  readonly info: ModelInfo;
  private readonly scheduler: Scheduler<RunStep, Scores[]>;
  private readonly answerCounter: AnswerCounter;
  private closing: Promise<void> | undefined;

  /** With `onlyRequest`, that request is checked first, and the model is loaded for a quick start. */
  static async load(options: LoadOptions, onlyRequest?: string): Promise<Decider> {
    checkLoadOptions(options);
    const request = onlyRequest === undefined ? undefined : requestText(onlyRequest, options.dateFacts);
    return new Decider(await loadModel(options, request), { ...options });
  }

  private constructor(
    readonly model: LoadedModel,
    private readonly defaults: LoadOptions,
  ) {
    this.scheduler = new Scheduler(model.runner, defaults.maxQueue ?? DEFAULT_MAX_QUEUE);
    this.answerCounter = new AnswerCounter(
      (texts, signal) => model.encoder.call('countEach', texts, signal),
      model.encoder.loaded.splitsWordsAndDigits,
    );
    const window = this.windowFor({});
    this.info = Object.freeze({
      served_by: Object.freeze({ model: model.name, ...model.runner.servedBy }),
      max_tokens: window.tokens,
      max_options: window.options,
      temperature: model.temperature,
    });
  }

  /** Requests admitted and not yet answered. */
  get queued(): number {
    return this.scheduler.size;
  }

  decide(json: string, options: DecideOptions = {}, onAnswer?: OnAnswer): Promise<TimedDecision> {
    return this.withEncoded(json, options, (request) => this.answer(request, options, onAnswer));
  }

  countTokens(json: string, options: DecideOptions = {}): Promise<TokenCount> {
    return this.withEncoded(json, options, (request) => {
      const { state, questions } = request;
      const window = this.windowFor(options);
      const lengths = questions.map(({ id, branch }) => [id, branch.ids.length] as const);
      const longestRow = state.length + lengths.reduce((longest, [, length]) => Math.max(longest, length), 0);
      return {
        state_tokens: state.length,
        question_tokens: Object.fromEntries(lengths),
        input_tokens: lengths.reduce((total, [, length]) => total + length, state.length),
        longest_row: longestRow,
        max_tokens: window.tokens,
        fits: fitsWhole(request, window),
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
    const { signal } = options;
    const text = requestText(json, options.dateFacts ?? this.defaults.dateFacts);
    return this.scheduler.admit(async () => use(await this.model.encoder.call('encode', text, signal)), signal);
  }

  /** Throws what `answer` would, without running the model. */
  checkFit(request: EncodedRequest, overflow: Overflow): void {
    fitRequest(request, this.windowFor({}), overflow);
  }

  /** Runs the model. Call it only inside `withEncoded`. */
  async answer(request: EncodedRequest, options: DecideOptions, onAnswer?: OnAnswer): Promise<TimedDecision> {
    const { padId, graphTemperature } = this.model.encoder.loaded;
    const temperature = options.temperature ?? this.info.temperature;
    const fitted = fitRequest(request, this.windowFor(options), options.overflow ?? this.defaults.overflow ?? 'refuse');
    const questions: AnsweredQuestion[] = [];
    const steps = this.model.runner.plan(fitted, padId);
    const modelMs = await this.scheduler.run(steps, options.signal, (rows) => {
      for (const scores of rows) {
        const question = request.questions[questions.length] as EncodedQuestion;
        const answered = { ...question, probabilities: atTemperature(scores, temperature, graphTemperature) };
        questions.push(answered);
        onAnswer?.(answered);
      }
    });
    const outputTokens = await this.outputTokens(questions, options.signal);
    const { inputTokens, cut } = fitted;
    const passes = steps.flatMap((step) => step.pass ?? []);
    const decision = { model: request.model, questions, inputTokens, outputTokens, cut, modelMs };
    return passes.length > 0 ? { ...decision, passes } : decision;
  }

  /** Kev generates no text, so it reports the tokens of its answers' JSON. */
  outputTokens(questions: readonly AnsweredQuestion[], signal?: AbortSignal): Promise<number> {
    return this.answerCounter.count(writeJson(answersJson(questions)), signal);
  }

  private windowFor({ maxTokens = this.defaults.maxTokens }: DecideOptions): Window {
    const { window } = this.model.runner;
    return { ...window, tokens: Math.min(window.tokens, maxTokens ?? window.tokens) };
  }
}

function requestText(json: string, dateFacts = false): RequestText {
  if (Buffer.byteLength(json) > LIMITS.requestBytes) throw requestTooLarge();
  return { json, dateFacts };
}

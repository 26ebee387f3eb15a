import type { Decider, OnAnswer, TimedDecision } from '../api/decider.js';
import type { DecideOptions, ModelInfo, TokenCount } from '../api/types.js';
import type { EncodedRequest } from '../core/encode.js';
import type { Overflow } from '../core/fit.js';
import type { DecodingThread } from './body/decoding-thread.js';
import type { Metrics } from './metrics.js';
import { checkQuestionCount, mayHaveTooManyQuestions } from './question-limit.js';

export interface ServedDecision extends TimedDecision {
  /** Before any cut. */
  readonly stateTokens: number;
}

/** The model as protocols see it: the decider, with the server's question limit and metrics. */
export class ServedModel {
  constructor(
    readonly decider: Decider,
    readonly overflow: Overflow,
    private readonly dateFacts: boolean,
    private readonly metrics: Metrics,
    private readonly decoding: DecodingThread,
  ) {}

  get info(): ModelInfo {
    return this.decider.info;
  }

  decide(json: string, options: DecideOptions, onAnswer?: OnAnswer): Promise<ServedDecision> {
    return this.withEncoded(json, options, (request) => this.answer(request, options, onAnswer));
  }

  /** Holds one place in the queue until `use` has finished. */
  async withEncoded<Result>(
    json: string,
    options: DecideOptions,
    use: (request: EncodedRequest) => Result | Promise<Result>,
  ): Promise<Result> {
    await this.screen(json, options);
    return this.decider.withEncoded(json, options, (request) => {
      checkQuestionCount(request.questions.length);
      return use(request);
    });
  }

  /** Checks and tokenizes a further request in the same place in the queue. Call it only inside `withEncoded`. */
  encode(json: string, signal: AbortSignal): Promise<EncodedRequest> {
    return this.decider.model.encoder.call('encode', { json, dateFacts: this.dateFacts }, signal);
  }

  async countTokens(json: string, options: DecideOptions): Promise<TokenCount> {
    await this.screen(json, options);
    return this.decider.countTokens(json, options);
  }

  checkFit(request: EncodedRequest, overflow = this.overflow): void {
    this.decider.checkFit(request, overflow);
  }

  /** Call it only inside `withEncoded`. */
  async answer(request: EncodedRequest, options: DecideOptions, onAnswer?: OnAnswer): Promise<ServedDecision> {
    const decision = await this.decider.answer(request, options, (question) => {
      this.metrics.countQuestion();
      onAnswer?.(question);
    });
    this.metrics.countDecision(decision);
    return { ...decision, stateTokens: request.state.length };
  }

  private async screen(json: string, { signal }: DecideOptions): Promise<void> {
    if (mayHaveTooManyQuestions(json)) await this.decoding.call('screenQuestions', json, signal);
  }
}

import type { DecideOptions, ModelInfo, Overflow, TokenCount } from '../core/options.js';
import type { EncodedRequest } from '../core/request.js';
import type { Decision } from '../core/response.js';
import type { OnAnswer } from '../runtime/answerer.js';
import type { Decider } from '../runtime/decider.js';
import { HTTP_LIMITS } from './limits.js';
import type { Metrics } from './metrics.js';

/** The model as protocols see it: the decider, with the server's question limit and metrics. */
export class ServedModel {
  constructor(
    readonly decider: Decider,
    readonly overflow: Overflow,
    private readonly metrics: Metrics,
  ) {
    decider.maxQuestions = HTTP_LIMITS.questions;
  }

  get info(): ModelInfo {
    return this.decider.info;
  }

  /** For a request that names its own. */
  withOverflow(overflow: Overflow): ServedModel {
    return new ServedModel(this.decider, overflow, this.metrics);
  }

  decide(json: string, options: DecideOptions, onAnswer?: OnAnswer): Promise<Decision> {
    return this.withEncoded(json, options, (request) => this.answer(request, options, onAnswer));
  }

  /** Holds one place in the queue until `use` has finished. */
  withEncoded<Result>(
    json: string,
    options: DecideOptions,
    use: (request: EncodedRequest) => Result | Promise<Result>,
  ): Promise<Result> {
    return this.decider.withEncoded(json, { ...options, overflow: this.overflow }, use);
  }

  checkFit(request: EncodedRequest): void {
    this.decider.checkFit(request, this.overflow);
  }

  countTokens(json: string, options: DecideOptions): Promise<TokenCount> {
    return this.decider.countTokens(json, options);
  }

  /** Call it only inside `withEncoded`. */
  async answer(request: EncodedRequest, options: DecideOptions, onAnswer?: OnAnswer): Promise<Decision> {
    const decision = await this.decider.answer(request, { ...options, overflow: this.overflow }, (question) => {
      this.metrics.countQuestion();
      onAnswer?.(question);
    });
    this.metrics.countDecision(decision);
    return decision;
  }
}

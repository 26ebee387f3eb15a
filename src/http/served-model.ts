import type { Decider, OnAnswer, TimedDecision } from '../api/decider.js';
import type { DecideOptions, ModelInfo } from '../api/types.js';
import type { EncodedRequest } from '../core/encode.js';
import { fitRequest, type Overflow } from '../core/fit.js';
import { limitExceeded } from '../core/limits.js';
import { grouped } from '../core/wording.js';
import { HTTP_LIMITS } from './limits.js';
import type { Metrics } from './metrics.js';

export interface ServedDecision extends TimedDecision {
  /** Before any cut. */
  readonly stateTokens: number;
}

/** The model as protocols see it: the decider, with the server's question limit and metrics. */
export class ServedModel {
  constructor(
    readonly decider: Decider,
    readonly overflow: Overflow,
    private readonly metrics: Metrics,
  ) {}

  get info(): ModelInfo {
    return this.decider.info;
  }

  decide(json: string, options: DecideOptions, onAnswer?: OnAnswer): Promise<ServedDecision> {
    return this.withEncoded(json, options, (request) => this.answer(request, options, onAnswer));
  }

  /** Holds one place in the queue until `use` has finished. */
  withEncoded<Result>(
    json: string,
    options: DecideOptions,
    use: (request: EncodedRequest) => Result | Promise<Result>,
  ): Promise<Result> {
    return this.decider.withEncoded(json, options, (request) => {
      const [count, limit] = [request.questions.length, HTTP_LIMITS.questions];
      if (count <= limit) return use(request);
      const message = `the request has ${grouped(count)} questions, over the limit of ${grouped(limit)}; split it`;
      throw limitExceeded('questions', limit, message);
    });
  }

  /** Throws what `answer` would, without running the model. */
  checkFit(request: EncodedRequest, overflow = this.overflow): void {
    fitRequest(request, { tokens: this.info.max_tokens, options: this.info.max_options }, overflow);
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
}

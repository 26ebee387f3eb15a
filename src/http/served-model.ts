import type { DecideOptions, ModelInfo, Overflow, TokenCount } from '../core/options.js';
import type { Decision } from '../core/response.js';
import type { OnAnswer } from '../runtime/answerer.js';
import type { Decider, Run } from '../runtime/decider.js';
import type { Request } from '../runtime/request-encoder.js';
import { HTTP_LIMITS } from './limits.js';
import type { Metrics } from './metrics.js';

/** The model as protocols see it: the decider, with the server's question limit and metrics. */
export class ServedModel {
  constructor(
    readonly decider: Decider,
    readonly overflow: Overflow,
    private readonly metrics: Metrics,
    private readonly temperature?: number,
  ) {
    decider.encoder.maxQuestions = HTTP_LIMITS.questions;
  }

  get info(): ModelInfo {
    return this.decider.info;
  }

  /** For a request that names its own. */
  withDefaults({ overflow = this.overflow, temperature }: DecideOptions): ServedModel {
    return new ServedModel(this.decider, overflow, this.metrics, temperature);
  }

  decide(json: string, options: DecideOptions, onAnswer?: OnAnswer): Promise<Decision> {
    return this.withEncoded(json, options, (request) => this.plan(request, options)(onAnswer));
  }

  /** Holds one place in the queue until `use` has finished. */
  withEncoded<Result>(
    json: string,
    options: DecideOptions,
    use: (request: Request) => Result | Promise<Result>,
  ): Promise<Result> {
    return this.decider.withEncoded(json, { ...options, overflow: this.overflow }, use);
  }

  countTokens(json: string, options: DecideOptions): Promise<TokenCount> {
    return this.decider.countTokens(json, options);
  }

  /** Throws if the request cannot be answered, and runs nothing. */
  plan(request: Request, options: DecideOptions): Run {
    const { temperature = this.temperature } = options;
    const run = this.decider.plan(request, { ...options, temperature, overflow: this.overflow });
    return async (onAnswer) => {
      const decision = await run((question) => {
        this.metrics.countQuestion();
        onAnswer?.(question);
      });
      this.metrics.countDecision(decision);
      return decision;
    };
  }
}

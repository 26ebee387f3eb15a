import type { OnAnswer } from '../answering/answerer.js';
import type { Request } from '../answering/request-encoder.js';
import { KevError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import type { DecideOptions, ModelInfo, Overflow, TokenCount } from '../core/options.js';
import type { Decision } from '../core/response.js';
import { formatCount } from '../core/wording.js';
import type { Decider, Run } from '../runtime/decider.js';
import { HTTP_LIMITS } from './limits.js';
import type { Metrics } from './metrics.js';

/** The model as protocols see it: the decider, with the server's question limit and metrics. */
export class ServedModel {
  constructor(
    readonly decider: Decider,
    /** With none, a long state is scanned up to System One's limit, and refused past it. */
    readonly overflow: Overflow | undefined,
    private readonly metrics: Metrics,
    /** That of the request's URL. */
    readonly temperature?: number,
  ) {
    decider.encoder.maxQuestions = HTTP_LIMITS.questions;
  }

  get info(): ModelInfo {
    return this.decider.info;
  }

  /** How far a long state is counted. A refusal for System One's limit gives the count, so it must go past that. */
  get countedTokens(): number {
    return this.overflow ? LIMITS.countedTokens : 2 * HTTP_LIMITS.stateTokens;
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
    return this.decider.withEncoded(json, { ...options, overflow: this.overflow }, use, this.countedTokens);
  }

  countTokens(json: string, options: DecideOptions): Promise<TokenCount> {
    return this.decider.countTokens(json, options);
  }

  /** Throws if the request cannot be answered, and runs nothing. */
  plan(request: Request, options: DecideOptions): Run {
    const { temperature = this.temperature } = options;
    if (!this.overflow && request.state.tokens > HTTP_LIMITS.stateTokens) throw overStateLimit(request);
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

function overStateLimit({ state: { tokens, isOver } }: Request): KevError {
  const message =
    `state is ${isOver ? 'over ' : ''}${formatCount(tokens)} tokens, over the ${formatCount(HTTP_LIMITS.stateTokens)}-token limit ` +
    '(the <state> token included); shorten it, or set overflow to "scan" to read all of it even so';
  const details = { state_tokens: tokens, max_state_tokens: HTTP_LIMITS.stateTokens };
  return new KevError('state_too_long', message, {
    details: { ...details, ...(isOver && { lower_bounds: ['state_tokens'] }) },
  });
}

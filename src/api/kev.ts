import { stringifyRequest } from '../core/json/stringify.js';
import { toPlain } from '../core/json/value.js';
import { resultJson } from '../core/response.js';
import { Decider } from './decider.js';
import type {
  DecideOptions,
  DecisionRequest,
  DecisionResult,
  LoadOptions,
  ModelInfo,
  Questions,
  TokenCount,
} from './types.js';

/** A model that is loaded once and decides many times. Calls may overlap. */
export class Kev implements AsyncDisposable {
  readonly #decider: Decider;

  static async load(options: LoadOptions = {}): Promise<Kev> {
    return new Kev(await Decider.load(options));
  }

  private constructor(decider: Decider) {
    this.#decider = decider;
  }

  get info(): ModelInfo {
    return this.#decider.info;
  }

  /** Answers a request, given as an object or as JSON text. */
  async decide<const Asked extends Questions = Questions>(
    request: DecisionRequest<Asked> | string,
    options?: DecideOptions,
  ): Promise<DecisionResult<Asked>> {
    return resultOf(this.#decider, jsonOf(request), options);
  }

  /** Measures a request against the model's window without running the model. */
  async countTokens(request: DecisionRequest | string, options?: DecideOptions): Promise<TokenCount> {
    return this.#decider.countTokens(jsonOf(request), options);
  }

  /** Refuses new calls, finishes those under way, then frees the model. It may be called again. */
  close(): Promise<void> {
    return this.#decider.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Loads a model, answers one request and frees the model. With no `modelDir`, the bundled starter answers. */
export async function predict<const Asked extends Questions = Questions>(
  modelDir: string | undefined,
  request: DecisionRequest<Asked> | string,
  options: Omit<LoadOptions, 'modelDir'> = {},
): Promise<DecisionResult<Asked>> {
  const json = jsonOf(request);
  const decider = await Decider.load({ ...options, modelDir }, json);
  try {
    return await resultOf(decider, json, { signal: options.signal });
  } finally {
    await decider.close();
  }
}

function jsonOf(request: DecisionRequest | string): string {
  return typeof request === 'string' ? request : stringifyRequest(request);
}

async function resultOf<Asked extends Questions>(
  decider: Decider,
  json: string,
  options?: DecideOptions,
): Promise<DecisionResult<Asked>> {
  return toPlain(resultJson(await decider.decide(json, options), decider.info.served_by)) as DecisionResult<Asked>;
}

import { answerJson } from '../core/answers.js';
import { KevError } from '../core/errors.js';
import { stringifyParts, stringifyRequest } from '../core/json/stringify.js';
import { toPlain } from '../core/json/value.js';
import type { DecideOptions, LabelOptions, LoadOptions, ModelInfo, TeachOptions, TokenCount } from '../core/options.js';
import type { RequestJson } from '../core/request.js';
import { resultJson } from '../core/response.js';
import { Decider } from '../runtime/decider.js';
import { checkLabelOptions, checkTeachOptions } from '../runtime/options.js';
import { readyAnswers } from '../runtime/ready-answers.js';
import { checkIterable, outcomesOf, toArray } from './outcomes.js';
import type {
  Content,
  DecisionOutcome,
  DecisionRequest,
  DecisionResult,
  Example,
  GeneratedAnswer,
  Labelling,
  Questions,
  Taught,
} from './types.js';
import { type Warn, warner } from './warner.js';

/** A model that is loaded once and decides many times. Calls may overlap. */
export class Kev implements AsyncDisposable {
  readonly #decider: Decider;
  readonly #maxQueue: number | undefined;
  readonly #warn: Warn;

  static async load(options: LoadOptions = {}): Promise<Kev> {
    const decider = await Decider.load(options);
    return new Kev(decider, options.maxQueue, warner(options));
  }

  private constructor(decider: Decider, maxQueue: number | undefined, warn: Warn) {
    this.#decider = decider;
    this.#maxQueue = maxQueue;
    this.#warn = warn;
  }

  get info(): ModelInfo {
    return this.#decider.info;
  }

  /** Answers a request, given as an object or as JSON text. */
  async decide<const Asked extends Questions = Questions>(
    request: DecisionRequest<Asked> | string,
    options?: DecideOptions,
  ): Promise<DecisionResult<Asked>> {
    return resultOf(this.#decider, this.#warn, partsOf(request), options);
  }

  /** Answers many requests, in their order. One that fails gets an `error`, and the others go on. */
  async decideMany<const Asked extends Questions = Questions>(
    requests: Iterable<DecisionRequest<Asked> | string>,
    options?: DecideOptions,
  ): Promise<DecisionOutcome<Asked>[]> {
    return toArray(this.#outcomes<DecisionRequest | string, Asked>(requests, partsOf, options));
  }

  /** Yields each answer of one request as soon as it is ready, in the request's order. */
  async *generate<const Asked extends Questions = Questions>(
    request: DecisionRequest<Asked> | string,
    options?: DecideOptions,
  ): AsyncGenerator<GeneratedAnswer<Asked>, void, undefined> {
    for await (const question of readyAnswers(this.#decider, jsonOf(request), options)) {
      const answer = toPlain(answerJson(question));
      const { id, isCut, warnings } = question;
      this.#warn(warnings);
      yield {
        id,
        answer,
        ...(isCut && { truncated: true }),
        ...(warnings.length > 0 && { warnings }),
      } as GeneratedAnswer<Asked>;
    }
  }

  /** Asks the same questions of each state, in order. It reads only a little ahead of the results taken. */
  async *stream<const Asked extends Questions = Questions>(
    states: Iterable<Content> | AsyncIterable<Content>,
    questions: Asked,
    options: DecideOptions = {},
  ): AsyncGenerator<DecisionOutcome<Asked>, void, undefined> {
    // Bad questions fail once, rather than for every state.
    await this.countTokens({ state: '', questions }, options);
    yield* this.#outcomes<Content, Asked>(states, (state) => partsOf({ state, questions }), options);
  }

  /** Learns the questions from labelled examples. This model's own answers do not change: load the result as `taught`. */
  async teach<const Asked extends Questions = Questions>(
    questions: Asked,
    examples: Iterable<Example<NoInfer<Asked>>> | AsyncIterable<Example<NoInfer<Asked>>>,
    options: TeachOptions = {},
  ): Promise<Taught<Asked>> {
    checkTeachOptions(options);
    checkIterable(examples, 'give an array of examples');
    const work = async () =>
      (await import('./teach.js')).teachExamples(
        this.#decider,
        this.#warn,
        questions,
        examples as Iterable<Example>,
        options,
      );
    return this.#decider.admit(work, options.signal);
  }

  /** Starts the labelling loop on these rows. It returns at once, and reads rows only as they are needed. */
  async label<const Asked extends Questions = Questions>(
    questions: Asked,
    rows: readonly Content[],
    options: LabelOptions & { readonly labelled?: readonly Example<NoInfer<Asked>>[] | undefined } = {},
  ): Promise<Labelling<Asked>> {
    checkLabelOptions(options);
    if (!Array.isArray(rows))
      throw new KevError('invalid_request', 'the rows are not an array; give an array of texts or JSON values');
    await this.countTokens({ state: '', questions });
    const { startLabelling } = await import('./labelling.js');
    return startLabelling(this.#decider, this.#warn, questions, rows, options as LabelOptions) as Labelling<Asked>;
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

  #outcomes<Item, Asked extends Questions>(
    items: Iterable<Item> | AsyncIterable<Item>,
    toJson: (item: Item) => RequestJson,
    options?: DecideOptions,
  ): AsyncGenerator<DecisionOutcome<Asked>, void, undefined> {
    const decide = (item: Item, own: DecideOptions) => resultOf<Asked>(this.#decider, this.#warn, toJson(item), own);
    return outcomesOf(items, decide, options, this.#maxQueue);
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
    return await resultOf(decider, warner(options), json, { signal: options.signal });
  } finally {
    await decider.close();
  }
}

function jsonOf(request: DecisionRequest | string): string {
  return typeof request === 'string' ? request : stringifyRequest(request);
}

function partsOf(request: DecisionRequest | string): RequestJson {
  return typeof request === 'string' ? request : stringifyParts(request);
}

async function resultOf<Asked extends Questions>(
  decider: Decider,
  warn: Warn,
  json: RequestJson,
  options?: DecideOptions,
): Promise<DecisionResult<Asked>> {
  const decision = await decider.decide(json, options);
  warn(decision.warnings);
  return toPlain(resultJson(decision, decider.info.served_by)) as DecisionResult<Asked>;
}

import { checkSize } from '../answering/request-encoder.js';
import { throwIfAborted } from '../core/abort.js';
import { withDateFacts } from '../core/date-facts.js';
import { attempt, KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { type QuestionSet, requestParts } from '../core/question-set.js';
import { Renderer } from '../core/render.js';
import { type RenderedQuestion, renderState } from '../core/request.js';
import { type Embedder, embedderFor } from '../embedders/index.js';
import type { Decider } from '../runtime/decider.js';
import type { ModelAnswer } from '../teaching/combine.js';
import type { Features } from '../teaching/features.js';
import { findWords } from '../teaching/words.js';
import { inTurns, nextTurn } from '../threads/turns.js';

export interface ReadText extends Features {
  /** It was too long for the embedder. */
  readonly isCut: boolean;
}

export interface ModelReading extends ModelAnswer {
  readonly isCut: boolean;
  readonly warning: string | undefined;
  /** For an untaught answer. Unlike `logits`, they are close to a guess for a text that the model cannot read. */
  readonly untaughtLogits: readonly number[];
}

/** Usually few enough that other requests and an abort wait little. Lanes need more, to stay busy. */
const ROWS_AT_ONCE = { usual: 16, throughput: 100 };
/** Twice the rows that can be taught from. The oldest are forgotten first. */
const MOST_REMEMBERED = 100_000;

/** Weak, so that a server forgets an inbox some time after its last session has ended. */
const readers = new WeakMap<Decider, WeakRef<RowReader>>();

/** Reads rows with the embedder and the model, and remembers the results, so that each row is read once. */
export class RowReader {
  private readonly texts = new Map<string, Promise<ReadText>>();
  /** By the question as it is worded, then by the text. */
  private readonly answers = new Map<string, Map<string, Promise<ModelReading>>>();

  /** Sessions that follow each other on one model share a reader. */
  static of(decider: Decider, embedderId = embedderFor(decider.info.served_by.model)): RowReader {
    const known = readers.get(decider)?.deref();
    const reader = known?.embedderId === embedderId ? known : new RowReader(decider, embedderId);
    readers.set(decider, new WeakRef(reader));
    return reader;
  }

  private constructor(
    readonly decider: Decider,
    private readonly embedderId: string,
  ) {}

  get rowsAtOnce(): number {
    return ROWS_AT_ONCE[this.decider.favoursThroughput ? 'throughput' : 'usual'];
  }

  embedder(signal?: AbortSignal): Promise<Embedder> {
    return this.decider.embedders.get({ id: this.embedderId }, signal);
  }

  /** Each state's features, or why it cannot be answered. */
  async features(states: readonly JsonValue[], signal?: AbortSignal): Promise<(ReadText | KevError)[]> {
    const embedder = await this.embedder(signal);
    return inChunks<JsonValue, ReadText | KevError>(states, this.rowsAtOnce, signal, (chunk) => {
      const texts = chunk.map((state) => attempt(() => this.textOf(state)));
      const unread = [...new Set(texts)].filter(
        (text): text is string => typeof text === 'string' && !this.texts.has(text),
      );
      const embedding = unread.length > 0 ? embedder.embed(unread) : Promise.resolve([]);
      const read = async (text: string): Promise<ReadText> => {
        const { vector, isCut } = (await embedding)[unread.indexOf(text)] as Awaited<typeof embedding>[number];
        return { words: await inTurns(findWords(text)), embedding: vector, length: text.length, isCut };
      };
      return texts.map((text) => (text instanceof KevError ? text : remembered(this.texts, text, read)));
    });
  }

  /** For each state, the model's own answer to each question. The states must have features. */
  modelAnswers(
    states: readonly JsonValue[],
    set: QuestionSet,
    questions: readonly RenderedQuestion[],
    signal?: AbortSignal,
  ): Promise<ModelReading[][]> {
    const caches = questions.map((question) => this.cacheOf(question));
    return inChunks(states, this.rowsAtOnce, signal, (chunk) =>
      chunk.map((state) => {
        const text = this.textOf(state);
        const unasked = questions.filter((_, at) => !caches[at]?.has(text));
        const asking = unasked.length > 0 ? this.ask(state, set, unasked) : Promise.resolve([]);
        const answerTo = async (question: RenderedQuestion) =>
          (await asking)[unasked.indexOf(question)] as ModelReading;
        return Promise.all(questions.map((each) => remembered(this.cacheOf(each), text, () => answerTo(each))));
      }),
    );
  }

  private async ask(
    state: JsonValue,
    set: QuestionSet,
    questions: readonly RenderedQuestion[],
  ): Promise<ModelReading[]> {
    const written = writeJson(new Map(questions.map(({ id }) => [id, set.questions.get(id) ?? null])));
    const { questions: answers } = await this.decider.rawLogits(requestParts(state, written));
    return answers.map(({ logits, probabilities, needsReview, isCut, warnings }) => ({
      logits: logits.map((logit) => logit / this.decider.info.temperature),
      untaughtLogits: probabilities.map((each) => Math.log(each) / this.decider.info.temperature),
      isPartlyRead: !!needsReview,
      isCut,
      warning: warnings[0],
    }));
  }

  private cacheOf({ type, instructions, keys, options }: RenderedQuestion): Map<string, Promise<ModelReading>> {
    const wording = JSON.stringify([type, instructions, keys, options]);
    const cache = this.answers.get(wording) ?? new Map();
    this.answers.set(wording, cache);
    return cache;
  }

  /** As a request's state is read, and under the same limits. */
  private textOf(state: JsonValue): string {
    checkSize(requestParts(state, ''));
    return renderState(this.decider.dateFacts ? withDateFacts(state) : state, new Renderer());
  }
}

function remembered<Value>(
  cache: Map<string, Promise<Value>>,
  text: string,
  make: (text: string) => Promise<Value>,
): Promise<Value> {
  const known = cache.get(text);
  if (known) return known;
  const making = make(text);
  cache.set(text, making);
  making.catch(() => cache.delete(text));
  if (cache.size > MOST_REMEMBERED) cache.delete(cache.keys().next().value as string);
  return making;
}

/** Callers may share the work on a chunk, so an abort is heard only between two. */
async function inChunks<Item, Result>(
  items: readonly Item[],
  size: number,
  signal: AbortSignal | undefined,
  work: (chunk: readonly Item[]) => (Result | Promise<Result>)[],
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += size) {
    // Rows that are remembered take no waiting, so without this a server would hear nothing else meanwhile.
    await nextTurn();
    throwIfAborted(signal);
    results.push(...(await Promise.all(work(items.slice(start, start + size)))));
  }
  return results;
}

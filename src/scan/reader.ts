import { allFinished, throwIfAborted } from '../core/abort.js';
import type { AnsweredQuestion } from '../core/answers.js';
import { KevError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import { type Passage, shortened, stateOf, wholeText } from '../core/passages.js';
import type { EncodedQuestion, EncodedRequest } from '../core/request.js';
import { stateAlone } from '../embedders/embedder.js';
import type { Answerer, Asking } from '../runtime/answerer.js';
import { readingOnly } from '../tokenizer/encoder.js';
import type { StateWithWords } from '../tokenizer/serve-encoder.js';
import type { InTurn } from './turns.js';
import { type Verdict, verdictOf } from './weigh.js';

/** About three passes. */
const CHARACTERS_A_TURN = 2600;
/** The share of the room that a passage's pieces aim for. */
const SPARE = 0.8;

interface Piece {
  /** The passage that was asked for, of which this may be only a part. */
  readonly whole: Passage;
  readonly passage: Passage;
  readonly request: EncodedRequest;
}

interface Reading extends Pick<Piece, 'whole'> {
  readonly embedding: Float32Array | undefined;
  /** For each question asked. */
  readonly verdicts: readonly Verdict[];
}

/** Puts the passages of one request's state to the model, and counts what that costs. */
export class PassageReader {
  /** The latest answer to each question, for its marks and warnings. */
  readonly answers = new Map<string, AnsweredQuestion>();
  readonly passes: string[] = [];
  modelMs = 0;

  constructor(
    private readonly answerer: Answerer,
    private readonly request: EncodedRequest,
    private readonly asking: Asking,
    private readonly inTurn: InTurn,
  ) {}

  /** In order. A passage that turns out too long for the model is read in pieces. */
  async *read(passages: readonly Passage[], questions: readonly EncodedQuestion[], { skims = false } = {}) {
    for (const group of inGroups(passages)) {
      const pieces = await this.piecesOf(group, questions);
      yield* await this.inTurn(() => {
        throwIfAborted(this.asking.signal);
        return this.readTogether(pieces, skims);
      });
    }
  }

  /** For a model that embeds. */
  async embed(texts: readonly string[]): Promise<Float32Array[]> {
    const embeddings: Float32Array[] = [];
    for await (const { embedding } of this.read(texts.map(wholeText), [])) embeddings.push(embedding as Float32Array);
    return embeddings;
  }

  private async readTogether(pieces: readonly Piece[], skims: boolean): Promise<Reading[]> {
    const asking = { ...this.asking, skims };
    const runs = await allFinished(pieces.map(({ request }) => this.answerer.answer(request, asking)));
    // They share passes, which each of them counts.
    this.modelMs += Math.max(...runs.map(({ modelMs }) => modelMs));
    return runs.map(({ questions, embedding, passes = [] }, at) => {
      const { whole, passage } = pieces[at] as Piece;
      this.passes.push(...passes);
      for (const answer of questions) this.answers.set(answer.id, answer);
      const verdicts = questions.map(({ probabilities }) => verdictOf(passage, probabilities));
      return { whole, embedding, verdicts };
    });
  }

  private async piecesOf(passages: readonly Passage[], questions: readonly EncodedQuestion[], whole?: Passage) {
    return (await Promise.all(passages.map((passage) => this.fitted(passage, questions, whole ?? passage)))).flat();
  }

  private async fitted(passage: Passage, questions: readonly EncodedQuestion[], whole: Passage): Promise<Piece[]> {
    const { encoder, runner, lessons } = this.answerer.queue.model;
    const withWords = questions.some((question) => lessons?.match(question));
    const call = {
      ...readingOnly(runner.window.tokens),
      countedTokens: LIMITS.countedTokens,
      json: stateAlone(stateOf(passage)),
      withWords,
    };
    const { state } = await encoder.call('encode', call, this.asking.signal);
    // What is said of the state is said of all of it.
    const { warning, isText } = this.request.state as StateWithWords;
    const request = { ...this.request, questions, state: { ...state, warning, isText } };
    const misfit = this.answerer.misfitOf(request, this.asking);
    if (!misfit) return [{ whole, passage, request }];
    const shorter = shortened(passage, (SPARE * (misfit.details.max_state_tokens as number)) / state.tokens);
    if (!shorter) throw noRoom(misfit);
    return this.piecesOf(shorter, questions, whole);
  }
}

export function noRoom(misfit: KevError | undefined): KevError {
  const message = 'the longest question leaves a scan too little room for a passage; shorten it, or allow more tokens';
  return new KevError('state_too_long', message, { details: misfit?.details ?? {} });
}

function* inGroups(passages: readonly Passage[]): Generator<Passage[]> {
  let [group, characters] = [[] as Passage[], 0];
  for (const passage of passages) {
    group.push(passage);
    characters += stateOf(passage).length;
    if (characters < CHARACTERS_A_TURN) continue;
    yield group;
    [group, characters] = [[], 0];
  }
  if (group.length > 0) yield group;
}

import type { Answerer, Planned, RunOptions } from '../answering/answerer.js';
import type { Ticket } from '../answering/scheduler.js';
import type { AnsweredQuestion } from '../core/answers.js';
import { KevError } from '../core/errors.js';
import { type Passage, shortened, stateOf, wholeText } from '../core/passages.js';
import type { Encoded, EncodedQuestion } from '../core/request.js';
import type { FitOptions } from '../families/family.js';
import { type PassageAnswer, passageAnswer } from './weigh.js';

/** About three passes. */
const CHARACTERS_AT_ONCE = 2600;
/** The share of the room that a passage's pieces aim for. */
const SPARE = 0.8;

interface Piece {
  /** The passage that was asked for, of which this may be only a part. */
  readonly whole: Passage;
  readonly passage: Passage;
  readonly planned: Planned;
}

/** A skim gives rough answers, and each passage's embedding. */
type Depth = 'skim' | 'close';

/** Puts the passages of one request's state to the model, and counts what that costs. */
export class PassageReader {
  /** The latest answer to each question, for its marks and warnings. */
  readonly answers = new Map<string, AnsweredQuestion>();
  readonly passes: string[] = [];
  modelMs = 0;
  private readonly ticket: Ticket;
  /** By text, since a sentence that was skimmed may be read again closely. */
  private readonly encoded = new Map<string, Encoded>();

  constructor(
    private readonly answerer: Answerer,
    private readonly request: Planned['request'],
    private readonly maxTokens: number,
    private readonly options: RunOptions,
  ) {
    this.ticket = answerer.scheduler.newTicket(request.state.tokens);
  }

  /** In order. A passage that turns out too long for the model is read in pieces. */
  async *read(passages: readonly Passage[], questions: readonly EncodedQuestion[], depth: Depth = 'close') {
    for (const group of inGroups(passages)) {
      const pieces = await this.piecesOf(group, questions, depth);
      const all = pieces.map(({ planned }) => planned);
      const { answers, modelMs } = await this.answerer.run(all, { ...this.options, ticket: this.ticket });
      this.modelMs += modelMs;
      for (const [at, { questions: answered, embedding }] of answers.entries()) {
        const { whole, passage, planned } = pieces[at] as Piece;
        this.passes.push(...(planned.plan.passes ?? []));
        for (const answer of answered) this.answers.set(answer.id, answer);
        yield {
          whole,
          embedding,
          answers: answered.map((each): PassageAnswer => passageAnswer(passage, each.probabilities)),
        };
      }
    }
  }

  /** For a model that embeds: each text's embedding, or one for each piece of a text that is too long. */
  async embed(texts: readonly string[]): Promise<Float32Array[][]> {
    const pieces = new Map(texts.map((text) => [wholeText(text), [] as Float32Array[]]));
    for await (const { whole, embedding } of this.read([...pieces.keys()], [], 'skim')) {
      pieces.get(whole)?.push(embedding as Float32Array);
    }
    return [...pieces.values()];
  }

  private async piecesOf(
    passages: readonly Passage[],
    questions: readonly EncodedQuestion[],
    depth: Depth,
    whole?: Passage,
  ): Promise<Piece[]> {
    await this.encode(passages.map(stateOf));
    const fit: FitOptions = { maxTokens: this.maxTokens, overflow: 'refuse', skims: depth === 'skim' };
    const pieces: Piece[] = [];
    for (const passage of passages) {
      const state = this.stateFor(stateOf(passage));
      const planned = unlessTooLong(() =>
        this.answerer.plan({ ...this.request, questions, state }, fit, { embeds: depth === 'skim' }),
      );
      if (!(planned instanceof KevError)) {
        pieces.push({ whole: whole ?? passage, passage, planned });
        continue;
      }
      const shorter = shortened(passage, (SPARE * (planned.details.max_state_tokens as number)) / state.tokens);
      if (!shorter) throw noRoom(planned);
      pieces.push(...(await this.piecesOf(shorter, questions, depth, whole ?? passage)));
    }
    return pieces;
  }

  private async encode(wanted: readonly string[]): Promise<void> {
    const { encoder, runner } = this.answerer.model;
    const texts = [...new Set(wanted)].filter((text) => !this.encoded.has(text));
    if (texts.length === 0) return;
    const states = await encoder.call('encodePassages', { texts, window: runner.window.tokens }, this.options.signal);
    for (const [at, text] of texts.entries()) this.encoded.set(text, states[at] as Encoded);
  }

  /** One sentence is too little to judge a language by, so the whole state's warning stands for its passages. */
  private stateFor(text: string): Planned['request']['state'] {
    const { warning, isUnreadable, whole } = this.request.state;
    const encoded = this.encoded.get(text) as Encoded;
    return { ...encoded, warning, isUnreadable, characters: text.length, whole: whole && { ...whole, text } };
  }
}

/** Returns the refusal of a state that is too long, and throws any other fault. */
export function unlessTooLong(plan: () => Planned): Planned | KevError {
  try {
    return plan();
  } catch (error) {
    if (error instanceof KevError && error.code === 'state_too_long') return error;
    throw error;
  }
}

export function noRoom(refusal: KevError | undefined): KevError {
  const message =
    'the longest question leaves a scan too little room for a passage; shorten it, allow more tokens, or set overflow to "truncate"';
  return new KevError('state_too_long', message, { details: refusal?.details ?? {} });
}

function* inGroups(passages: readonly Passage[]): Generator<Passage[]> {
  let [group, characters] = [[] as Passage[], 0];
  for (const passage of passages) {
    group.push(passage);
    characters += stateOf(passage).length;
    if (characters < CHARACTERS_AT_ONCE) continue;
    yield group;
    [group, characters] = [[], 0];
  }
  if (group.length > 0) yield group;
}

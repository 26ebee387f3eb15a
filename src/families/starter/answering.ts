import type { EncodedQuestion } from '../../core/request.js';
import type { Logits } from '../family.js';
import type { Segment } from './passes.js';
import { type PreparedQuestion, type QuestionCache, TextInPieces } from './questions.js';
import { passagesOf, readerRow, scoreOf, type Verdict } from './reading.js';
import { PASS_TOKENS, type StarterPrompt, type StarterRequest } from './tokens.js';
import type { ReadState } from './topic-head.js';

/** How many questions are worked on together. */
const LOOKAHEAD = 16;
/** The head compares each option with each token, on the event loop. This many pairs take about 20 ms. */
const PAIRS_AT_ONCE = 65_536;

interface OpenQuestion {
  readonly prompt: StarterPrompt;
  readonly prepare: () => PreparedQuestion | Segment[];
  /** For each claim, each passage's. */
  readonly verdicts: (Verdict | undefined)[][];
  topicLogits?: number[];
}

/** One request's progress. What it needs next depends on the caches and on the gate, so it is found step by step. */
export class Answering {
  /** Set once the topic network has encoded the state. */
  embedding: Float32Array | undefined;
  private text: TextInPieces | undefined;
  private state: ReadState | undefined;
  private readonly passages: number[][];
  private readonly open: OpenQuestion[] = [];
  private opened = 0;

  /** `tokensRead` counts the state's opening delimiter. */
  constructor(
    private readonly request: StarterRequest,
    tokensRead: number,
    private readonly cache: QuestionCache,
  ) {
    const { ids, sentences } = request.state;
    this.text = new TextInPieces([...ids.slice(0, tokensRead), ids.at(-1) as number]);
    this.passages = passagesOf(sentences, tokensRead - 1);
  }

  get isDone(): boolean {
    return this.embedding !== undefined && this.open.length === 0 && this.opened === this.request.questions.length;
  }

  /** About one pass of what is missing. */
  nextSegments(): Segment[] {
    const segments: Segment[] = [];
    let tokens = 0;
    for (const segment of this.missing()) {
      tokens += segment.ids.length;
      if (tokens > PASS_TOKENS) break;
      segments.push(segment);
    }
    return segments;
  }

  /** The logits of the next questions, as far as all that they need is there. */
  finish(): Logits[] {
    this.applyHead();
    const finished: Logits[] = [];
    for (; this.open[0]?.topicLogits; this.open.shift()) {
      const { prepare, verdicts, topicLogits } = this.open[0];
      const { mix } = prepare() as PreparedQuestion;
      if (mix && verdicts.flat().includes(undefined)) break;
      finished.push(mix?.(topicLogits, (verdicts as Verdict[][]).map(scoreOf)) ?? topicLogits);
    }
    return finished;
  }

  private applyHead(): void {
    const tokens = this.text?.tokens;
    if (tokens) {
      this.state = this.cache.head.readState(tokens);
      [this.embedding, this.text] = [this.state.meaning, undefined];
    }
    let pairs = 0;
    for (const question of this.open.filter(({ topicLogits }) => !topicLogits)) {
      const prepared = question.prepare();
      if (!this.state || Array.isArray(prepared) || pairs >= PAIRS_AT_ONCE) return;
      question.topicLogits = prepared.topicLogits(this.state);
      pairs += question.prompt.texts.length * this.state.tokens.length;
    }
    // A long state's vectors take 4 MB, and hundreds of requests may be waiting for the reader.
    if (this.opened === this.request.questions.length) this.state = undefined;
  }

  private *missing(): Generator<Segment> {
    while (this.open.length < LOOKAHEAD && this.opened < this.request.questions.length) {
      const question = this.request.questions[this.opened++] as EncodedQuestion<StarterPrompt>;
      const verdicts = question.prompt.claims.map(() => this.passages.map(() => undefined));
      this.open.push({ prompt: question.prompt, prepare: this.cache.begin(question), verdicts });
    }
    yield* this.text?.missing() ?? [];
    for (const question of this.open) {
      const prepared = question.prepare();
      if (Array.isArray(prepared)) yield* prepared;
      else if (prepared.mix) yield* this.unread(question);
    }
  }

  private *unread({ prompt, verdicts }: OpenQuestion): Generator<Segment> {
    for (const [claim, ofClaim] of verdicts.entries()) {
      for (const [at, passage] of this.passages.entries()) {
        if (ofClaim[at]) continue;
        // A row's verdict is that of its first token.
        const take: Segment['take'] = ([[no = 0, yes = 0, unsaid = 0] = []]) => {
          ofClaim[at] = [no, yes, unsaid];
        };
        yield { network: 'reader', ids: readerRow(passage, prompt.claims[claim] as number[]), take };
      }
    }
  }
}

import QuickLRU from 'quick-lru';
import type { EncodedQuestion } from '../../core/request.js';
import type { FitOptions, Logits } from '../family.js';
import type { Mix } from './gate.js';
import type { Segment } from './passes.js';
import type { PreparedQuestion, QuestionCache } from './questions.js';
import { excerptOf, readerRow, shortlist } from './reading.js';
import { PASS_TOKENS, type Sentence, type StarterPrompt, type StarterRequest } from './tokens.js';
import type { ReadState } from './topic-head.js';
import { sentencesRead, View } from './view.js';

/** How many questions are worked on together. */
const LOOKAHEAD = 16;
/** The head compares each option with each token, on the event loop. This many pairs take about 20 ms. */
const PAIRS_AT_ONCE = 65_536;
/** Most questions see the same sentences. A long view's vectors take 4 MB. */
const KEPT_VIEWS = 4;

/** The topic network has answered, and the reader has these rows to score. */
interface ReaderWork {
  readonly rows: readonly { readonly option: number; readonly ids: number[]; score?: number }[];
  logits(): Logits;
}

interface OpenQuestion {
  readonly question: EncodedQuestion<StarterPrompt>;
  readonly prepare: () => PreparedQuestion | Segment[];
  stage: View | ReaderWork;
}

/** One request's progress. What it needs next depends on the caches and on the gate, so it is found step by step. */
export class Answering {
  /** Of the whole state, once the topic network has encoded it, if it was asked for. */
  embedding: Float32Array | undefined;
  /** The questions of `fit.formerBuild` that the former build would have answered otherwise. */
  readonly changed = new Set<string>();
  private toEmbed: View | undefined;
  private readonly sentences: readonly Sentence[];
  private readonly views = new QuickLRU<string, View>({ maxSize: KEPT_VIEWS });
  private readonly open: OpenQuestion[] = [];
  private opened = 0;

  /** `tokensRead` counts the state's opening delimiter. */
  constructor(
    private readonly request: StarterRequest,
    private readonly tokensRead: number,
    private readonly fit: FitOptions,
    private readonly cache: QuestionCache,
  ) {
    this.sentences = sentencesRead(request.state, tokensRead);
    if (fit.embeds) this.toEmbed = this.viewOf(this.sentences);
  }

  get isDone(): boolean {
    return !this.toEmbed && this.open.length === 0 && this.opened === this.request.questions.length;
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
    if (this.toEmbed) {
      this.embedding = this.toEmbed.read?.meaning;
      if (!this.embedding) return [];
      this.toEmbed = undefined;
    }
    this.applyHead();
    const finished: Logits[] = [];
    for (let first = this.open[0]; first; this.open.shift(), first = this.open[0]) {
      const { stage } = first;
      if (stage instanceof View || stage.rows.some(({ score }) => score === undefined)) break;
      finished.push(stage.logits());
    }
    return finished;
  }

  private applyHead(): void {
    let pairs = 0;
    for (const open of this.open) {
      if (!(open.stage instanceof View)) continue;
      const [prepared, state] = [open.prepare(), open.stage.read];
      if (!state || Array.isArray(prepared) || pairs >= PAIRS_AT_ONCE) return;
      if (prepared.hasChanged) this.changed.add(open.question.id);
      open.stage = readingOf(open.question, prepared, open.stage, this.fit.skims);
      pairs += open.question.prompt.texts.length * state.tokens.length;
    }
    // Hundreds of requests may be waiting for the reader.
    if (this.opened === this.request.questions.length) this.views.clear();
  }

  private *missing(): Generator<Segment> {
    while (this.open.length < LOOKAHEAD && this.opened < this.request.questions.length) {
      const question = this.request.questions[this.opened++] as EncodedQuestion<StarterPrompt>;
      const asFormerBuild = this.fit.formerBuild?.has(question.id) ?? false;
      const stage = this.viewOf(asFormerBuild ? this.sentences : this.seenBy(question.prompt));
      this.open.push({ question, prepare: this.cache.begin(question, asFormerBuild), stage });
    }
    for (const view of new Set([this.toEmbed, ...this.open.map(({ stage }) => stage)])) {
      if (view instanceof View) yield* view.missing();
    }
    for (const { prepare, stage } of this.open) {
      const prepared = prepare();
      if (Array.isArray(prepared)) yield* prepared;
      for (const row of stage instanceof View ? [] : stage.rows) {
        // A row's score is that of its first token.
        const take: Segment['take'] = ([scores]) => {
          row.score = scores?.[0] as number;
        };
        if (row.score === undefined) yield { network: 'reader', ids: row.ids, take };
      }
    }
  }

  /** The writer's own sentences, and any boilerplate that the question asks about. */
  private seenBy({ words }: StarterPrompt): readonly Sentence[] {
    const seen = this.sentences.filter(({ cues }) => cues?.some((cue) => words.includes(cue)) ?? true);
    // A cut may have left nothing else.
    return seen.length > 0 ? seen : this.sentences;
  }

  private viewOf(sentences: readonly Sentence[]): View {
    const key = String(sentences.map(({ start }) => start));
    const { ids } = this.request.state;
    const inner = (): number[] =>
      sentences.length === this.sentences.length
        ? ids.slice(1, this.tokensRead)
        : sentences.flatMap(({ start, tokens }) => ids.slice(1 + start, 1 + start + tokens));
    const view =
      this.views.get(key) ?? new View(sentences, [ids[0] as number, ...inner(), ids.at(-1) as number], this.cache.head);
    this.views.set(key, view);
    return view;
  }
}

function readingOf(
  { type, prompt }: EncodedQuestion<StarterPrompt>,
  { topics, mix }: PreparedQuestion,
  view: View,
  skims = false,
): ReaderWork {
  const state = view.read as ReadState;
  const { logits, mentions, relevance } = topics(state);
  const alone = !mix || skims ? logits : mix.alone(logits, state.tokens.length);
  if (alone) return reading(alone);
  const isYesNo = type === 'noul';
  const options = isYesNo ? [1] : shortlist(logits, mentions);
  const sentences = view.sentences.map(({ ids }) => ids);
  const excerpt = excerptOf(sentences, isYesNo, () => view.highest(relevance(options)));
  const rows = options.map((option) => ({
    option,
    ids: readerRow(excerpt, prompt.claims[isYesNo ? 0 : option] as number[]),
  }));
  return reading(logits, rows, mix);
}

/** Apart from `readingOf`, so that the result does not keep the view's vectors alive. */
function reading(topicLogits: Logits, rows: ReaderWork['rows'] = [], mix?: Mix): ReaderWork {
  const scores = () => new Map(rows.map(({ option, score }) => [option, score as number]));
  return { rows, logits: () => mix?.withReader(topicLogits, scores()) ?? topicLogits };
}

import QuickLRU from 'quick-lru';
import type { EncodedQuestion } from '../../core/request.js';
import { type Gate, type Mix, questionGate } from './gate.js';
import type { HostWeights } from './host-weights.js';
import type { Segment } from './passes.js';
import { PIECE_TOKENS, type StarterPrompt } from './tokens.js';
import {
  type ReadState,
  type Summary,
  type TokenVectors,
  type TopicAnswer,
  type TopicHead,
  topicHead,
  WIDTH,
} from './topic-head.js';
import { rowsIn } from './vectors.js';

/** A text takes 5 kB, and each cache holds up to twice its size, so together they stay under 110 MB. */
const KEPT = { texts: 2048, smallQuestions: 256, largeQuestions: 16 };
const FEW_TEXTS = 16;

/** All that depends on the question alone. */
export interface PreparedQuestion {
  topics(state: ReadState): TopicAnswer;
  /** Undefined where the reader never runs. */
  readonly mix: Mix | undefined;
  /** It was to be answered as the former build did, which used a reader that is gone. */
  readonly hasChanged: boolean;
}

/** A text on its way through the topic network, in pieces that each fit a pass between delimiters of their own. */
export class TextInPieces {
  private readonly pieces: { ids: number[]; tokens?: TokenVectors[] }[] = [];

  constructor(ids: readonly number[]) {
    const inner = ids.slice(1, -1);
    for (let at = 0; at === 0 || at < inner.length; at += PIECE_TOKENS) {
      this.pieces.push({ ids: [ids[0] as number, ...inner.slice(at, at + PIECE_TOKENS), ids.at(-1) as number] });
    }
  }

  /** Undefined until every piece has been encoded. */
  get tokens(): TokenVectors[] | undefined {
    return this.pieces.every((piece) => piece.tokens) ? this.pieces.flatMap((piece) => piece.tokens ?? []) : undefined;
  }

  *missing(): Generator<Segment> {
    for (const piece of this.pieces.filter(({ tokens }) => !tokens)) {
      const take: Segment['take'] = (outputs) => {
        const [frozen = [], tuned = []] = outputs.map((values) => rowsIn(values, WIDTH));
        piece.tokens = frozen.map((row, at) => ({ frozen: row, tuned: tuned[at] as Float32Array }));
      };
      yield { network: 'topics', ids: piece.ids, take };
    }
  }
}

/** Encodes each question, and each of its texts, once for all states. */
export class QuestionCache {
  readonly head: TopicHead;
  private readonly gate: Gate;
  private readonly summaries = new QuickLRU<string, Summary>({ maxSize: KEPT.texts });
  private readonly small = new QuickLRU<string, PreparedQuestion>({ maxSize: KEPT.smallQuestions });
  private readonly large = new QuickLRU<string, PreparedQuestion>({ maxSize: KEPT.largeQuestions });

  constructor(weights: HostWeights) {
    this.head = topicHead(weights);
    this.gate = questionGate(weights);
  }

  /** Returns what to call until it gives the question. Before that, it gives the segments that it still needs. */
  begin({ type, prompt }: EncodedQuestion<StarterPrompt>, asFormerBuild: boolean): () => PreparedQuestion | Segment[] {
    const all = asFormerBuild && prompt.guided ? prompt.texts.with(0, prompt.guided) : prompt.texts;
    const keys = all.map(String);
    const form = { isYesNo: type === 'noul', isGuided: prompt.guided !== undefined, asFormerBuild };
    const key = `${Object.values(form)} ${prompt.claims.length} ${keys.join(' ')}`;
    const questions = keys.length > FEW_TEXTS ? this.large : this.small;
    // The caches may drop a text before its question is whole, so the question holds on to its own.
    const texts: (Summary | TextInPieces | undefined)[] = [];
    let prepared: PreparedQuestion | undefined;
    return () => {
      prepared ??= questions.get(key);
      if (prepared) return prepared;
      for (const [at, ids] of all.entries()) texts[at] = this.advanced(keys[at] as string, ids, texts[at]);
      const missing = texts.flatMap((text) => (text instanceof TextInPieces ? [...text.missing()] : []));
      if (missing.length > 0) return missing;
      const [instruction, ...options] = texts as [Summary, ...Summary[]];
      const mix = prompt.claims.length > 0 ? this.gate(instruction, options, form) : undefined;
      prepared = { topics: this.head.prepare(instruction, options), mix, hasChanged: asFormerBuild && !!mix };
      questions.set(key, prepared);
      return prepared;
    };
  }

  private advanced(key: string, ids: readonly number[], text?: Summary | TextInPieces): Summary | TextInPieces {
    if (text && !(text instanceof TextInPieces)) return text;
    const tokens = text?.tokens;
    if (tokens) this.summaries.set(key, this.head.summarize(tokens));
    return this.summaries.get(key) ?? text ?? new TextInPieces(ids);
  }
}

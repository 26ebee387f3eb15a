import { argmax } from '../../core/probabilities.js';
import type { Sentence } from './tokens.js';

// What the reader is shown, and what its verdicts mean, as in tools/starter/reader/rows.py.

const [OPEN, CLOSE] = [1, 2];
/** With the longest claim and three delimiters, it fills a pass. */
const PASSAGE_TOKENS = 189;

/** The logits of "no", "yes" and "the passage does not say". */
export type Verdict = readonly [no: number, yes: number, unsaid: number];

/** Whole sentences or lines where they fit, as far as the topic network's first `tokensRead` go. */
export function passagesOf(sentences: readonly Sentence[], tokensRead: number): number[][] {
  const passages: number[][] = [[]];
  for (const { start, tokens, ids } of sentences) {
    const kept = ids.slice(0, Math.max(0, Math.ceil((ids.length * (tokensRead - start)) / tokens)));
    for (let at = 0; at < kept.length; at += PASSAGE_TOKENS) {
      const piece = kept.slice(at, at + PASSAGE_TOKENS);
      const last = passages.at(-1) as number[];
      if (last.length + piece.length > PASSAGE_TOKENS) passages.push(piece);
      else last.push(...piece);
    }
  }
  return passages;
}

export function readerRow(passage: readonly number[], claim: readonly number[]): number[] {
  return [OPEN, ...passage, CLOSE, ...claim, CLOSE];
}

/** A claim's log odds, in the passage that is likeliest to speak of it. */
export function scoreOf(verdicts: readonly Verdict[]): number {
  const [no, yes, unsaid] = verdicts[argmax(verdicts.map((each) => -logOdds(each[2], each[0], each[1])))] as Verdict;
  return logOdds(yes, no, unsaid);
}

function logOdds(logit: number, a: number, b: number): number {
  return logit - Math.max(a, b) - Math.log1p(Math.exp(-Math.abs(a - b)));
}

import { softmax } from '../../core/probabilities.js';
import type { HostWeights } from './host-weights.js';
import { COSINE_SCALE, type Summary, WIDTH } from './topic-head.js';
import { blend, dot, gelu, linear, rowsIn, scaled } from './vectors.js';

const HIDDEN = 64;
/** A question asks about a subject or tone, about what the writer wants, or about a fact. */
const KINDS = 3;
const FEW_OPTIONS = 5;

/** The question's logits, from the topic network's and the reader's log odds for each claim. */
export type Mix = (topicLogits: readonly number[], scores: readonly number[]) => number[];

/** Decides from a question alone how far to trust each network. Undefined where the reader is not needed. */
export type Gate = (instruction: Summary, options: readonly Summary[], isYesNo: boolean) => Mix | undefined;

export function questionGate(weights: HostWeights): Gate {
  const hidden = linear(weights, 'gate.hidden', 4 * WIDTH + 3, HIDDEN);
  const kindOf = linear(weights, 'gate.kind', HIDDEN, KINDS);
  const mixes = rowsIn(weights('gate.mixes', 2 * KINDS * 3), 3);
  const readBelow = weights('gate.read_below', 2);

  return (instruction, options, isYesNo) => {
    // Options that differ by a fact lie close together, which makes their mean long.
    const meaning = scaled(blend(options.map((option) => option.meaning)), COSINE_SCALE);
    const features = [
      ...scaled(instruction.meaning, COSINE_SCALE),
      ...instruction.style,
      ...meaning,
      ...blend(options.map((option) => option.style)),
      ...[Number(isYesNo), Math.log(options.length), Math.sqrt(dot(meaning, meaning))],
    ];
    const kinds = softmax([...kindOf(hidden(features).map(gelu))]);
    if ((kinds[0] as number) >= (readBelow[Number(options.length > FEW_OPTIONS)] as number)) return undefined;
    const [topic = 0, reader = 0, yes = 0] = blend(isYesNo ? mixes.slice(KINDS) : mixes.slice(0, KINDS), kinds);
    return (topicLogits, scores) => {
      const read = isYesNo ? [0, reader * (scores[0] as number) + yes] : scores.map((score) => reader * score);
      return topicLogits.map((logit, at) => topic * logit + (read[at] as number));
    };
  };
}

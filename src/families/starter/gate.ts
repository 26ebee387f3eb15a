import { softmax } from '../../core/probabilities.js';
import type { HostWeights } from './host-weights.js';
import { COSINE_SCALE, type Summary, WIDTH } from './topic-head.js';
import { blend, dot, gelu, linear, rowsIn, scaled } from './vectors.js';

const HIDDEN = 64;
/** A question asks about a subject or tone, about what the writer wants, or about a fact. */
const KINDS = 3;
/** The gate learned from lists no longer than this. */
const MOST_OPTIONS_SEEN = 8;
/** With this chance of "subject or tone", the topic network answers alone wherever it is that sure. */
const [TOPIC_QUESTION, SURE_ALONE] = [0.9, 0.7];
/** It learned from texts of about this many tokens, and is too sure of longer ones. */
const USUAL_TOKENS = 16;
/** Reading takes a row for each option, so beyond this many, length alone is no reason to read. */
const FEW_OPTIONS = 4;

/** Two ways from the topic network's logits to the question's. */
export interface Mix {
  /** Undefined if the reader is needed for a state of this many tokens. */
  alone(topicLogits: readonly number[], tokens: number): number[] | undefined;
  /** `scores` has the reader's log odds for the options that it read. */
  withReader(topicLogits: readonly number[], scores: ReadonlyMap<number, number>): number[];
}

export interface QuestionForm {
  readonly isYesNo: boolean;
  /** Only the reader sees guidance. */
  readonly isGuided: boolean;
  /** The reader then runs just where the former build's did. */
  readonly asFormerBuild: boolean;
}

/** Decides from a question alone how far to trust each network. Undefined where the topic network's logits stand. */
export type Gate = (instruction: Summary, options: readonly Summary[], form: QuestionForm) => Mix | undefined;

/** The chance of "subject or tone" under which the former build read. */
const formerlyReadBelow = (options: number): number => (options <= 5 ? 0.9 : options <= 8 ? 0.05 : 0);

export function questionGate(weights: HostWeights): Gate {
  const hidden = linear(weights, 'gate.hidden', 4 * WIDTH + 3, HIDDEN);
  const kindOf = linear(weights, 'gate.kind', HIDDEN, KINDS);
  const mixes = rowsIn(weights('gate.mixes', 2 * KINDS * 3), 3);

  return (instruction, options, { isYesNo, isGuided, asFormerBuild }) => {
    // Options that differ by a fact lie close together, which makes their mean long.
    const meaning = scaled(blend(options.map((option) => option.meaning)), COSINE_SCALE);
    const features = [
      ...scaled(instruction.meaning, COSINE_SCALE),
      ...instruction.style,
      ...meaning,
      ...blend(options.map((option) => option.style)),
      ...[Number(isYesNo), Math.log(Math.min(options.length, MOST_OPTIONS_SEEN)), Math.sqrt(dot(meaning, meaning))],
    ];
    const kinds = softmax([...kindOf(hidden(features).map(gelu))]);
    const ofTopic = kinds[0] as number;
    if (asFormerBuild && ofTopic >= formerlyReadBelow(options.length)) return undefined;
    const maySkip = ofTopic >= TOPIC_QUESTION && !(isYesNo && isGuided);
    const [topic = 0, reader = 0, yes = 0] = blend(isYesNo ? mixes.slice(KINDS) : mixes.slice(0, KINDS), kinds);
    return {
      alone(topicLogits, tokens) {
        const logits = topicLogits.map((logit) => logit * Math.min(1, Math.sqrt(USUAL_TOKENS / tokens)));
        const judged = logits.length > FEW_OPTIONS ? topicLogits : logits;
        return maySkip && Math.max(...softmax(judged)) >= SURE_ALONE ? logits : undefined;
      },
      withReader(topicLogits, scores) {
        if (isYesNo)
          return topicLogits.map((logit, at) => topic * logit + at * (reader * (scores.get(1) as number) + yes));
        // An option that was not worth reading counts as the worst that was read.
        const worst = Math.min(...scores.values());
        return topicLogits.map((logit, at) => topic * logit + reader * (scores.get(at) ?? worst));
      },
    };
  };
}

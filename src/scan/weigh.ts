import type { Passage } from '../core/passages.js';
import { argmax, softmax, sum } from '../core/probabilities.js';
import type { RenderedQuestion } from '../core/request.js';

// How the answers of many passages become one.

/** One question's answer for one passage, as logits whose softmax is its probabilities. */
export interface PassageAnswer {
  readonly passage: Passage;
  readonly logits: readonly number[];
  /** For an average of many passages: even the one that gave most to the winner does not choose it alone. */
  readonly isDiffuse?: boolean;
}

/** Under this, a probability's logarithm would not be finite. */
const LEAST_PROBABILITY = 1e-30;

export function passageAnswer(passage: Passage, probabilities: readonly number[]): PassageAnswer {
  return { passage, logits: probabilities.map((probability) => Math.log(Math.max(probability, LEAST_PROBABILITY))) };
}

export const logOddsOf = ({ logits: [no = 0, yes = 0] }: PassageAnswer): number => yes - no;

export function highest<Item>(items: readonly Item[], scoreOf: (item: Item) => number): Item {
  return items.reduce((best, item) => (scoreOf(item) > scoreOf(best) ? item : best));
}

/** With nothing to tell which passages matter but their own answers. */
export function combined({ type }: RenderedQuestion, answers: readonly PassageAnswer[]): PassageAnswer {
  return type === 'noul' ? anyYes(answers) : weighed(answers, answers.map(sureness));
}

/**
 * Whether some passage says yes. The chances of yes that the noes leave add up to the yeses that luck alone would bring,
 * so the best passage's odds are divided by that. A longer text then needs a surer yes.
 */
function anyYes(answers: readonly PassageAnswer[]): PassageAnswer {
  const best = highest(answers, logOddsOf);
  const noes = answers.filter((answer) => answer !== best && logOddsOf(answer) < 0);
  const byLuck = sum(noes.map(({ logits }) => softmax(logits)[1] as number));
  return { passage: best.passage, logits: [0, logOddsOf(best) - Math.log1p(byLuck)] };
}

/** The weighted mean of the passages' probabilities, with the passage that gave most to the winner. */
export function weighed(answers: readonly PassageAnswer[], logWeights: readonly number[]): PassageAnswer {
  const most = highest(logWeights, (each) => each);
  const shares = answers.map(({ logits }, at) =>
    softmax(logits).map((probability) => probability * Math.exp((logWeights[at] as number) - most)),
  );
  const totals = shares.reduce((a, b) => a.map((share, option) => share + (b[option] as number)));
  const winner = argmax(totals);
  const best = answers[shares.indexOf(highest(shares, (each) => each[winner] as number))] as PassageAnswer;
  return { ...passageAnswer(best.passage, totals), isDiffuse: (softmax(best.logits)[winner] as number) <= 0.5 };
}

/** A passage that has nothing to say of a question leaves the model unsure, so sure passages count for more. */
function sureness({ logits }: PassageAnswer): number {
  const probabilities = softmax(logits);
  const gain = sum(probabilities.map((each) => (each > 0 ? each * Math.log(each * probabilities.length) : 0)));
  return 2 * Math.log(Math.max(gain, LEAST_PROBABILITY));
}

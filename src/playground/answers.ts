import { argmax } from '../core/probabilities.js';
import type { Asked } from './form.js';

/** A text that does not fit the model is read in passages. Any other is answered as usual. */
export const SCAN = '?overflow=scan';

interface AnswerReply {
  readonly noul?: number;
  readonly choice?: string;
  readonly probabilities?: Readonly<Record<string, number>>;
  readonly taught?: true;
  readonly review?: true;
  readonly evidence?: { readonly text: string };
}

export interface DecisionReply {
  readonly answers: Readonly<Record<string, AnswerReply>>;
  readonly warnings?: readonly string[];
  readonly latency_ms: number;
}

export interface Answer {
  /** Of the question's choices, in their order. */
  readonly shares: readonly number[];
  readonly top: number;
  readonly isTaught: boolean;
  readonly needsReview: boolean;
  /** What decided it, in a long text. */
  readonly passage: string | undefined;
}

/** By the question's own order, as a parsed reply puts a name such as "2" before "10". */
export function answerTo({ name, type, choices }: Asked, reply: DecisionReply): Answer {
  const { noul = 0, choice, probabilities = {}, taught, review, evidence } = reply.answers[name] as AnswerReply;
  const shares =
    type === 'noul' ? [noul, 1 - noul] : choices.map((each, at) => probabilities[type === 'score' ? at : each] ?? 0);
  const top = type === 'noul' ? Number(noul <= 0.5) : type === 'score' ? argmax(shares) : choices.indexOf(choice ?? '');
  return { shares, top, isTaught: !!taught, needsReview: !!review, passage: evidence?.text };
}

export const surenessOf = ({ shares, top }: Answer): number => shares[top] as number;

/** As many as there are digits to pick them by. */
export const FEW_CHOICES = 9;

/** The places of the choices, in their own order. Of many options, the likeliest come first. */
export function shownOrder({ type, choices }: Asked, answer: Answer | undefined): number[] {
  const places = [...choices.keys()];
  if (!answer || type !== 'choice' || choices.length <= FEW_CHOICES) return places;
  return places.sort((a, b) => (answer.shares[b] as number) - (answer.shares[a] as number));
}

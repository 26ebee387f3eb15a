import { sum } from '../core/probabilities.js';
import { EMBEDDING_SIZE } from './vectors.js';

/** Three signs that a text is like those taught. It is unfamiliar when any is under its floor. */
export type Familiarity = readonly [closeness: number, knownShare: number, evidence: number];

interface Labelled {
  readonly embedding: Float32Array;
  readonly label: number;
}

/** A centre of fewer texts would be too like one of them to store. */
const FEWEST_IN_CENTRE = 4;
/** The share of taught texts that each sign may doubt. Another subject or language is far off, so few are needed. */
const STRANGE_SHARE = 0.01;
/**
 * A kind of text that the options leave out is near the others, and weak evidence is the best sign of it. This share
 * catches nine in ten. Fewer fresh texts fall under it, since the last fit has more rows than a fold's.
 */
const WEAK_SHARE = 0.3;

/** The unit mean embeddings of all the texts and of each option's, end to end. */
export function centresOf(texts: readonly Labelled[], optionCount: number): Float32Array {
  const byOption = Array.from({ length: optionCount }, (): Labelled[] => []);
  for (const text of texts) byOption[text.label]?.push(text);
  const centres = [texts, ...byOption.filter(({ length }) => length >= FEWEST_IN_CENTRE)].flatMap((members) => {
    const totals = Array.from({ length: EMBEDDING_SIZE }, (_, at) =>
      members.reduce((total, { embedding }) => total + (embedding[at] as number), 0),
    );
    const length = Math.hypot(...totals) || 1;
    return totals.map((total) => total / length);
  });
  return Float32Array.from(centres);
}

/** The cosine with the nearest centre. */
export function closenessOf(centres: Float32Array, embedding: Float32Array): number {
  let best = -1;
  for (let start = 0; start < centres.length; start += EMBEDDING_SIZE) {
    let cosine = 0;
    for (let at = 0; at < EMBEDDING_SIZE; at++) cosine += (centres[start + at] as number) * (embedding[at] as number);
    best = Math.max(best, cosine);
  }
  return best;
}

export function evidenceOf(logits: readonly number[]): number {
  return Math.max(...logits) - sum(logits) / logits.length;
}

/** From texts that were held out. A scale or a pair of options leaves nothing out, so evidence has no floor there. */
export function floorsOf(heldOut: readonly Familiarity[], canLeaveOut: boolean): Familiarity {
  const quantile = (sign: 0 | 1 | 2, share: number): number =>
    Float64Array.from(heldOut, (signs) => signs[sign]).sort()[Math.floor(share * heldOut.length)] as number;
  return [quantile(0, STRANGE_SHARE), quantile(1, STRANGE_SHARE), canLeaveOut ? quantile(2, WEAK_SHARE) : -1];
}

export function isUnder(floors: Familiarity, signs: Familiarity): boolean {
  return signs.some((sign, at) => sign < (floors[at] as number));
}

import type { OptionLabel } from '../core/labelling.js';
import { sum } from '../core/probabilities.js';

/**
 * Three signs that a text is like those taught: its cosine with the nearest centre, the share of its words that are
 * known, and how far its best option stands out. It is unfamiliar when any is under its floor.
 */
export type Familiarity = readonly [closeness: number, knownShare: number, evidence: number];

/** A centre of fewer texts would be too like one of them to store. */
const FEWEST_IN_CENTRE = 4;
/** The share of taught texts that each sign may doubt. Another subject or language is far off, so few are needed. */
const STRANGE_SHARE = 0.01;
/** A kind of text that the options leave out is near the others, and weak evidence is the best sign of it. */
const WEAK_SHARE = 0.04;

/**
 * The unit mean embeddings of all the texts and of each option's, end to end, and each text's closeness to them as it
 * would be without that text.
 */
export function centresOf(embeddings: readonly Float32Array[], labels: readonly OptionLabel[]) {
  const groups = [undefined, ...new Set(labels.filter((label) => typeof label === 'number'))].flatMap((label) => {
    const members = embeddings.filter((_, row) => label === undefined || labels[row] === label);
    const total = new Float32Array(embeddings[0]?.length ?? 0).map((_, at) =>
      members.reduce((all, embedding) => all + (embedding[at] as number), 0),
    );
    return members.length < FEWEST_IN_CENTRE ? [] : { label, total };
  });
  const centres = Float32Array.from(groups.flatMap(({ total }) => [...unit(total)]));
  const closeness = embeddings.map((embedding, row) => {
    const without = centres.slice();
    for (const [place, { label, total }] of groups.entries()) {
      if (label !== undefined && label !== labels[row]) continue;
      without.set(unit(total.map((value, at) => value - (embedding[at] as number))), place * embedding.length);
    }
    return closenessOf(without, embedding) / lengthOf(embedding);
  });
  // An embedding of several layers is longer than 1, so the centres shrink to keep `closenessOf` a cosine.
  const length = lengthOf(embeddings[0] as Float32Array);
  return { centres: centres.map((value) => value / length), closeness };
}

function lengthOf(vector: Float32Array): number {
  return Math.sqrt(vector.reduce((total, value) => total + value * value, 0)) || 1;
}

function unit(vector: Float32Array): Float32Array {
  const length = lengthOf(vector);
  return vector.map((value) => value / length);
}

/** The cosine with the nearest centre. */
export function closenessOf(centres: Float32Array, embedding: Float32Array): number {
  let best = -1;
  for (let start = 0; start < centres.length; start += embedding.length) {
    let cosine = 0;
    for (let at = 0; at < embedding.length; at++) cosine += (centres[start + at] as number) * (embedding[at] as number);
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

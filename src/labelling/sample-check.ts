import { sum } from '../core/probabilities.js';

// Tells a random sample from rows that were picked by confidence. In a random sample, how sure the answers are has
// nothing to do with a row's place in the sheet, nor with whether it was labelled.

/** Of standard errors. The best of a sheet's many splits passes it by chance a few times in a thousand. */
const LEAST_Z = 3.9;
/** Of mean ranks, which run from 0 to 1. In a large sheet, a harmless drift would be significant too. */
const LEAST_GAP = 0.13;
const FEWEST_ON_A_SIDE = 15;

export interface Margin {
  /** The gap between the two highest logits. */
  readonly margin: number;
  /** Rows are ranked only against others of their group, so that a sheet may be sorted by label. */
  readonly group?: unknown;
}

export function marginOf(logits: readonly number[]): number {
  const [first = 0, second = 0] = logits.toSorted((a, b) => b - a);
  return first - second;
}

/** Whether the rows before some place are surer, or less sure, than those after it. */
export function changesInOrder(rows: readonly Margin[]): boolean {
  const ranks = ranksOf(rows);
  let before = 0;
  return ranks.some((rank, at) => {
    before += rank;
    return isUneven(before, at + 1, ranks.length);
  });
}

/** Whether one lot of rows is surer than the other. */
export function differ(some: readonly number[], others: readonly number[]): boolean {
  const ranks = ranksOf([...some, ...others].map((margin) => ({ margin })));
  return isUneven(sum(ranks.slice(0, some.length)), some.length, ranks.length);
}

/** The Wilcoxon rank-sum test, for `count` of `all` centred ranks that add up to `total`. */
function isUneven(total: number, count: number, all: number): boolean {
  const rest = all - count;
  if (Math.min(count, rest) < FEWEST_ON_A_SIDE) return false;
  const gap = Math.abs(total / count + total / rest);
  return gap >= LEAST_GAP && gap >= LEAST_Z * Math.sqrt((1 / count + 1 / rest) / 12);
}

/** From −0.5 to 0.5 within each group. Ties share their mean rank. */
function ranksOf(rows: readonly Margin[]): number[] {
  const groups = new Map<unknown, number[]>();
  for (const { group, margin } of rows) {
    if (!groups.has(group)) groups.set(group, []);
    groups.get(group)?.push(margin);
  }
  const places = new Map(Array.from(groups, ([group, margins]) => [group, placesOf(margins)]));
  return rows.map(({ group, margin }) => places.get(group)?.get(margin) as number);
}

function placesOf(margins: readonly number[]): Map<number, number> {
  const sorted = margins.toSorted((a, b) => a - b);
  const firsts = new Map(sorted.map((margin, at) => [margin, at] as const).reverse());
  return new Map(
    sorted.map((margin, at) => [margin, ((firsts.get(margin) as number) + at + 1) / 2 / sorted.length - 0.5]),
  );
}

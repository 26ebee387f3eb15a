import { percent } from '../../core/wording.js';

/** Up to this many options, every order is tried. */
const ALL_ORDERS_UP_TO = 4;

export interface Run {
  readonly order: readonly string[];
  readonly winner: string;
  readonly share: number;
  /** The winner's share, less the runner-up's. */
  readonly lead: number;
}

function permutations(names: readonly string[]): string[][] {
  if (names.length === 0) return [[]];
  return names.flatMap((first, at) => permutations(names.toSpliced(at, 1)).map((rest) => [first, ...rest]));
}

/** Distinct orders, with each name first at least once: all of them for a few names, else each rotation and the reverse. */
export function ordersOf(names: readonly string[]): string[][] {
  if (names.length <= ALL_ORDERS_UP_TO) return permutations(names);
  return [...names.map((_, first) => [...names.slice(first), ...names.slice(0, first)]), names.toReversed()];
}

/** Only a test of every order can say "No". */
export function conclusionOf(runs: readonly Run[]): { isSteady: boolean; words: string } {
  const winners = [...new Set(runs.map(({ winner }) => winner))];
  const advice = 'Describe the options more clearly, or teach the question.';
  if (winners.length > 1) {
    const tally = winners.map((name) => `“${name}” wins ${runs.filter(({ winner }) => winner === name).length}`);
    return { isSteady: false, words: `Yes: of ${runs.length} orders, ${tally.join(', ')}. ${advice}` };
  }
  const wins = `“${winners[0]}” wins in all ${runs.length}`;
  if ((runs[0] as Run).order.length <= ALL_ORDERS_UP_TO)
    return { isSteady: true, words: `No: ${wins} possible orders.` };
  const leads = runs.map(({ lead }) => lead);
  const [least, swing] = [Math.min(...leads), Math.max(...leads) - Math.min(...leads)];
  const found = `${wins} orders tried. It leads by ${percent(least)} or more, and the order moves that by ${percent(swing)}.`;
  return least > swing
    ? { isSteady: true, words: `Probably not: ${found}` }
    : { isSteady: false, words: `It may: ${found} Another order could change the winner. ${advice}` };
}

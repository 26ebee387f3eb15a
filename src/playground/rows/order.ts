import { useMemo, useState } from 'preact/hooks';
import { surenessOf } from '../answers.js';
import type { Result } from './answering.js';

/** Added to a row's sureness, which is at most 1. */
const RANKS = { labelled: 2, unanswered: 4, failed: 6 };

interface Listing {
  /** Differs for another file, column or question. */
  readonly id: string;
  readonly count: number;
  readonly results: readonly Result[];
  /** The question's place in each result. */
  readonly place: number;
  isLabelled(row: number): boolean;
}

interface Held {
  readonly id: string;
  readonly order: readonly number[];
  readonly answered: number;
  /** The place in `order` that the person has gone to. */
  readonly chosen: number | undefined;
}

function sorted({ count, results, place, isLabelled }: Listing): number[] {
  const ranks = Array.from({ length: count }, (_, row) => {
    const answer = results[row]?.answers?.[place];
    if (!answer) return results[row] ? RANKS.failed : RANKS.unanswered;
    return surenessOf(answer) + (isLabelled(row) ? RANKS.labelled : 0);
  });
  return [...ranks.keys()].sort((a, b) => (ranks[a] as number) - (ranks[b] as number));
}

/**
 * Rows by their places in the file: the least sure first, then those with labels. Once held, the order changes only
 * when it is released, and rows that are answered meanwhile stay where they were.
 */
export function useOrder(listing: Listing) {
  const { id, results } = listing;
  const [last, setHeld] = useState<Held | undefined>(undefined);
  const [releases, setReleases] = useState(0);
  const held = last?.id === id ? last : undefined;
  const order = useMemo(() => held?.order ?? sorted(listing), [held, id, results, releases]);
  return {
    order,
    isHeld: held !== undefined,
    chosen: held?.chosen,
    /** How many rows were answered after the order was held. */
    unsorted: held ? results.length - held.answered : 0,
    hold: (chosen?: number) => setHeld({ id, order, answered: held?.answered ?? results.length, chosen }),
    release(): void {
      setHeld(undefined);
      setReleases(releases + 1);
    },
  };
}

import { useEffect, useState } from 'preact/hooks';
import type { Card, Change, Field, Label } from '../../core/playground.js';
import { labelWords } from './row-card.js';
import type { SittingClient } from './sitting-client.js';

interface Move {
  /** What was done. */
  readonly words: string;
  readonly before: Card;
  readonly back: Change;
}

export type Labelling = ReturnType<typeof useLabelling>;

/** Labels and skips, which can be undone one by one. */
export function useLabelling(sitting: SittingClient) {
  const [moves, setMoves] = useState<readonly Move[]>([]);
  const { fields = [], setup } = sitting.view ?? {};
  useEffect(() => setMoves([]), [JSON.stringify([fields, setup?.columns])]);

  function label(card: Card, at: number, given: Label | null): Card {
    const { texts } = card;
    const { title } = fields[at] as Field;
    const after = { ...card, labels: card.labels.with(at, given), isSkipped: false };
    const words = given ? `Labelled “${labelWords(given)}”` : 'Label removed';
    setMoves([...moves, { words, before: card, back: { texts, labels: [[title, card.labels[at] ?? null]] } }]);
    sitting.label({ texts, labels: [[title, given]] }, after);
    return after;
  }

  function skip(card: Card): void {
    const { texts } = card;
    setMoves([...moves, { words: 'Skipped', before: card, back: { texts, labels: [] } }]);
    sitting.label({ texts, labels: [], isSkip: true }, { ...card, isSkipped: true });
  }

  /** Gives the row that it put back. */
  function undo(): Card | undefined {
    const last = moves.at(-1);
    if (last) sitting.label(last.back, last.before);
    setMoves(moves.slice(0, -1));
    return last?.before;
  }

  return { last: moves.at(-1), label, skip, undo };
}

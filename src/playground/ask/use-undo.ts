import type { Draft } from '../form.js';
import { useSaved } from '../storage.js';

export const REPLACED = 'Your text or questions were replaced.';

interface Offer {
  /** What happened. */
  readonly words: string;
  readonly before: Draft;
  readonly after: Draft;
}

/** A way back from a change that throws work away. It stands until it is used or declined, even over a reload. */
export function useUndo(draft: Draft, setDraft: (draft: Draft) => void) {
  const [offer, setOffer] = useSaved<Offer | false>('undo', false);
  const isUntouched = offer && JSON.stringify(offer.after) === JSON.stringify(draft);

  function replace(after: Draft, words: string): void {
    // From one example to the next, the way back is still to the user's own work, which pasted JSON is too.
    const isChained = isUntouched && offer.words === words && draft.typed === undefined;
    const before = isChained ? offer.before : { ...draft, typed: undefined };
    setOffer({ words, before, after });
    setDraft(after);
  }

  function undo(): void {
    if (!offer) return;
    // What was typed since must not be lost either.
    setOffer(
      !isUntouched && { words: 'Your earlier text and questions are back.', before: draft, after: offer.before },
    );
    setDraft(offer.before);
  }

  return { words: offer ? offer.words : undefined, replace, undo, keep: () => setOffer(false) };
}

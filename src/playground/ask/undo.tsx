import type { Draft } from '../form.js';
import { useSaved, useSavedLarge } from '../storage.js';
import { isExample } from './examples.js';
import { tryPasted } from './json-view.js';

const STEPS_KEPT = 50;

interface Step {
  /** What happened. */
  readonly words: string;
  /** The draft to go back, or forward, to. */
  readonly draft: Draft;
}

interface History {
  readonly back: readonly Step[];
  readonly forward: readonly Step[];
}

export type Undoing = ReturnType<typeof useUndo>;

/** Ways back from the changes that throw work away. They outlast a reload. */
export function useUndo(draft: Draft, setDraft: (draft: Draft) => void) {
  const [saved, save] = useSavedLarge<History>('history');
  // Version 0.1 saved a single step.
  const [single] = useSaved<{ words: string; before: Draft } | false>('undo', false);
  const { back, forward } = saved ?? {
    back: single ? [{ words: single.words, draft: single.before }] : [],
    forward: [],
  };

  function replace(after: Draft, words: string): void {
    // What Redo would have brought back may be the user's work too, so it stays within reach.
    save({ back: [...back, ...forward, { words, draft }].slice(-STEPS_KEPT), forward: [] });
    setDraft(after);
  }

  /** With `loss`, which says what the edit threw away, it can be undone. */
  function edit(change: Partial<Draft>, loss?: string): void {
    const edited = { ...draft, typed: undefined, ...change };
    const pasted = draft.typed === undefined || 'typed' in change ? undefined : tryPasted(draft.typed);
    const dropsJson = pasted && (pasted instanceof Error || pasted.notes.length > 0);
    if (loss || dropsJson) replace(edited, loss ?? 'dropping the edits of the JSON');
    else setDraft(edited);
  }

  function startFrom(example: Draft): void {
    // From one example to the next, one Undo still leads to the user's own work.
    if (isExample(draft) && back.length > 0) setDraft(example);
    else replace(example, 'starting from an example');
  }

  function move(from: readonly Step[], to: readonly Step[], keep: (from: Step[], to: Step[]) => History) {
    const step = from.at(-1);
    if (!step) return undefined;
    const go = (): void => {
      save(keep(from.slice(0, -1), [...to, { words: step.words, draft }]));
      setDraft(step.draft);
    };
    return { words: step.words, go };
  }

  return {
    edit,
    startFrom,
    undo: move(back, forward, (from, to) => ({ back: from, forward: to })),
    redo: move(forward, back, (from, to) => ({ back: to, forward: from })),
  };
}

export function UndoButtons({ undoing: { undo, redo } }: { undoing: Undoing }) {
  return Object.entries({ Undo: undo, Redo: redo }).map(
    ([name, step]) =>
      step && (
        <button key={name} type="button" title={`${name} ${step.words}`} onClick={step.go}>
          {name}
        </button>
      ),
  );
}

import { useEffect, useLayoutEffect, useMemo, useReducer, useState } from 'preact/hooks';
import type { Questions, View } from '../../core/playground.js';
import { readPasted } from '../ask/read-pasted.js';
import { type Asking, askingOf, canBeTags, type Draft, keyOfOption, optionsOf } from '../form.js';
import { useSaved } from '../storage.js';
import { SittingClient } from './sitting-client.js';

/** Draws the page again whenever the sitting changes. */
export function useSitting(idOnDisk: string | undefined, isWanted: boolean): SittingClient {
  const [sitting] = useState(() => new SittingClient(idOnDisk));
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  sitting.onChange = () => redraw(undefined);
  useEffect(() => {
    const stopper = new AbortController();
    if (isWanted) void sitting.follow(stopper.signal);
    return () => stopper.abort();
  }, [isWanted]);
  useEffect(() => {
    const warn = (event: Event) => sitting.saveProblem && event.preventDefault();
    addEventListener('beforeunload', warn);
    return () => removeEventListener('beforeunload', warn);
  }, []);
  return sitting;
}

function questionsOf(draft: Draft, { json }: Pick<Asking, 'json'>): Questions {
  const keys = draft.questions.map((question) => [question.key, ...optionsOf(question).map(keyOfOption)]);
  return { json, areTags: !!draft.areTags && canBeTags(draft.questions), keys };
}

/** The form's questions for those that `kev-serve label` was given. */
function formOf({ json, areTags, keys }: Questions): Pick<Draft, 'questions' | 'areTags'> {
  const questions = readPasted(`{"questions": ${json}}`, []).questions.map((question, at) => {
    const [key = '', ...optionKeys] = keys[at] ?? [];
    return {
      ...question,
      key,
      options: question.options.map((option, place) => ({ ...option, key: optionKeys[place] })),
    };
  });
  return { questions, areTags };
}

function sampleText({ file: { sample } }: View): string {
  const texts = sample[0] ?? [];
  return texts.map(([column, text]) => (texts.length > 1 ? `${column}: ${text}` : text)).join('\n');
}

interface Sharing {
  readonly sitting: SittingClient;
  readonly draft: Draft;
  readonly asking: Asking;
  /** The person has finished editing, so half-typed names never reach the labels. */
  readonly isReady: boolean;
  setDraft(draft: Draft): void;
}

/** Keeps the form's questions and the sitting's alike. */
export function useSharedQuestions({ sitting, draft, asking, isReady, setDraft }: Sharing) {
  const { view } = sitting;
  const [agreed, setAgreed] = useSaved<{ server?: string; form?: string }>('agreed', {});
  const [problem, setProblem] = useState<string | undefined>(undefined);
  const questions = useMemo(() => questionsOf(draft, asking), [draft.questions, draft.areTags]);
  const [form, server] = [JSON.stringify(questions), JSON.stringify(view?.setup.questions)];
  // On disk, the command or another browser may have changed them. Otherwise this browser's form is their only source.
  const isBehind = sitting.isOnDisk && server !== undefined && server !== agreed.server && server !== form;
  const isAhead = !isBehind && form !== server && !(sitting.isOnDisk && server !== undefined && form === agreed.form);

  // At once, as a later effect would write an old draft over what has been typed since.
  useLayoutEffect(() => {
    if (!view) return;
    const text = sitting.isOnDisk && draft.text === '' && agreed.form === undefined ? sampleText(view) : draft.text;
    if (isBehind && view.setup.questions) {
      const taken = { ...draft, text, typed: undefined, ...formOf(view.setup.questions) };
      setDraft(taken);
      setAgreed({ server, form: JSON.stringify(questionsOf(taken, askingOf(taken.questions))) });
    } else if (form === server) setAgreed({ server, form });
    else if (text !== draft.text) setDraft({ ...draft, text });
  }, [server, !view]);

  useEffect(() => {
    setProblem(undefined);
    if (!view || !isReady || !isAhead || asking.problem) return;
    sitting.change('setup', { questions }).catch((error: Error) => setProblem(error.message));
  }, [form, server, isReady, isAhead, !view, sitting.saveProblem]);

  useEffect(() => {
    // What fails now is tried again at the next visit.
    sitting.takeOldLabels().catch(() => undefined);
  }, [server, view?.file.name, view?.file.rows, view?.setup.columns.join()]);

  return { isShared: !isAhead && !isBehind, problem: isAhead ? (asking.problem ?? problem) : undefined };
}

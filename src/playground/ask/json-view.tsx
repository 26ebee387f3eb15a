import { useRef } from 'preact/hooks';
import type { JsonValue } from '../../core/json/value.js';
import { type Asking, type Draft, questionsJson, readableJson, stateOf } from '../form.js';
import { Notice } from '../parts.js';
import { type Pasted, readPasted } from './read-pasted.js';

export function tryPasted(text: string, known: Draft['questions'] = []): Pasted | Error {
  try {
    return readPasted(text, known);
  } catch (error) {
    return error as Error;
  }
}

function requestText(draft: Draft, { questions }: Asking): string {
  let state: JsonValue;
  try {
    state = stateOf(draft);
  } catch {
    state = draft.text;
  }
  return readableJson(new Map(Object.entries({ state, questions: questionsJson(questions) })));
}

interface Props {
  readonly draft: Draft;
  readonly asking: Asking;
  /** What `draft.typed` holds. */
  readonly pasted: Pasted | Error | undefined;
  edit(change: Partial<Draft>, loss?: string): void;
}

/** The same request as the form. Every edit that can be read changes the form too. */
export function JsonView({ draft, asking, pasted, edit }: Props) {
  // A question that is cut and pasted back is known by these.
  const known = useRef(draft.questions);

  function retype(typed: string, isPaste: boolean): void {
    const read = tryPasted(typed, [...draft.questions, ...known.current]);
    const change =
      read instanceof Error ? {} : { ...read.state, questions: read.questions, ...(read.areTags && { areTags: true }) };
    // Key presses are undone together. A paste, or a deletion of more than a character, is a step of its own.
    const isStep = draft.typed === undefined || Math.abs(typed.length - draft.typed.length) > 1 || isPaste;
    edit({ ...change, typed }, isStep ? 'an edit of the JSON' : undefined);
  }

  return (
    <div class="json-view">
      <label for="json" class="hint">
        The same request as the form. You can paste a request or a question set here.
      </label>
      <textarea
        id="json"
        class="code"
        spellcheck={false}
        autocapitalize="off"
        aria-invalid={pasted instanceof Error}
        value={draft.typed ?? requestText(draft, asking)}
        onInput={({ currentTarget, inputType }) => retype(currentTarget.value, inputType === 'insertFromPaste')}
      />
      {pasted instanceof Error ? (
        <Notice kind="error">Not read yet: {pasted.message}.</Notice>
      ) : (
        pasted?.notes.map((note) => (
          <Notice key={note} kind="warning">
            {note}.
          </Notice>
        ))
      )}
    </div>
  );
}

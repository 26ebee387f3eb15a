import type { ComponentChildren } from 'preact';
import type { Draft } from '../form.js';
import { QuestionList } from './question-list.js';

interface Props {
  readonly draft: Draft;
  /** Shown under the text. */
  readonly children: ComponentChildren;
  /** With `loss`, which says what the edit threw away, it can be undone. */
  edit(change: Partial<Draft>, loss?: string): void;
}

export function FormView({ draft: { text, isJson, questions }, children, edit }: Props) {
  return (
    <>
      <div class="line">
        <h2>
          <label for="text">Your text</label>
        </h2>
        <label class="hint">
          <input type="checkbox" checked={isJson} onChange={() => edit({ isJson: !isJson })} /> It is JSON
        </label>
      </div>
      <textarea
        id="text"
        class={isJson ? 'code' : undefined}
        rows={4}
        dir="auto"
        placeholder="Paste a ticket, an email, a review…"
        value={text}
        onInput={({ currentTarget }) => edit({ text: currentTarget.value })}
      />
      {children}
      <h2>What do you want to know about it?</h2>
      <QuestionList questions={questions} onChange={(changed, loss) => edit({ questions: changed }, loss)} />
    </>
  );
}

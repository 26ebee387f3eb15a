import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { blankQuestion, type Draft, type Question } from '../form.js';
import { QuestionEditor } from './question-editor.js';

interface Props {
  readonly draft: Draft;
  /** Shown under the text. */
  readonly children: ComponentChildren;
  /** With `loss`, the edit is offered to be undone, in those words. */
  edit(change: Partial<Draft>, loss?: string): void;
}

export function FormView({ draft: { text, isJson, questions }, children, edit }: Props) {
  const list = useRef<HTMLDivElement>(null);
  const toFocus = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (toFocus.current === undefined) return;
    list.current?.querySelectorAll<HTMLElement>('.wording, .add-question')[toFocus.current]?.focus();
    toFocus.current = undefined;
  });

  function splice(at: number, removed: number, ...added: Question[]): void {
    toFocus.current = at;
    edit({ questions: questions.toSpliced(at, removed, ...added) }, removed ? 'The question was removed.' : undefined);
  }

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
      <div class="stack" ref={list}>
        {questions.map((question, at) => (
          <QuestionEditor
            key={question.key}
            question={question}
            all={questions}
            onChange={(changed) => edit({ questions: questions.with(at, changed) })}
            onRemove={() => splice(at, 1)}
          />
        ))}
        <button
          type="button"
          class="add-question"
          onClick={() => splice(questions.length, 0, blankQuestion(questions))}
        >
          + Add a question
        </button>
      </div>
    </>
  );
}

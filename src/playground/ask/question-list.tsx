import { useLayoutEffect, useRef } from 'preact/hooks';
import { blankQuestion, type Question } from '../form.js';
import { QuestionEditor } from './question-editor.js';

interface Props {
  readonly questions: readonly Question[];
  /** With `loss`, which says what the change threw away, it can be undone. */
  onChange(questions: readonly Question[], loss?: string): void;
}

export function QuestionList({ questions, onChange }: Props) {
  const list = useRef<HTMLDivElement>(null);
  const toFocus = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (toFocus.current === undefined) return;
    list.current?.querySelectorAll<HTMLElement>('.wording, .add-question')[toFocus.current]?.focus();
    toFocus.current = undefined;
  });

  function splice(at: number, removed: number, ...added: Question[]): void {
    toFocus.current = at;
    onChange(questions.toSpliced(at, removed, ...added), removed ? 'removing a question' : undefined);
  }

  return (
    <div class="stack" ref={list}>
      {questions.map((question, at) => (
        <QuestionEditor
          key={question.key}
          question={question}
          all={questions}
          onChange={(changed, loss) => onChange(questions.with(at, changed), loss)}
          onRemove={() => splice(at, 1)}
        />
      ))}
      <button type="button" class="add-question" onClick={() => splice(questions.length, 0, blankQuestion(questions))}>
        + Add a question
      </button>
    </div>
  );
}

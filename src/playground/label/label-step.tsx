import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { View } from '../../core/playground.js';
import { QuestionList } from '../ask/question-list.js';
import { type Asking, canBeTags, type Draft } from '../form.js';
import { Notice } from '../parts.js';
import { DropZone, FileBar } from './file-bar.js';
import { LabelSources, type Taking } from './label-sources.js';
import { Labeller } from './labeller.js';
import { RowTexts } from './row-card.js';
import type { SittingClient } from './sitting-client.js';
import type { Reading } from './use-reading.js';

interface Props {
  readonly sitting: SittingClient;
  readonly reading: Reading;
  /** Takes the loop's place while the questions are being written. */
  readonly editor: ComponentChildren;
  /** The sitting has the form's questions. */
  readonly isShared: boolean;
  onEdit(): void;
}

export function LabelStep({ sitting, reading, editor, isShared, onEdit }: Props) {
  const { view, isEmpty, openProblem } = sitting;
  const [taking, setTaking] = useState<Taking | undefined>(undefined);
  if (!view) {
    return (
      <div class="rows">
        {openProblem && <Notice kind="error">The rows could not be opened: {openProblem}</Notice>}
        {(isEmpty || openProblem) && !sitting.isOnDisk ? (
          <DropZone reading={reading} />
        ) : (
          <p class="empty">Opening the rows…</p>
        )}
      </div>
    );
  }
  const [field] = view.fields;
  const isLabelling = !editor && isShared && field;
  return (
    <div class="rows">
      <FileBar {...{ sitting, view, reading }}>
        {isLabelling && (
          <button type="button" class="quiet" onClick={onEdit}>
            Edit the questions
          </button>
        )}
        {isLabelling && view.file.columns.length > view.setup.columns.length && (
          <button type="button" class="quiet" onClick={() => setTaking({ title: field.title })}>
            Labels from a column
          </button>
        )}
      </FileBar>
      {view.advice && <Notice kind="warning">{view.advice}</Notice>}
      {editor}
      {isLabelling && <LabelSources {...{ sitting, view, taking, setTaking }} />}
      {isLabelling && !taking && <Labeller {...{ sitting, view }} />}
    </div>
  );
}

interface EditorProps {
  readonly view: View;
  readonly draft: Draft;
  readonly asking: Asking;
  /** Why the server refused the questions. */
  readonly refusal: string | undefined;
  /** Undo and Redo. */
  readonly children: ComponentChildren;
  edit(change: Partial<Draft>, loss?: string): void;
  onDone(): void;
}

/** The questions, beside a few rows that help in wording them. */
export function QuestionsEditor({ view, draft, asking, refusal, children, edit, onDone }: EditorProps) {
  const { questions, areTags } = draft;
  return (
    <div class="ask questions">
      <section class="pane" aria-label="Questions">
        <div class="scrolls">
          <h2>What do you want to know about each row?</h2>
          <QuestionList questions={questions} onChange={(changed, loss) => edit({ questions: changed }, loss)} />
          {canBeTags(questions) && (questions.length > 1 || areTags) && (
            <label>
              <input type="checkbox" checked={areTags} onChange={() => edit({ areTags: !areTags })} /> Label these
              questions together, as a list of tags
            </label>
          )}
        </div>
        <div class="actions">
          {refusal && <Notice kind="error">{refusal}</Notice>}
          <button type="button" class="primary" disabled={!!asking.problem} onClick={onDone}>
            Start labelling
          </button>
          {children}
        </div>
      </section>
      <section class="pane" aria-label="The first rows">
        <div class="scrolls">
          <h2>The first rows</h2>
          {view.file.sample.map((texts, at) => (
            <div key={at} class="card sample">
              <RowTexts texts={texts} />
            </div>
          ))}
        </div>
      </section>
    </div>
  );
}

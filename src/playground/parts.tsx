import type { ButtonHTMLAttributes, ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Answer } from './answers.js';
import type { Asked } from './form.js';

// Small parts that every step uses. What a user or the server wrote is only ever a child, and so stays text.

const COPIED_MS = 2000;

/** Of useTask's, whose module imports this one. */
interface Task {
  readonly isBusy: boolean;
  readonly error: string | undefined;
  cancel(): void;
}

export function Notice({ kind, children }: { kind: 'info' | 'warning' | 'error'; children: ComponentChildren }) {
  return (
    <div class={`notice ${kind}`} role={kind === 'error' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

/** What must be mended in the questions, for a step that is not the form. */
export function Unfinished({ problem }: { problem: string | undefined }) {
  return (
    <Notice kind="warning">
      {problem} <a href="#ask">Go to the questions</a>
    </Notice>
  );
}

export function Undoable({ onUndo, onKeep, children }: { onUndo(): void; onKeep(): void; children: string }) {
  return (
    <Notice kind="info">
      {children}
      <button type="button" onClick={onUndo}>
        Undo
      </button>
      <button type="button" class="quiet" onClick={onKeep}>
        Keep
      </button>
    </Notice>
  );
}

/** A step's main button, under the error of the work that it starts. */
export function StartButton({ task, ...button }: { task: Task } & ButtonHTMLAttributes<HTMLButtonElement>) {
  return (
    <>
      {task.error && <Notice kind="error">{task.error}</Notice>}
      <button type="button" class="primary" aria-disabled={task.isBusy} {...button} />
    </>
  );
}

/** Signs of work, and a way to stop it. With no `share`, how long it takes is unknown. */
export function Busy({
  task,
  share,
  children,
}: {
  task: Task;
  share?: number | undefined;
  children: ComponentChildren;
}) {
  if (!task.isBusy) return null;
  return (
    <div class="busy">
      {share === undefined ? <span class="spinner" /> : <progress value={share} aria-label="Progress" />}
      <span>{children}</span>
      {/* The second click of a double click was meant for the button that started the work. */}
      <button type="button" onClick={({ detail }) => detail < 2 && task.cancel()}>
        Cancel
      </button>
    </div>
  );
}

export function Bar({ share }: { share: number }) {
  return (
    <span class="track">
      <span class="bar" style={{ width: `${share * 100}%` }} />
    </span>
  );
}

export function Passage({ question, answer }: { question: Asked; answer: Answer | undefined }) {
  if (answer?.passage === undefined) return null;
  const isNo = question.type === 'noul' && answer.top === 1;
  return (
    <figure class="passage">
      <figcaption>{isNo ? 'The passage that came nearest to yes' : 'The deciding passage'}</figcaption>
      <blockquote dir="auto">{answer.passage}</blockquote>
    </figure>
  );
}

/** Without `text`, there is nothing to copy yet. */
export function CopyButton({ text, children }: { text: (() => string) | undefined; children: ComponentChildren }) {
  const [isCopied, setIsCopied] = useState(false);
  const [toSelect, setToSelect] = useState<string | undefined>(undefined);
  useEffect(() => {
    const timer = setTimeout(setIsCopied, COPIED_MS, false);
    return () => clearTimeout(timer);
  }, [isCopied]);

  async function copy(code: string): Promise<void> {
    try {
      await navigator.clipboard.writeText(code);
      setIsCopied(true);
    } catch {
      // A page that came over plain HTTP from another machine has no clipboard.
      setToSelect(code);
    }
  }

  return (
    <span class="copy">
      <button type="button" class="quiet" disabled={!text} onClick={() => text && copy(text())}>
        {children}
      </button>
      <span role="status">{isCopied && 'Copied'}</span>
      {toSelect !== undefined && (
        <label class="to-select">
          Copy the selected text
          <textarea readOnly rows={5} value={toSelect} ref={selectAll} onBlur={() => setToSelect(undefined)} />
        </label>
      )}
    </span>
  );
}

function selectAll(box: HTMLTextAreaElement | null): void {
  box?.focus();
  box?.select();
}

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

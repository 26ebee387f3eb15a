import type { ButtonHTMLAttributes, ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';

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

/** A click handler that ignores the second click of a double click, which would land on whatever came next. */
export function once(action: () => void): (event: MouseEvent) => void {
  return ({ detail }) => void (detail < 2 && action());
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
      <button type="button" onClick={once(task.cancel)}>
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

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

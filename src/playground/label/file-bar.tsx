import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { PLAYGROUND_LIMITS, type View } from '../../core/playground.js';
import { counted, formatCount } from '../../core/wording.js';
import { Busy, Notice } from '../parts.js';
import { useTask } from '../use-task.js';
import { inPageWords, ReadingSettingsForm } from './reading-settings.js';
import type { SittingClient } from './sitting-client.js';
import { MOST_MEBIBYTES, type Reading } from './use-reading.js';

function FileButton({ reading, style, children }: { reading: Reading; style: string; children: ComponentChildren }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" class={style} onClick={() => input.current?.click()}>
        {children}
      </button>
      <input
        type="file"
        hidden
        ref={input}
        onChange={({ currentTarget }) => {
          if (currentTarget.files?.[0]) reading.readFile(currentTarget.files[0]);
          // Otherwise the same file could not be chosen twice.
          currentTarget.value = '';
        }}
      />
    </>
  );
}

function ReadingStatus({ reading, showsSettings }: { reading: Reading; showsSettings: boolean }) {
  const { task, last } = reading;
  return (
    <>
      <Busy task={task}>Reading {last?.file.name}…</Busy>
      {task.error && (
        <Notice kind="error">
          The file was not read: {inPageWords(task.error)}
          <button type="button" class="quiet" onClick={task.cancel}>
            Dismiss
          </button>
        </Notice>
      )}
      {(showsSettings || task.error) && <ReadingSettingsForm key={last?.file} reading={reading} />}
    </>
  );
}

export function DropZone({ reading }: { reading: Reading }) {
  return (
    <div class="drop-zone">
      <h2>Drop a file of your texts here</h2>
      <p>You label a few rows, one key each. The model learns as you go, and says how many rows it can take over.</p>
      <div class="line wraps">
        <FileButton reading={reading} style="primary">
          Choose a file
        </FileButton>
        <button type="button" onClick={reading.readSample}>
          Try sample tickets
        </button>
      </div>
      <p class="hint">
        Excel (.xlsx), CSV, a mailbox (.mbox), JSON, or a text on each line. Up to {formatCount(PLAYGROUND_LIMITS.rows)}{' '}
        rows and {MOST_MEBIBYTES} MiB.
        <br />
        It goes only to this server, which writes nothing to disk. This browser saves your work.
      </p>
      <ReadingStatus reading={reading} showsSettings={false} />
    </div>
  );
}

interface Props {
  readonly sitting: SittingClient;
  readonly view: View;
  readonly reading: Reading;
  /** More buttons. */
  readonly children: ComponentChildren;
}

export function FileBar({ sitting, view: { file, setup, names }, reading, children }: Props) {
  const [showsSettings, setShowsSettings] = useState(false);
  const task = useTask([file.name]);
  const { isOnDisk } = sitting;
  // The menu of columns already says which of them are read.
  const notices = file.notices.filter((notice) => !notice.includes('--all-columns'));

  function toggle(name: string): void {
    const columns = file.columns.filter((each) => setup.columns.includes(each) !== (each === name));
    if (columns.length > 0) task.start(() => sitting.change('setup', { columns }));
  }

  return (
    <div class="file-bar">
      <div class="line wraps">
        <span class="file">
          <bdi class="file-name">{file.name}</bdi> <span class="hint">{counted(file.rows, 'row')}</span>
          <span class="hint saved-in">
            {' '}
            · labels are saved in {isOnDisk ? <bdi>{names.labels}</bdi> : 'this browser'}
          </span>
        </span>
        <span class="last">
          {file.columns.length > 1 && (
            <details class="menu">
              <summary class="button quiet">Columns: {setup.columns.join(', ')}</summary>
              <fieldset class="card" aria-label="Text columns" disabled={task.isBusy}>
                {file.columns.map((name) => (
                  <label key={name}>
                    <input
                      type="checkbox"
                      checked={setup.columns.includes(name)}
                      onClick={(event) => {
                        event.preventDefault();
                        toggle(name);
                      }}
                    />{' '}
                    <bdi>{name}</bdi>
                  </label>
                ))}
              </fieldset>
            </details>
          )}
          {children}
          {reading.last && (
            <button
              type="button"
              class="quiet"
              aria-expanded={showsSettings}
              onClick={() => setShowsSettings(!showsSettings)}
            >
              Read it differently
            </button>
          )}
          {!isOnDisk && (
            <FileButton reading={reading} style="quiet">
              Another file
            </FileButton>
          )}
        </span>
      </div>
      {notices.length > 0 && (
        <p class="hint notes">Note: {notices.map(isOnDisk ? (notice) => `${notice}.` : inPageWords).join(' Also, ')}</p>
      )}
      {task.error && <Notice kind="error">{task.error}</Notice>}
      <ReadingStatus reading={reading} showsSettings={showsSettings} />
    </div>
  );
}

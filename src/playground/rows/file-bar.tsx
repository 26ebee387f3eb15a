import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { PLAYGROUND_LIMITS } from '../../core/playground.js';
import { counted, grouped } from '../../core/wording.js';
import { Busy, Notice } from '../parts.js';
import { inPageWords, ReadingSettingsForm } from './reading-settings.js';
import { columnName, type Sheet } from './sheet.js';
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
      <p>Your questions are asked about every row. You then correct the answers that the model is least sure of.</p>
      <div class="line wraps">
        <FileButton reading={reading} style="primary">
          Choose a file
        </FileButton>
        <button type="button" onClick={reading.readSample}>
          Try sample tickets
        </button>
      </div>
      <p class="hint">
        Excel (.xlsx), CSV, a mailbox (.mbox), JSON, or a text on each line. Up to {grouped(PLAYGROUND_LIMITS.rows)}{' '}
        rows and {MOST_MEBIBYTES} MiB.
        <br />
        It goes only to this server, which keeps nothing. This browser saves your work.
      </p>
      <ReadingStatus reading={reading} showsSettings={false} />
    </div>
  );
}

interface Props {
  readonly sheet: Sheet;
  readonly reading: Reading;
  /** The way to answer the rows. */
  readonly children: ComponentChildren;
  setSheet(sheet: Sheet): void;
}

export function FileBar({ sheet, reading, setSheet, children }: Props) {
  const [showsSettings, setShowsSettings] = useState(false);
  const { name, rows, columns, column, notices, isCut } = sheet;
  return (
    <div class="card file-bar">
      <div class="line wraps">
        <span class="file">
          <bdi>{name}</bdi> <span class="hint">{counted(rows.length, 'row')}</span>
        </span>
        <label class="hint">
          Text column{' '}
          <select
            value={column}
            onChange={({ currentTarget }) => setSheet({ ...sheet, column: Number(currentTarget.value) })}
          >
            {columns.map((_, at) => (
              <option key={at} value={at}>
                {columnName(sheet, at)}
              </option>
            ))}
          </select>
        </label>
        {children}
        <span class="last">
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
          <FileButton reading={reading} style="quiet">
            Another file
          </FileButton>
        </span>
      </div>
      {isCut && (
        <Notice kind="warning">
          Only the first {counted(rows.length, 'row')} are here, as this page takes {grouped(PLAYGROUND_LIMITS.rows)}{' '}
          rows and {MOST_MEBIBYTES} MiB. They are plenty to teach from, and “kev-serve batch” answers a file of any
          size.
        </Notice>
      )}
      {notices.length > 0 && <p class="hint notes">Note: {notices.map(inPageWords).join(' Also, ')}</p>}
      <ReadingStatus reading={reading} showsSettings={showsSettings} />
    </div>
  );
}

import { useState } from 'preact/hooks';
import { PLAYGROUND_LIMITS, type ReadingSettings, type Table } from '../../core/playground.js';
import { newKey } from '../form.js';
import { call, send } from '../server.js';
import { useTask } from '../use-task.js';
import { likelyColumn, type Sheet } from './sheet.js';

export const MOST_MEBIBYTES = PLAYGROUND_LIMITS.bytes / 2 ** 20;

export type Reading = ReturnType<typeof useReading>;

/** Has the server read a file into rows. The sheet before it stays, unless that succeeds. */
export function useReading(before: Sheet | undefined, onRead: (sheet: Sheet) => void) {
  const [last, setLast] = useState<{ file: File; settings: ReadingSettings } | undefined>(undefined);
  const task = useTask([]);

  async function read(file: File, settings: ReadingSettings, signal: AbortSignal): Promise<void> {
    const { name, size } = file;
    setLast(size > PLAYGROUND_LIMITS.bytes ? undefined : { file, settings });
    if (size > PLAYGROUND_LIMITS.bytes) {
      throw new Error(
        `${name} is over this page’s limit of ${MOST_MEBIBYTES} MiB. Export fewer rows, or use “kev-serve batch”`,
      );
    }
    // Sent as it is, a folder or a file that has changed would look like a server that is down.
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Error(`${name} cannot be read. If it is a folder, or has changed, choose the file again`);
    });
    const query = new URLSearchParams([['name', name], ...Object.entries(settings).filter(([, value]) => value)]);
    const table = await call<Table>(`playground/rows?${query}`, new Blob([bytes]), signal);
    if (table.rows.length === 0) throw new Error([`${name} has no rows`, ...table.notices].join('; '));
    // Labels follow the texts, so a newer export shows them only in the same column.
    const isAlike = before && JSON.stringify(before.columns) === JSON.stringify(table.columns);
    onRead({ ...table, id: newKey(), name, settings, column: isAlike ? before.column : likelyColumn(table) });
  }

  function readFile(file: File, settings: ReadingSettings = {}): void {
    task.cancel();
    task.start((signal) => read(file, settings, signal));
  }

  const readSample = () =>
    task.start(async (signal) => {
      const sample = await (await send('playground/tickets.csv', undefined, signal)).blob();
      await read(new File([sample], 'tickets.csv'), {}, signal);
    });

  return { task, last, readFile, readSample };
}

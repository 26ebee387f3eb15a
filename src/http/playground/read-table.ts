import { KevError } from '../../core/errors.js';
import { writeJson } from '../../core/json/write.js';
import { limitExceeded } from '../../core/limits.js';
import { PLAYGROUND_LIMITS } from '../../core/playground.js';
import { fewWarnings } from '../../core/warnings.js';
import { counted, formatCount, mebibytes } from '../../core/wording.js';
import type { Origin } from '../../formats/bytes.js';
import { openInput } from '../../formats/open-input.js';
import type { InputOptions } from '../../formats/row.js';
import { ANY_SET } from '../../labelling/labels-file.js';

export interface TableRow {
  readonly line: number;
  /** As it came, one for each of the table's `header`. */
  readonly cells: readonly string[];
  /** Its state. A row that has none has an `error`. */
  readonly json?: string;
  readonly error?: string;
}

/** Plain data, so that it can leave a worker. */
export interface Table {
  readonly header: readonly string[];
  /** The columns that can be chosen. */
  readonly choosable: readonly string[];
  /** Those that were read. Plain lines have none. */
  readonly columns: readonly string[] | undefined;
  readonly rows: readonly TableRow[];
  readonly notices: readonly string[];
}

export interface TableReading {
  readonly origin: Origin;
  readonly options: Omit<InputOptions, 'set' | 'labels'>;
  /** The limits of a file that was dropped on the page apply. */
  readonly isLimited: boolean;
}

/** A file's rows as batch would read them. */
export async function readTable({ origin, options, isLimited }: TableReading): Promise<Table> {
  const { bytes, rows: mostRows, columns: mostColumns } = PLAYGROUND_LIMITS;
  let notices: string[] = [];
  const input = await openInput(origin, { ...options, set: ANY_SET }, (notice) => {
    notices = fewWarnings([...notices, notice]);
  });
  const rows: TableRow[] = [];
  try {
    if (isLimited && input.fields.length > mostColumns) {
      const message = `the file has over ${formatCount(mostColumns)} columns, which is the limit; export fewer`;
      throw limitExceeded('columns', mostColumns, message);
    }
    let size = 0;
    for await (const { line, cells, content } of input.rows) {
      const row = content instanceof KevError ? { error: content.message } : { json: stateJson(content.state) };
      size += Math.max(cells.join().length, row.json?.length ?? 0);
      if (isLimited && (rows.length === mostRows || size > bytes)) {
        const limits = `this page takes ${formatCount(mostRows)} rows and ${mebibytes(bytes)}`;
        notices.unshift(
          `only the first ${counted(rows.length, 'row')} were read, as ${limits}; "kev-serve label" takes more`,
        );
        break;
      }
      rows.push({ line, cells, ...row });
    }
  } finally {
    input.close();
  }
  return { header: input.header, choosable: input.fields, columns: input.columns, rows, notices };
}

const stateJson = (state: Parameters<typeof writeJson>[0]): string =>
  typeof state === 'string' ? JSON.stringify(state) : writeJson(state);

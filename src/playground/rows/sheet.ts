import type { ReadingSettings, Table } from '../../core/playground.js';
import { sum } from '../../core/probabilities.js';

const SAMPLE_ROWS = 200;

/** A file that has been read, and the column that holds its texts. */
export interface Sheet extends Table {
  /** Differs for every reading. */
  readonly id: string;
  readonly name: string;
  readonly settings: ReadingSettings;
  readonly column: number;
}

/** A row, as it is asked about and labelled. */
export interface Line {
  readonly text: string;
  /** Equal for copies of a text, which teaching counts as one. */
  readonly id: string;
  /** Why it can be neither answered nor labelled. */
  readonly error: string | undefined;
}

export function linesOf({ rows, column }: Sheet): Line[] {
  return rows.map(({ cells, error }) => {
    const text = cells[column] ?? '';
    const id = digest(text.toLowerCase().replace(/\s+/g, ' ').trim());
    return { text, id, error: error ?? (text.trim() ? undefined : 'its text is empty') };
  });
}

/** The column with the most words. Length stands in for them in scripts that have no spaces. */
export function likelyColumn({ columns, rows }: Table): number {
  const wordsIn = (cell = ''): number =>
    cell.slice(0, 2000).match(/\p{L}\s|[\u0e00-\u0eff\u3040-\u9fff]|\p{L}$/gu)?.length ?? 0;
  const counts = columns.map((_, at) => sum(rows.slice(0, SAMPLE_ROWS).map(({ cells }) => wordsIn(cells[at]))));
  return Math.max(0, counts.indexOf(Math.max(...counts)));
}

export const columnName = ({ columns }: Table, at: number): string => columns[at] || `column ${at + 1}`;

/** Two 32-bit multiplicative hashes. The browser's own digests are missing from a page that came over plain HTTP. */
export function digest(text: string): string {
  let [first, second] = [0x811c9dc5, text.length];
  for (let at = 0; at < text.length; at++) {
    first = Math.imul(first ^ text.charCodeAt(at), 0x01000193);
    second = Math.imul(second ^ (second >>> 15) ^ text.charCodeAt(at), 0x5bd1e995);
  }
  return `${(first >>> 0).toString(36)}-${(second >>> 0).toString(36)}`;
}

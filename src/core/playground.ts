import type { TaughtQuestion } from './options.js';

// What the playground's page and its two routes agree on.

/** The manual states these to users. */
export const PLAYGROUND_LIMITS = {
  /** Of a dropped file, of the rows read from it, and of the labelled rows to teach from. */
  bytes: 32 * 2 ** 20,
  rows: 20_000,
  columns: 1000,
  readMs: 30_000,
  taughtQuestions: 10,
  taughtQuestionBytes: 256 * 1024,
  teachMs: 600_000,
} as const;

/** How to read a file, where that cannot be guessed. Each is named after the flag of `batch` that does the same. */
export const READING_SETTINGS = ['input-format', 'delimiter', 'header-line', 'encoding', 'sheet'] as const;
export type ReadingSettings = Partial<Record<(typeof READING_SETTINGS)[number], string>>;

export interface TableRow {
  readonly line: number;
  /** May stop short of the last column. */
  readonly cells: readonly string[];
  /** Why it cannot be answered. */
  readonly error?: string;
}

export interface Table {
  readonly columns: readonly string[];
  /** Otherwise each row is a plain text, in a column that the file does not name. */
  readonly hasNames: boolean;
  readonly rows: readonly TableRow[];
  /** The file has more rows, past a limit. */
  readonly isCut: boolean;
  readonly notices: readonly string[];
}

export interface TeachingOutcome {
  readonly questions: Readonly<Record<string, TaughtQuestion>>;
  /** The rows that the model could not read, and the first one's reason. */
  readonly left_out?: { readonly rows: number; readonly reason: string } | undefined;
  /** The taught file's text. */
  readonly file: string;
}

/** A line of the teaching route's reply. */
export type TeachingLine =
  | { readonly read: number; readonly of: number }
  | { readonly learning: string; readonly share: number }
  | TeachingOutcome;

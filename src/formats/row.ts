import type { KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import type { QuestionSet } from '../core/question-set.js';

export type InputFormat = 'json' | 'jsonl' | 'csv' | 'tsv' | 'lines' | 'mbox';

export type Notify = (message: string) => void;

export interface InputOptions {
  readonly set?: QuestionSet | undefined;
  /** One names the text. Several make an object. */
  readonly columns?: readonly string[] | undefined;
  /** For eval: label columns are kept out of the state. Its entries, question to column, override the usual names. */
  readonly labels?: ReadonlyMap<string, string> | undefined;
  readonly format?: InputFormat | undefined;
  readonly delimiter?: string | undefined;
  readonly headerLine?: number | undefined;
  readonly encoding?: string | undefined;
  /** A workbook's sheet, by name or by number from 1. */
  readonly sheet?: string | undefined;
}

export interface RowContent {
  readonly state: JsonValue;
  /** Present when the row is a whole request. */
  readonly request?: { readonly json: string; readonly questions: JsonValue };
  /** Question to its label column's value. */
  readonly labels?: ReadonlyMap<string, JsonValue>;
}

export interface InputRow {
  /** Where it starts in the input. In a workbook it is the row's number, and in a JSON array the item's, from 1. */
  readonly line: number;
  readonly id?: JsonValue | undefined;
  /** The row as it came, one cell for each of the input's `header`. */
  readonly cells: readonly string[];
  readonly content: RowContent | KevError;
}

export interface Rows {
  readonly header: readonly string[];
  /** Otherwise the columns are ours: a line's number, and its text. */
  readonly isTable: boolean;
  readonly rows: AsyncIterable<InputRow>;
  /** The rows' `line` does not count the text's lines. */
  readonly countsItems?: true;
}

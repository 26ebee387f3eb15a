import type { KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import type { QuestionSet } from '../core/question-set.js';

export type InputFormat = 'json' | 'jsonl' | 'csv' | 'tsv' | 'lines' | 'mbox';

export type Notify = (message: string) => void;

export interface InputOptions {
  readonly set?: QuestionSet | undefined;
  /** One names the text. Several make an object. By default they are the set's, or else those that hold text. */
  readonly columns?: readonly string[] | undefined;
  /** Those that a taught file learned from. They act as `columns` where none are named, if the input has them all. */
  readonly preferredColumns?: readonly string[] | undefined;
  /** Where no columns are named, the state is the whole row. */
  readonly allColumns?: boolean | undefined;
  /** For eval: label columns are kept out of the state. Its entries, question to column, override the usual names. */
  readonly labels?: ReadonlyMap<string, string> | undefined;
  readonly format?: InputFormat | undefined;
  readonly delimiter?: string | undefined;
  readonly headerLine?: number | undefined;
  readonly encoding?: string | undefined;
  /** A workbook's sheet, by name or by number from 1. */
  readonly sheet?: string | undefined;
  /** False spares a file the first pass that gives its `Survey`, unless it is gzip. */
  readonly surveys?: boolean;
}

export interface RowContent {
  readonly state: JsonValue;
  /** Present when the row is a whole request. */
  readonly request?: { readonly json: string; readonly questions: JsonValue };
  /** Question to its label column's value. */
  readonly labels?: ReadonlyMap<string, JsonValue>;
  /** A labelling tool marked the row's label as rejected or skipped, so it was left out. */
  readonly isLabelRefused?: boolean;
}

export interface InputRow {
  /** Where it starts in the input. In a workbook it is the row's number, and in a JSON array the item's, from 1. */
  readonly line: number;
  readonly id?: JsonValue | undefined;
  /** The row as it came, one cell for each of the input's `header`. */
  readonly cells: readonly string[];
  /** Its `kev.picked` cell, in a sheet that kev-serve wrote for labelling. */
  readonly picked?: string | undefined;
  readonly content: RowContent | KevError;
}

export interface Rows {
  readonly header: readonly string[];
  /** Otherwise the columns are ours: a line's number, and its text. */
  readonly isTable: boolean;
  /** The columns that could be read. Those of JSON are from its first rows, with nested ones as `data.text`. */
  readonly fields: readonly string[];
  /** Those that were named or chosen, as `InputOptions.columns` would give them. */
  readonly columns: readonly string[] | undefined;
  readonly rows: AsyncIterable<InputRow>;
  /** The rows' `line` does not count the text's lines. */
  readonly countsItems?: true;
}

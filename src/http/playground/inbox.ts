import { KevError } from '../../core/errors.js';
import { parseJson } from '../../core/json/parse.js';
import type { JsonValue } from '../../core/json/value.js';
import { folded } from '../../core/names.js';
import type { ReadingSettings, Texts } from '../../core/playground.js';
import { idOf, textsOf } from '../../labelling/label-sheet.js';
import type { Table, TableRow } from './read-table.js';

/** The name of a text that is in no column. */
const PLAIN_TEXT = 'text';

/** A file that can be read again, for other columns. */
export interface InboxFile {
  /** As a command would name it. */
  readonly name: string;
  /** Those that `batch` needs to read it alike. */
  readonly flags: readonly string[];
  /** With no columns, it chooses those that hold the text. */
  read(columns: readonly string[] | undefined): Promise<Table>;
}

export function readingFlags(settings: Record<keyof ReadingSettings, string | number | undefined>): string[] {
  return Object.entries(settings).flatMap(([flag, value]) =>
    value ? [`--${flag}`, String(value).replace('\t', 'tab')] : [],
  );
}

/** A row that can be answered and labelled. */
export interface Item extends TableRow {
  /** Its place among the items, by which the labelling session knows it. */
  readonly at: number;
  readonly id: string;
  readonly state: JsonValue;
  readonly texts: Texts;
}

/** A file's rows, read for one choice of text columns. */
export class Inbox {
  readonly columns: readonly string[];
  /** The file's columns, with those above spelled alike. */
  readonly choosable: readonly string[];
  readonly rows: readonly (Item | TableRow)[];
  readonly items: Item[] = [];
  /** The first row with each text. */
  readonly byId = new Map<string, Item>();

  private constructor(
    readonly file: InboxFile,
    readonly table: Table,
  ) {
    this.columns = table.columns ?? [PLAIN_TEXT];
    this.choosable = table.choosable.map((name) => this.columns.find((each) => folded(each) === folded(name)) ?? name);
    this.rows = table.rows.map(({ json, ...row }) => {
      if (json === undefined) return row;
      const state = parseJson(json);
      const texts = textsOf(state, this.columns);
      if (texts.every(([, text]) => text.trim() === '')) return { ...row, error: 'its text is empty' };
      const item = { ...row, at: this.items.length, id: idOf(texts), state, texts };
      this.items.push(item);
      if (!this.byId.has(item.id)) this.byId.set(item.id, item);
      return item;
    });
  }

  static async read(file: InboxFile, columns: readonly string[] | undefined): Promise<Inbox> {
    const inbox = new Inbox(file, await file.read(columns));
    if (inbox.items.length > 0) return inbox;
    const why = [...inbox.table.notices, ...(inbox.rows[0]?.error ? [inbox.rows[0].error] : [])];
    throw new KevError('invalid_table', [`${file.name} has no rows to label`, ...why].join('; '));
  }

  /** With the columns that were read `before`, if the file still has them. */
  static async readAsBefore(file: InboxFile, before: readonly string[] | undefined): Promise<Inbox> {
    if (!before) return Inbox.read(file, undefined);
    // Columns that are chosen by the reader may be missing from some rows of JSON, and named ones may not.
    const chosen = await Inbox.tryRead(file, undefined);
    if (chosen?.columns.join('\n') === before.join('\n')) return chosen;
    return (await Inbox.tryRead(file, before)) ?? chosen ?? Inbox.read(file, undefined);
  }

  /** Undefined if the file lacks these columns. */
  static tryRead(file: InboxFile, columns: readonly string[] | undefined): Promise<Inbox | undefined> {
    return Inbox.read(file, columns).catch((error) => {
      if (error instanceof KevError && ['invalid_table', 'invalid_option'].includes(error.code)) return undefined;
      throw error;
    });
  }
}

export const isItem = (row: Item | TableRow): row is Item => 'id' in row;

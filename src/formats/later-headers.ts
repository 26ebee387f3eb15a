import { KevError } from '../core/errors.js';
import { folded } from '../core/names.js';
import { listed } from '../core/wording.js';
import type { TableRecord } from './records.js';
import type { Notify } from './row.js';

/** A file that was joined to another may start with a byte order mark, which then hides its first quote. */
const keyOf = (cell: string): string => (cell.length > 200 ? cell : folded(cell).replace(/^"(.*)"$/, '$1'));

/** Exports that were joined each bring a header, which may order its columns otherwise. */
export class LaterHeaders {
  /** The first rows, up to any other header. */
  readonly sample: readonly TableRecord[];
  private readonly keys: readonly string[];
  private readonly known: ReadonlySet<string>;
  private readonly repeats: readonly (readonly string[])[];
  /** Columns of ids, amounts or dates. A row that holds such a column's name is no row of data. */
  private readonly numeric: readonly boolean[];
  /** Where each of the first header's columns now is. */
  private places: readonly number[] | undefined;

  constructor(
    private readonly names: readonly string[],
    headers: readonly (readonly string[])[],
    first: readonly TableRecord[],
    private readonly notify: Notify,
  ) {
    this.keys = names.map(keyOf);
    this.known = new Set(this.keys);
    this.repeats = headers.filter(({ length }) => length > 1).map((cells) => cells.map(keyOf));
    const end = first.findIndex(({ cells }, at) => at > 0 && this.isComplete(cells.map(keyOf)));
    this.sample = end < 0 ? first : first.slice(0, end);
    this.numeric = names.map(
      (_, place) => /\d/.test(first[0]?.cells[place] ?? '') && !/\p{L}{4}/u.test(first[0]?.cells[place] ?? ''),
    );
  }

  /** The record with its cells in the first header's order, or undefined for a header. */
  rowOf(record: TableRecord): TableRecord | undefined {
    const { line, cells } = record;
    const keys = cells.map(keyOf);
    if (this.repeats.some((header) => header.length === keys.length && header.every((key, at) => key === keys[at]))) {
      this.places = undefined;
      return void this.notify(`line ${line} repeats the header, and was skipped`);
    }
    if (this.isComplete(keys) && keys.length === this.keys.length && new Set(keys).size === keys.length) {
      this.places = this.keys.map((key) => keys.indexOf(key));
      return void this.notify(`line ${line} is the header in another order, which the rows below it were read by`);
    }
    // A header with another delimiter comes as one cell.
    const isUnsplit = cells.length === 1 && this.isComplete((cells[0] as string).split(/[,;\t|]/).map(keyOf));
    if (isUnsplit || this.isOtherHeader(keys)) {
      const message = `line ${line} is another header, with the columns ${listed(cells)} in place of ${listed(this.names)}; split the file there, or make them agree`;
      throw new KevError('invalid_table', message);
    }
    if (!this.places) return record;
    // Cells past the last column stay, so that the row is still seen to be too wide.
    return {
      ...record,
      cells: [...this.places.map((place) => cells[place] ?? ''), ...cells.slice(this.places.length)],
    };
  }

  private isComplete(keys: readonly string[]): boolean {
    const present = new Set(keys);
    return this.keys.length > 1 && this.keys.every((key) => present.has(key));
  }

  /** Columns of ticks hold their own names, as in "spam,urgent", so names that are in place prove nothing by themselves. */
  private isOtherHeader(keys: readonly string[]): boolean {
    const named = new Set(keys.filter((key) => key !== '' && this.known.has(key)));
    const hasMoved = (key: string): boolean => !keys.some((each, place) => each === key && this.keys[place] === key);
    const isTelling = (key: string): boolean => hasMoved(key) || !!this.numeric[this.keys.indexOf(key)];
    // Where rows hold numbers, a row of short words needs only one known name, in a new place.
    const isWords = this.numeric.includes(true) && keys.every((key) => /^\p{L}+( \p{L}+){0,2}$/u.test(key));
    if (isWords && [...named].some(hasMoved)) return true;
    const isMostlyNames = named.size >= Math.max(2, keys.filter(Boolean).length / 2);
    return this.isComplete(keys) ? named.size > 1 : isMostlyNames && [...named].some(isTelling);
  }
}

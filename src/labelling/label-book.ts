import type { JsonValue } from '../core/json/value.js';
import type { OptionLabel, Picked } from '../core/labelling.js';
import { keyOf } from './picker.js';

export interface LabelledText {
  readonly state: JsonValue;
  /** By question id. */
  readonly labels: Readonly<Record<string, OptionLabel>>;
  readonly picked: Picked;
}

/** Undefined takes a question's label away. */
export type LabelChanges = Readonly<Record<string, OptionLabel | undefined>>;

/** One entry for each different text, by its key. A later label replaces an earlier one. */
export function merged(labelled: readonly LabelledText[]): Map<string, LabelledText> {
  const texts = new Map<string, LabelledText>();
  for (const { state, labels, picked } of labelled) {
    const key = keyOf(state);
    const earlier = texts.get(key) ?? { state, labels, picked };
    // A row that was drawn at random stays evidence when its label is corrected.
    const origin = picked === 'chosen' || picked === 'unknown' ? earlier.picked : picked;
    texts.set(key, { state: earlier.state, labels: { ...earlier.labels, ...labels }, picked: origin });
  }
  return texts;
}

/** The labels of one inbox, and the random order in which its rows are offered. Copies of a text share their labels. */
export class LabelBook {
  private readonly keys: readonly string[];
  /** The first row of each different text, in the order of offering. */
  private readonly order: ReadonlyMap<string, number>;
  private readonly texts: Map<string, LabelledText>;
  private readonly history: { key: string; before: LabelledText | undefined }[] = [];

  constructor(
    private readonly questionIds: readonly string[],
    states: readonly JsonValue[],
    labelled: readonly LabelledText[],
  ) {
    this.keys = states.map(keyOf);
    const firstRows = new Map(this.keys.map((key, row) => [key, row] as const).reverse());
    this.order = new Map([...firstRows].sort(([a], [b]) => (a < b ? -1 : 1)));
    this.texts = merged(labelled);
    this.markReached();
  }

  /** Oldest first. */
  all(): LabelledText[] {
    return [...this.texts.values()];
  }

  at(row: number): LabelledText | undefined {
    return this.texts.get(this.keys[row] as string);
  }

  rowOf(state: JsonValue): number | undefined {
    return this.order.get(keyOf(state));
  }

  upcoming(count: number): number[] {
    const rows: number[] = [];
    for (const [key, row] of this.order) {
      if (rows.length >= count) break;
      if (!this.isDone(key)) rows.push(row);
    }
    return rows;
  }

  label(state: JsonValue, changes: LabelChanges): void {
    const key = keyOf(state);
    const before = this.texts.get(key);
    const given = Object.entries({ ...before?.labels, ...changes }).filter(([, label]) => label !== undefined);
    const labels = Object.fromEntries(given) as LabelledText['labels'];
    // Only the random order skips a row, so a label that comes later is still a random row's.
    const picked = before?.picked === 'skipped' ? 'random' : (before?.picked ?? 'chosen');
    this.change(key, given.length > 0 ? { state, labels, picked } : undefined);
  }

  /** Any labels that it has stay. */
  skip(state: JsonValue): void {
    const key = keyOf(state);
    const [next] = this.upcoming(1);
    if (next === undefined || this.keys[next] !== key) return;
    this.change(key, { state, labels: this.texts.get(key)?.labels ?? {}, picked: 'skipped' });
  }

  /** Takes back the last label or skip, and gives its row. */
  undo(): number | undefined {
    const last = this.history.pop();
    if (!last) return undefined;
    this.put(last.key, last.before);
    return this.order.get(last.key);
  }

  private change(key: string, text: LabelledText | undefined): void {
    this.history.push({ key, before: this.texts.get(key) });
    this.put(key, text);
  }

  private put(key: string, text: LabelledText | undefined): void {
    if (text) this.texts.set(key, text);
    else this.texts.delete(key);
    this.markReached();
  }

  private isDone(key: string): boolean {
    const text = this.texts.get(key);
    return !!text && (text.picked === 'skipped' || this.questionIds.every((id) => Object.hasOwn(text.labels, id)));
  }

  /**
   * A label becomes evidence when the random order reaches its row, however it was made. If chosen rows were passed
   * over, a person who corrects mistakes would leave a sample with too few of them.
   */
  private markReached(): void {
    for (const key of this.order.keys()) {
      const text = this.texts.get(key);
      if (text?.picked === 'chosen') this.texts.set(key, { ...text, picked: 'random' });
      if (!this.isDone(key)) return;
    }
  }
}

import type { JsonValue } from '../core/json/value.js';
import type { Picked } from '../core/labelling.js';
import type { Label, Texts } from '../core/playground.js';
import { render } from '../core/render.js';
import { fits, type LabelField } from './fields.js';
import type { LabelRecord } from './labels-file.js';
import { keyOf } from './picker.js';

export function textsOf(state: JsonValue, columns: readonly string[]): Texts {
  const hasColumns = state instanceof Map && columns.length > 1 && columns.some((name) => state.has(name));
  if (!hasColumns) return columns.map((name, at) => [name, at === 0 ? render(state) : '']);
  return columns.map((name) => [name, render(state.get(name) ?? null)]);
}

export const stateOf = (texts: Texts): JsonValue => (texts.length === 1 ? (texts[0]?.[1] as string) : new Map(texts));

/** Equal for copies of a text. */
export const idOf = (texts: Texts): string => keyOf(stateOf(texts));

/** Every label that a person has made. Labels of texts, columns, questions or options that have gone stay in it. */
export class LabelSheet {
  /** The records that have a text in today's columns. Several share one when a column that parted them was dropped. */
  private byId = new Map<string, LabelRecord[]>();

  constructor(
    public records: LabelRecord[],
    public columns: readonly string[],
    public fields: readonly LabelField[],
  ) {
    this.index();
  }

  has(id: string): boolean {
    return this.byId.has(id);
  }

  /** Oldest first. */
  ids(): string[] {
    return [...this.byId.keys()];
  }

  textsAt(id: string): Texts {
    return this.textsIn(this.byId.get(id)?.[0] as LabelRecord);
  }

  pickedAt(id: string): Picked | undefined {
    return this.byId.get(id)?.at(-1)?.picked;
  }

  setPicked(id: string, picked: Picked): void {
    for (const record of this.byId.get(id) ?? []) record.picked = picked;
  }

  /** For each field. */
  labelsAt(id: string): (Label | null)[] {
    return this.fields.map((field) => {
      const label = this.byId
        .get(id)
        ?.findLast(({ labels }) => labels.has(field.title))
        ?.labels.get(field.title);
      return label && fits(field, label) ? label : null;
    });
  }

  /** `picked` is for a text that is new here. Null takes a label away. */
  put(texts: Texts, labels: Iterable<readonly [string, Label | null]>, picked: Picked): void {
    const fresh: LabelRecord = { texts: new Map(texts), labels: new Map(), picked };
    const id = this.columns.every((name) => fresh.texts.has(name)) ? idOf(this.textsIn(fresh)) : undefined;
    const known = id === undefined ? undefined : this.byId.get(id);
    if (!known) this.records.push(fresh);
    if (!known && id !== undefined) this.byId.set(id, [fresh]);
    for (const [title, label] of labels) {
      for (const record of known ?? [fresh]) {
        if (label) record.labels.set(title, label);
        else record.labels.delete(title);
      }
    }
  }

  /** An editor saves the file as it was when it was opened, and so without the labels that were made since. */
  keepNewestOf(before: LabelSheet): void {
    const ids = before.ids();
    const newest = ids.slice(ids.findLastIndex((id) => this.has(id)) + 1);
    this.records.push(...newest.flatMap((id) => before.byId.get(id) ?? []));
    this.index();
  }

  /** Drops the records that say nothing any more, and those that `isGone` names. */
  prune(isGone: (id: string, record: LabelRecord) => boolean = () => false): void {
    const gone = new Set([...this.byId].flatMap(([id, records]) => records.filter((record) => isGone(id, record))));
    const kept = this.records.filter(
      (record) => !gone.has(record) && (record.labels.size > 0 || record.picked === 'skipped'),
    );
    if (kept.length === this.records.length) return;
    this.records = kept;
    this.index();
  }

  /** The labels that no field takes, by the title that they were made under. */
  earlier(): Map<string, LabelRecord[]> {
    const found = new Map<string, LabelRecord[]>();
    for (const record of this.records) {
      for (const [title, label] of record.labels) {
        if (this.fields.some((field) => field.title === title && fits(field, label))) continue;
        if (!found.has(title)) found.set(title, []);
        found.get(title)?.push(record);
      }
    }
    return found;
  }

  /** Labels follow a field's key to its new title, and a choice's key to its new name. */
  setFields(fields: readonly LabelField[]): void {
    const moves = this.fields.flatMap((old) => {
      const field = fields.find(({ key }) => key === old.key);
      if (!field) return [];
      const names = new Map(
        old.choices.map((name, at) => [name, field.choices[field.choiceKeys.indexOf(old.choiceKeys[at] as string)]]),
      );
      return { from: old.title, to: field.title, names };
    });
    for (const { labels } of this.records) {
      const given = moves.map(({ from }) => labels.get(from));
      for (const { from } of moves) labels.delete(from);
      for (const [at, { to, names }] of moves.entries()) {
        const label = given[at]?.map((name) => names.get(name) ?? name);
        if (label) labels.set(to, label);
      }
    }
    this.fields = fields;
  }

  /**
   * `sameRow` gives the new columns' texts for a row that had this id. Without it, the file is another one, whose
   * columns take the old ones' places.
   */
  setColumns(columns: readonly string[], sameRow: ((id: string) => Texts | undefined) | undefined): void {
    for (const [id, records] of this.byId) {
      for (const { texts } of records) {
        const old = this.columns.map((name) => texts.get(name) ?? '');
        const placed = (): Texts =>
          columns.map((name, at) => [name, old.slice(at, at + 1 < columns.length ? at + 1 : undefined).join('\n')]);
        const found = sameRow ? sameRow(id) : columns.some((name) => texts.has(name)) ? undefined : placed();
        for (const [name, text] of found ?? []) if (!texts.get(name)) texts.set(name, text);
      }
    }
    this.columns = columns;
    this.index();
  }

  textsIn({ texts }: LabelRecord): Texts {
    return this.columns.map((name) => [name, texts.get(name) ?? '']);
  }

  private index(): void {
    this.byId = new Map();
    for (const record of this.records) {
      const texts = this.textsIn(record);
      if (texts.every(([, text]) => text === '')) continue;
      const id = idOf(texts);
      this.byId.set(id, [...(this.byId.get(id) ?? []), record]);
    }
  }
}

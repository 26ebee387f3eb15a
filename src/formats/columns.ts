import { KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import { placesOf } from '../core/names.js';
import { listed, quote } from '../core/wording.js';
import type { InputOptions, RowContent } from './row.js';

/** Which of a row's values make its state, and which are labels. Each maps a name to where its values are. */
export interface ColumnPlan {
  /** A column that is repeated, as an issue tracker's comments are, has several places. */
  readonly state: ReadonlyMap<string, readonly number[]>;
  /** The state is its one value, rather than an object. */
  readonly isText: boolean;
  readonly labels: ReadonlyMap<string, number>;
}

/** Every name that the options could ask a header for. */
export function namesSought(options: InputOptions): string[] {
  const labels = options.labels ? questionIds(options).flatMap((id) => labelNames(id, options)) : [];
  return [...(options.columns ?? options.set?.columns ?? []), ...labels];
}

/** `keyOf` spells a name as a key of the state, where the user has not. An empty name is left out. */
export function planColumns(
  names: readonly string[],
  options: InputOptions,
  keyOf: (name: string) => string | undefined,
): ColumnPlan {
  const labels = options.labels ? labelPlaces(names, options) : new Map<string, number>();
  const labelled = new Set(labels.values());
  const chosen = options.columns ?? options.set?.columns;
  const state = new Map(chosen?.map((name) => [name, repeatedPlaces(name, names)]));
  for (const [name, places] of state) {
    if (places.some((place) => labelled.has(place)))
      throw invalid(`${quote(name)} holds labels, which the model must not read; leave it out`);
  }
  for (const [place, name] of chosen ? [] : names.entries()) {
    const key = keyOf(name);
    if (key === undefined || labelled.has(place)) continue;
    const earlier = state.get(key) ?? [];
    if (earlier.length > 0 && names[earlier[0] as number] !== name) throw twoColumns(name);
    state.set(key, earlier);
    earlier.push(place);
  }
  return { state, isText: options.columns?.length === 1, labels };
}

export function contentOf(values: readonly JsonValue[], plan: ColumnPlan): RowContent {
  const at = (place: number): JsonValue => values[place] ?? null;
  const fieldAt = (places: readonly number[]): JsonValue =>
    places.length === 1 ? at(places[0] as number) : places.map(at).filter((value) => value !== '' && value !== null);
  const fields = new Map(Array.from(plan.state, ([name, places]) => [name, fieldAt(places)]));
  const labels = new Map(Array.from(plan.labels, ([id, place]) => [id, at(place)]));
  if (!plan.isText) return { state: fields, labels };
  const [[name, state]] = [...fields] as [[string, JsonValue]];
  const isEmpty = (plan.state.get(name) ?? []).map(at).every((value) => value === '' || value === null);
  if (isEmpty) throw invalid(`${quote(name)} is empty; fill it in, or remove the row`);
  return { state, labels };
}

function placeOf(name: string, names: readonly string[]): number | undefined {
  const [place, another] = placesOf(name, names);
  if (another !== undefined) throw twoColumns(name);
  return place;
}

function repeatedPlaces(name: string, names: readonly string[]): number[] {
  const places = placesOf(name, names);
  return new Set(places.map((place) => names[place])).size === 1 ? places : [requiredPlace(name, names)];
}

function requiredPlace(name: string, names: readonly string[]): number {
  const place = placeOf(name, names);
  if (place !== undefined) return place;
  throw invalid(`there is no column ${quote(name)}; choose from ${listed(names.filter(Boolean))}`);
}

function labelPlaces(names: readonly string[], options: InputOptions): Map<string, number> {
  const places = new Map<string, number>();
  for (const id of questionIds(options)) {
    const given = options.labels?.get(id);
    const found = given
      ? [requiredPlace(given, names)]
      : [...new Set(labelNames(id, options).flatMap((name) => placeOf(name, names) ?? []))];
    if (found.length > 1) {
      const rivals = listed(found.map((place) => names[place] as string));
      throw invalid(`${rivals} could each hold the labels of ${quote(id)}; choose with --label QUESTION=COLUMN`);
    }
    if (found[0] !== undefined) places.set(id, found[0]);
  }
  return places;
}

function labelNames(id: string, options: InputOptions): string[] {
  const given = options.labels?.get(id);
  if (given) return [given];
  return [id, `${id}_label`, `${id}.label`, `label_${id}`, ...(questionIds(options).length === 1 ? ['label'] : [])];
}

function questionIds({ set }: InputOptions): string[] {
  return set?.rendered.map(({ id }) => id) ?? [];
}

function twoColumns(name: string): KevError {
  return invalid(`two columns are named ${quote(name)}; rename one`);
}

function invalid(message: string): KevError {
  return new KevError('invalid_table', message);
}

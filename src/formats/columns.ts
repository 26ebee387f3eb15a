import { KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import { labelList, TAGS } from '../core/labels.js';
import { folded, placesOf } from '../core/names.js';
import type { RenderedQuestion } from '../core/request.js';
import { listed, quote } from '../core/wording.js';
import type { InputOptions, RowContent } from './row.js';

/** Which of a row's values make its state, and which are labels. Each maps a name to where its values are. */
export interface ColumnPlan {
  /** A column that is repeated, as an issue tracker's comments are, has several places. */
  readonly state: ReadonlyMap<string, readonly number[]>;
  /** The state is its one value, rather than an object. */
  readonly isText: boolean;
  /** They were named or chosen, so a row that leaves them all empty has nothing to read. */
  readonly isNamed: boolean;
  readonly labels: ReadonlyMap<string, readonly number[]>;
  readonly names: readonly string[];
  readonly questions: readonly RenderedQuestion[];
}

/** Such a column holds lists, as Gmail's labels and Jira's do, even where a row has only one. */
const LIST_NAME = /(labels|tags|keywords|categories)$/i;
/** By field, how Prodigy, Label Studio and Argilla mark a label that the annotator did not stand by. */
const REFUSALS: ReadonlyMap<string, RegExp> = new Map([
  ['answer', /^(reject|ignore)$/],
  ['was cancelled', /^true$/i],
  ['status', /^discarded$/],
]);

/** Every name that the options could ask a header for. */
export function namesSought(options: InputOptions): string[] {
  const labels = options.labels ? labelNamesOf(options) : [];
  return [...(options.columns ?? options.set?.columns ?? options.preferredColumns ?? []), ...labels];
}

/** Every name that a label column could have. */
export function labelNamesOf(options: InputOptions): string[] {
  return labelledIds(options).flatMap((id) => labelNames(id, options));
}

/** What has a label column: each question, or else all the tags together. */
export function labelledIds({ set }: InputOptions): string[] {
  return set?.tags ? [TAGS] : (set?.rendered.map(({ id }) => id) ?? []);
}

export function isRefusal(name: string, value: JsonValue): boolean {
  return (typeof value === 'string' || value === true) && !!REFUSALS.get(folded(name))?.test(String(value));
}

/** `keyOf` spells a name as a key of the state, where the user has not. An empty name is left out. */
export function planColumns(
  names: readonly string[],
  options: InputOptions,
  keyOf: (name: string) => string | undefined,
): ColumnPlan {
  const labels = options.labels ? labelPlaces(names, options) : new Map<string, number[]>();
  const labelled = new Set([...labels.values()].flat());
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
  const questions = options.set?.rendered ?? [];
  return { state, isText: options.columns?.length === 1, isNamed: !!options.columns, labels, names, questions };
}

/** `labelValues` are the same values as they were written, since options may differ only in their spaces. */
export function contentOf(values: readonly JsonValue[], plan: ColumnPlan, labelValues = values): RowContent {
  const at = (place: number): JsonValue => values[place] ?? null;
  const isFilled = (value: JsonValue): boolean => value !== '' && value !== null;
  const fieldAt = (places: readonly number[]): JsonValue =>
    places.length === 1 ? at(places[0] as number) : places.map(at).filter(isFilled);
  const fields = new Map(Array.from(plan.state, ([name, places]) => [name, fieldAt(places)]));
  const labels = labelsOf(labelValues, plan);
  if (plan.isNamed && ![...plan.state.values()].flat().map(at).some(isFilled)) {
    const problem = fields.size === 1 ? 'is empty; fill it in' : 'are empty; fill one in';
    throw invalid(`${listed(fields.keys())} ${problem}, or remove the row`);
  }
  return { state: plan.isText ? ([...fields.values()][0] as JsonValue) : fields, ...labels };
}

function labelsOf(values: readonly JsonValue[], { labels, names, questions }: ColumnPlan): Omit<RowContent, 'state'> {
  const labelled = [...labels.values()].flat();
  // Where the verdict itself is the label, "reject" means no, and an option may be called "ignore".
  const isLabel = (word: string): boolean =>
    word === 'reject' || questions.some(({ keys }) => placesOf(word, keys).length > 0);
  const refuses = (name: string, place: number): boolean =>
    isRefusal(name, values[place] ?? null) && !(labelled.includes(place) && isLabel(String(values[place])));
  if (labels.size > 0 && names.some(refuses)) return { labels: new Map(), isLabelRefused: true };
  const labelAt = (places: readonly number[]): JsonValue => {
    const cells = places.map((place) => values[place] ?? null);
    return LIST_NAME.test(names[places[0] as number] as string) ? listOf(cells) : (cells[0] as JsonValue);
  };
  return { labels: new Map(Array.from(labels, ([id, places]) => [id, labelAt(places)])) };
}

/** Each cell stays an item too, as an option's name may hold a comma. */
function listOf(cells: readonly JsonValue[]): JsonValue[] {
  return cells.flatMap((cell) => {
    const items = labelList(cell);
    return typeof cell === 'string' && items.length > 0 ? [cell, ...items] : items;
  });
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

function labelPlaces(names: readonly string[], options: InputOptions): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (const id of labelledIds(options)) {
    const given = options.labels?.get(id);
    const [name, ...rivals] = given
      ? [given]
      : labelNames(id, options).filter((each) => placesOf(each, names).length > 0);
    if (name === undefined) continue;
    const found = LIST_NAME.test(name) ? repeatedPlaces(name, names) : [requiredPlace(name, names)];
    const others = rivals.map((rival) => requiredPlace(rival, names)).filter((place) => place !== found[0]);
    if (others.length > 0) {
      const both = listed([found[0], ...others].map((place) => names[place as number] as string));
      throw invalid(`${both} could each hold the labels of ${quote(id)}; choose with --label QUESTION=COLUMN`);
    }
    places.set(id, found);
  }
  return places;
}

function labelNames(id: string, options: InputOptions): string[] {
  const given = options.labels?.get(id);
  if (given) return [given];
  return [
    id,
    `${id}_label`,
    `${id}.label`,
    `label_${id}`,
    ...(labelledIds(options).length === 1 ? ['label'] : []),
    ...(options.set?.tags ? ['labels'] : []),
  ];
}

function twoColumns(name: string): KevError {
  return invalid(`two columns are named ${quote(name)}; rename one`);
}

function invalid(message: string): KevError {
  return new KevError('invalid_table', message);
}

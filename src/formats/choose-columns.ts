import { attempt, KevError } from '../core/errors.js';
import { isContainer, type JsonValue } from '../core/json/value.js';
import { folded, placesOf } from '../core/names.js';
import type { RenderedQuestion } from '../core/request.js';
import { listed, quote } from '../core/wording.js';
import { labelNamesOf } from './columns.js';
import type { InputOptions, Notify } from './row.js';
import { optionIn } from './row-labels.js';

// Finds the columns that the user did not name, from the names and the first rows.

/** By a name's last word. What a column is called changes how many words its cells need to count as text. */
const TEXT_NAME =
  /^(text|body|subject|title|summary|description|message|content|comment|review|question|query|utterance|feedback|note|sentence|tweet|input)s?$/;
const OTHER_NAME =
  /^(id|key|uuid|url|link|from|to|cc|bcc|by|sender|recipient|author|user|username|name|email|customer|requester|assignee|reporter|owner|address|date|time|timestamp|at|created|updated|status|category|categories|label|tag|annotation|prediction)s?$/;
const LEAST_WORDS = { unknown: 3, other: 8 };
/** A column with so few different values holds categories. */
const LEAST_DISTINCT_SHARE = 0.25;
const ANSWER_COLUMN = /\.(answer|probability|noul|score|confidence|review|evidence|label)$/;

export interface Column {
  readonly name: string;
  /** Of the first rows. */
  readonly values: readonly JsonValue[];
}

/** With the columns that need no look at their texts: the preferred ones, and that of the labels. */
export function withKnownColumns(all: readonly Column[], given: InputOptions, notify: Notify): InputOptions {
  const options = withLabelColumn(all, given, notify);
  const { columns, allColumns, set, preferredColumns } = options;
  const names = all.map(({ name }) => name);
  const prefers =
    !columns && !allColumns && !set?.columns && preferredColumns?.every((name) => placesOf(name, names).length > 0);
  return prefers ? { ...options, columns: preferredColumns } : options;
}

/** With the label column of a lone choice, if none has a usual name and just one holds its options. */
function withLabelColumn(all: readonly Column[], options: InputOptions, notify: Notify): InputOptions {
  const [question, another] = options.set?.rendered ?? [];
  if (options.labels?.size !== 0 || question?.type !== 'choice' || another) return options;
  const names = all.map(({ name }) => name);
  if (labelNamesOf(options).some((name) => placesOf(name, names).length > 0)) return options;
  const [found, rival] = all.filter((column) => holdsOptions(column, question) && !isOurs(column.name, names));
  if (!found || rival) return options;
  notify(`the labels were read from ${quote(found.name)}; --label COLUMN names another`);
  return { ...options, labels: new Map([[question.id, found.name]]) };
}

function holdsOptions({ values }: Column, question: RenderedQuestion): boolean {
  const filled = values.filter(isFilled);
  const named = filled
    .map((value) => attempt(() => optionIn(value, question)))
    .filter((found) => found && !(found instanceof KevError));
  return named.length > filled.length / 2 && wordsIn(filled) < LEAST_WORDS.other;
}

/** Undefined if no column holds text. */
export function textColumns(all: readonly Column[], options: InputOptions): string[] | undefined {
  // A file of labels that kev-serve keeps holds no other columns than those that were read.
  const isLabelsFile = all.some(({ name }) => name === 'kev.version');
  const names = candidates(all, options, (column) => isLabelsFile || holdsText(column));
  return names.length > 0 ? names : undefined;
}

/** For a table of numbers or single words: all but its ids, senders and dates, unless it has nothing else. */
export function dataColumns(all: readonly Column[], options: InputOptions): string[] {
  const names = candidates(all, options, ({ name }) => kindOf(name) !== 'other');
  return names.length > 0 ? names : candidates(all, options, () => true);
}

/** Never labels, nor earlier answers. */
function candidates(all: readonly Column[], options: InputOptions, fits: (column: Column) => boolean): string[] {
  const names = all.map(({ name }) => name);
  // Where no labels are read, a column such as "complaint" may share a question's name and hold the text.
  const isText = (column: Column, name: string): boolean => {
    const question = options.labels ? undefined : options.set?.rendered.find(({ id }) => id === name);
    return !!question && holdsText(column) && !holdsOptions(column, question);
  };
  const labels = labelNamesOf(options).flatMap((name) =>
    placesOf(name, names).filter((place) => !isText(all[place] as Column, name)),
  );
  const kept = all.filter(
    (column, place) => column.name && !labels.includes(place) && !isOurs(column.name, names) && fits(column),
  );
  return [...new Set(kept.map(({ name }) => name))];
}

/** Says nothing where only the labels that are being read were left out. */
export function sayChosen(
  chosen: readonly string[],
  all: readonly string[],
  options: InputOptions,
  notify: Notify,
): void {
  const labels = options.labels ? labelNamesOf(options).flatMap((name) => placesOf(name, all)) : [];
  if (all.every((name, place) => !name || chosen.includes(name) || labels.includes(place))) return;
  notify(`the model reads only ${listed(chosen)}; choose other columns with --column, or give --all-columns`);
}

/** One that kev-serve added to a table. */
function isOurs(name: string, names: readonly string[]): boolean {
  if (name.startsWith('kev.')) return true;
  if (!ANSWER_COLUMN.test(name)) return false;
  return name.endsWith('.label')
    ? names.some((other) => other.startsWith('kev.'))
    : names.includes(name.replace(ANSWER_COLUMN, '.probability'));
}

function holdsText({ name, values }: Column): boolean {
  const [kind, filled] = [kindOf(name), values.filter(isFilled)];
  if (kind === 'text') return filled.some((value) => /\p{L}/u.test(longestText(value)));
  const distinct = new Set(filled.map(longestText)).size;
  const isVaried = filled.length === 1 || distinct > Math.max(1, LEAST_DISTINCT_SHARE * filled.length);
  return isVaried && wordsIn(filled) >= LEAST_WORDS[kind];
}

function kindOf(name: string): 'text' | keyof typeof LEAST_WORDS {
  const word =
    folded(name.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2'))
      .match(/\p{L}+/gu)
      ?.at(-1) ?? '';
  return TEXT_NAME.test(word) ? 'text' : OTHER_NAME.test(word) ? 'other' : 'unknown';
}

/** The mean. Addresses, links and the parts of a date are no words. Some scripts have no spaces, and about two characters a word. */
function wordsIn(values: readonly JsonValue[]): number {
  const count = (text: string): number => {
    const tokens = text
      .slice(0, 1000)
      .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{2}/gu, ' $& ')
      .split(/\s+/);
    const isDate = tokens.length < 10 && /\d:\d\d/.test(text) && /\b(19|20)\d\d\b/.test(text);
    return isDate ? 0 : tokens.filter((token) => /\p{L}/u.test(token) && !/.@|:\/\/|\d/.test(token)).length;
  };
  return values.reduce<number>((sum, value) => sum + count(longestText(value)), 0) / values.length;
}

function longestText(value: JsonValue): string {
  if (!isContainer(value)) return typeof value === 'string' ? value : '';
  return [...value.values()].map(longestText).reduce((a, b) => (b.length > a.length ? b : a), '');
}

export function isFilled(value: JsonValue): boolean {
  return value !== null && value !== '' && !(Array.isArray(value) && value.length === 0);
}

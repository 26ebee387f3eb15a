import { attempt, KevError } from './errors.js';
import { parseJson } from './json/parse.js';
import { JsonNumber, type JsonValue } from './json/value.js';
import { writeJson } from './json/write.js';
import { folded, placesOf } from './names.js';
import type { RenderedQuestion } from './request.js';
import { listed, quote } from './wording.js';

type LabelledQuestion = Pick<RenderedQuestion, 'id' | 'type' | 'keys' | 'options'>;

/** A question is taught only from this many different labelled texts, or more. */
export const FEWEST_ROWS = 8;

/** Teaching leaves such an option to the model: one with under four labels, and under a quarter of the mean. */
export const isScarce = (count: number, mean: number): boolean => count < Math.min(4, mean / 4);

/** With the words that Excel writes for a boolean in German, French, Spanish, Italian, Portuguese and Dutch. */
const NO = ['false', 'no', 'n', 'f', '0', 'falsch', 'faux', 'falso', 'onwaar'];
const YES = ['true', 'yes', 'y', 't', '1', 'wahr', 'vrai', 'verdadero', 'vero', 'verdadeiro', 'waar'];
/** How spreadsheets, R, pandas and databases write "no value". An option of the same name wins. */
const MISSING = ['', '-', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '\\n'];

/** What tables and flags call a set's tags, as they call a question by its id. */
export const TAGS = 'tags';
/** An empty cell would mean that the row has no label. */
const NO_TAGS = '(none)';
const SEPARATORS = /[,;|#\n]/;

/** The cell that `readLabel` reads as this option: its name, and for a level without any description. */
export function labelText(question: LabelledQuestion, index: number): string {
  const key = question.keys[index] as string;
  if (question.type !== 'score') return key;
  const level = question.options[index] as string;
  const isOwn = (text: string): boolean => text.trim() !== '' && placesOfLabel(text, false, question).join() === key;
  return [nameOfLevel(level), level].find(isOwn) ?? key;
}

/** The cell that `labelList` reads as these tags. */
export function tagsText(tags: readonly string[]): string {
  const isPlain = (tag: string): boolean => !SEPARATORS.test(tag) && !/^[\s[{]|\s$/.test(tag) && !isMissing(tag);
  return tags.every(isPlain) ? tags.join(', ') || NO_TAGS : JSON.stringify(tags);
}

/** The labels in a JSON array, or in a cell such as `a, b`, `a|b`, `["a", "b"]` or `['a', 'b']`. */
export function labelList(value: JsonValue): JsonValue[] {
  if (Array.isArray(value)) return value.flatMap((item) => (item instanceof Map ? (item.get('name') ?? []) : [item]));
  // Label Studio wraps its list as {"choices": […]}.
  if (value instanceof Map) return value.size === 1 ? [...value.values()].flatMap(labelList) : [value];
  if (typeof value !== 'string') return value === null ? [] : [value];
  const parsed = /^\s*[[{]/.test(value) ? attempt(() => parseJson(value)) : undefined;
  if (parsed !== undefined && !(parsed instanceof KevError)) return labelList(parsed);
  const items = value.replace(/^\s*[[{](.*)[\]}]\s*$/s, '$1').split(SEPARATORS);
  return items.map((item) => item.trim().replace(/^(['"])(.*)\1$/, '$2')).filter(Boolean);
}

export function isMissing(text: string): boolean {
  return MISSING.includes(folded(text));
}

/** The index of the option that a label names, or undefined where the row has no label. */
export function readLabel(label: JsonValue | undefined, question: LabelledQuestion): number | undefined {
  if (label === undefined || label === null) return undefined;
  const text = typeof label === 'string' ? label : writeJson(label);
  const [place, another] = placesOfLabel(text, label instanceof JsonNumber, question);
  const invalid = (problem: string): KevError =>
    new KevError('invalid_label', `the label ${quote(text)} of ${quote(question.id)} ${problem}`, {
      details: { index: wholeNumber(text) },
    });
  if (another !== undefined) {
    const names = question.type === 'score' ? question.options : question.keys;
    throw invalid(`could be ${listed([place, another].map((at) => names[at as number] as string))}; spell it exactly`);
  }
  if (place !== undefined || isMissing(text)) return place;
  throw invalid(`is not one of its options; use ${choicesOf(question)}`);
}

function placesOfLabel(text: string, isNumber: boolean, { type, keys, options }: LabelledQuestion): number[] {
  const number = wholeNumber(text);
  const word = number === undefined ? folded(text) : String(number);
  if (type === 'noul') return [NO, YES].flatMap((words, place) => (words.includes(word) ? [place] : []));
  if (type !== 'score') return placesOfName(text, keys);
  const isIndex = (value: number | undefined): value is number =>
    value !== undefined && value >= 0 && value < keys.length;
  const byIndex = isIndex(number) ? [number] : [];
  if (isNumber) return byIndex;
  const names = options.map(nameOfLevel);
  const named = [options, names].map((each) => placesOfName(text, each)).find((places) => places.length > 0);
  // Among levels such as "1" to "5", a cell always holds a name.
  const hasNumberNames = names.map(wholeNumber).some((value, place) => isIndex(value) && value !== place);
  return named ?? (hasNumberNames ? [] : byIndex);
}

function placesOfName(text: string, names: readonly string[]): number[] {
  const [named, number] = [placesOf(text, names), wholeNumber(text)];
  if (named.length > 0 || number === undefined) return named;
  // Spreadsheets turn "007" into 7, and pandas turns 7 into 7.0.
  return names.flatMap((name, place) => (wholeNumber(name) === number ? [place] : []));
}

/** A level may be written as "name: description". */
function nameOfLevel(level: string): string {
  return level.split(': ')[0] as string;
}

function wholeNumber(text: string): number | undefined {
  // "1.000" is left alone: it may be a thousand.
  const spelling = /^[-+]?\d+([.,]0{1,2}|([.,]\d+)?e[-+]?\d+)?$/i.exec(text.normalize('NFKC').trim())?.[0];
  const number = Number(spelling?.replace(',', '.'));
  return Number.isSafeInteger(number) ? number : undefined;
}

function choicesOf({ type, keys, options }: LabelledQuestion): string {
  if (type === 'noul') return 'true or false';
  return listed(type === 'choice' ? keys : options.map(nameOfLevel));
}

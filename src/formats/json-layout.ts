import { attempt, KevError } from '../core/errors.js';
import { fieldAt } from '../core/field-path.js';
import { parseJson } from '../core/json/parse.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { limitExceeded } from '../core/limits.js';
import { listed, quote } from '../core/wording.js';
import { holdsState } from './json-content.js';
import { splitJson } from './json-values.js';
import { isFilled, type Line, sampleLines } from './lines.js';
import type { InputOptions, Notify } from './row.js';
import type { Source } from './source.js';

// Finds where the rows of some JSON are. A live pipe of JSON Lines waits for a second line only if its first could be
// a whole export.

/** A wrapper is held until its end shows that it has no other array. */
const WRAPPER_CHARACTERS = 256 * 2 ** 20;
const MOST_LISTS = 1000;
const PATIENCE_MS = 3000;
/** What APIs call their list. It is known by this only where it holds no objects. */
const LIST_NAMES = /^(items|data|results?|records|rows|values?|hits|issues|tickets)$/i;

/** On each line; at the top, alone or in arrays; or in the array that these keys lead to. */
export type JsonLayout = 'lines' | 'top' | { readonly path: string };

export async function findJsonLayout(
  source: Source,
  first: Line,
  options: InputOptions,
  notify: Notify,
): Promise<JsonLayout> {
  const opener = (first.tooLong?.start ?? first.text).trimStart()[0];
  const value = parsed(first.text);
  if (opener === '[') return (await holdsRows(source, first, value, options, notify)) ? 'top' : 'lines';
  if (opener !== '{') {
    if (value === undefined && !isNamedLines(source)) await refuseDocumentBelow(source, first);
    return 'lines';
  }
  const isWholeLine = value !== undefined;
  if (!isWholeLine && (await isBadLine(source, first))) return 'lines';

  const chosen = options.columns ?? options.set?.columns;
  const hasChosen = (object: JsonValue | undefined): boolean =>
    object instanceof Map && !!chosen?.some((name) => fieldAt(object, name) !== undefined);
  const asRow = isWholeLine ? 'lines' : 'top';
  const object = (value ?? (await firstValue(source))) as JsonObject | undefined;
  if (object && holdsState(object)) return asRow;
  const hasText = hasChosen(object) && !isColumnWise(object);
  if (isWholeLine && (isNamedLines(source) || (hasText && source.extension !== '.json'))) return asRow;

  const lists = await listsIn(source);
  const fitting = [...lists.keys()].filter((path) => hasChosen(lists.get(path)));
  if (hasText && fitting.length === 0) return asRow;
  const paths = fitting.length > 0 ? fitting : lists.size > 0 ? [...lists.keys()] : namedLists(object);
  if (isWholeLine && paths.length === 0 && !isColumnWise(object)) return asRow;
  // Pages of an API follow each other too, and are known by the column that only their items have.
  const arePages = fitting.length > 0 && !hasText;
  if (!arePages && !(await (isWholeLine ? isOnlyLine(source, notify) : isOnlyValue(source)))) return asRow;

  const [path, rival] = paths;
  if (path !== undefined && rival === undefined) {
    notify(`the rows were read from the array ${quote(path)}, and the rest of ${source.name} was left out`);
    return { path };
  }
  const problem = rival
    ? `has the arrays ${listed(paths)}; give --column a field that only one has, or take one out with jq`
    : 'is one JSON object with no array of objects; write its rows as one, as pandas does with orient="records"';
  const remedy = isWholeLine ? '. If it is one row, give --input-format jsonl' : '';
  throw new KevError('invalid_json', `${source.name} ${problem}${remedy}`);
}

/** Whether the array that the text opens with holds rows, rather than being one. */
async function holdsRows(
  source: Source,
  first: Line,
  value: JsonValue | undefined,
  options: InputOptions,
  notify: Notify,
) {
  if (!Array.isArray(value)) return !isNamedLines(source) || !(await isBadLine(source, first));
  const holdsObjects = value.some((item) => item instanceof Map);
  if (holdsObjects && (options.columns || options.set?.columns)) return true;
  const isFlat = !holdsObjects && !value.some(Array.isArray);
  const isRow = isNamedLines(source)
    ? !holdsObjects
    : isFlat && source.extension !== '.json' && value.length === options.set?.columns?.length;
  return !isRow && isOnlyLine(source, notify);
}

/** Read by lines, a document under a comment would give its pieces as rows. */
async function refuseDocumentBelow({ name, text }: Source, first: Line): Promise<void> {
  const { lines } = await sampleLines(text, 2);
  const start = lines.find((line) => /^\s*[[{]/.test(line.text));
  if (!start || (parsed(start.text) instanceof Map && start !== lines.findLast(isFilled))) return;
  const message = `${name} has ${quote(first.text)} above its JSON, which starts on line ${start.number}; remove that`;
  throw new KevError('invalid_json', message);
}

function isNamedLines({ extension }: Source): boolean {
  return extension === '.jsonl' || extension === '.ndjson';
}

/** Whether a first line that cannot be read alone is a bad row of JSON Lines, rather than the start of a document. */
async function isBadLine(source: Source, { text, tooLong }: Line): Promise<boolean> {
  const [opener, last] = [(tooLong?.start ?? text).trimStart()[0], text.trimEnd().at(-1)];
  if (last === '[' || last === '{' || (opener === '[' && last === ',')) return false;
  const [, second] = (await sampleLines(source.text, 2)).lines.filter(isFilled);
  // A line that is alone may be too large for a row, and still a wrapper.
  if (!second) return isNamedLines(source) && opener === '{';
  return /^[[{]/.test(second.text) || (isNamedLines(source) && last !== ',');
}

async function isOnlyLine({ name, text }: Source, notify: Notify): Promise<boolean> {
  const message = `${name} may be one JSON document, so a second line or its end is awaited; --input-format jsonl answers each line at once`;
  const timer = setTimeout(notify, PATIENCE_MS, message);
  const { lines, isWhole } = await sampleLines(text, 2).finally(() => clearTimeout(timer));
  return isWhole && lines.filter(isFilled).length === 1;
}

async function isOnlyValue(source: Source): Promise<boolean> {
  let count = 0;
  for await (const _ of splitJson(held(source), false)) if (++count > 1) return false;
  return true;
}

/** Undefined if it is broken, or too large for a row. */
async function firstValue(source: Source): Promise<JsonValue | undefined> {
  for await (const { text } of splitJson(held(source), false)) return parsed(text);
  return undefined;
}

/** The arrays of objects inside the first object, each with its first item. */
async function listsIn(source: Source): Promise<Map<string, JsonValue | undefined>> {
  const lists = new Map<string, JsonValue | undefined>();
  for await (const { path, text = '{' } of splitJson(held(source), true)) {
    if (path === undefined || lists.size === MOST_LISTS) break;
    if (text.startsWith('{') && !lists.has(path)) lists.set(path, parsed(text));
  }
  return lists;
}

/** Those that are empty, or whose rows are arrays. */
function namedLists(object: JsonObject | undefined): string[] {
  const isTable = (value: JsonValue): boolean => Array.isArray(value) && value.every(Array.isArray);
  return [...(object ?? [])]
    .flatMap(([name, value]) => (LIST_NAMES.test(name) && isTable(value) ? name : []))
    .slice(0, 1);
}

/** What pandas writes unless told otherwise: each column, by row number. */
function isColumnWise(object: JsonObject | undefined): boolean {
  const isColumn = (value: JsonValue): boolean =>
    value instanceof Map && value.size > 1 && [...value.keys()].every((key) => /^\d+$/.test(key));
  return !!object?.size && [...object.values()].every(isColumn);
}

async function* held({ name, text }: Source): AsyncGenerator<string> {
  let characters = 0;
  for await (const piece of text.peek()) {
    characters += piece.length;
    if (characters > WRAPPER_CHARACTERS) {
      const message = `${name} is one JSON object, over the ${WRAPPER_CHARACTERS / 2 ** 20} MiB limit; give its array alone, which has none`;
      throw limitExceeded('wrapperBytes', WRAPPER_CHARACTERS, message);
    }
    yield piece;
  }
}

function parsed(text = ''): JsonValue | undefined {
  const value = attempt(() => parseJson(text));
  return value instanceof KevError ? undefined : value;
}

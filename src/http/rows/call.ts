import { KevError } from '../../core/errors.js';
import { repeatedFields, unknownField } from '../../core/ignored-fields.js';
import { parseJson } from '../../core/json/parse.js';
import { JsonNumber, type JsonObject, type JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { likelyField } from '../../core/likely-field.js';
import { limitExceeded } from '../../core/limits.js';
import type { ServedSet, SetQuestions, Sets } from '../../core/named-sets.js';
import { sum } from '../../core/probabilities.js';
import { renderQuestions } from '../../core/question-set.js';
import type { RenderedQuestion } from '../../core/request.js';
import { fewWarnings } from '../../core/warnings.js';
import { type FieldPath, fieldName, formatCount, mebibytes, quote } from '../../core/wording.js';
import { POSITIVE, type Rule, SHARE } from '../../runtime/options.js';
import type { Failure } from '../failure.js';
import { HTTP_LIMITS } from '../limits.js';
import { checkQuestionCount } from '../question-limit.js';
import { invalidAt } from './json.js';

// What every adapter turns its request into, on the decoding thread. It is plain data, so that it can leave it.

export interface StateRow {
  /** As JSON. */
  readonly state: string;
  /** The state was made of columns. */
  readonly isTable?: boolean;
  /** In place of the call's. */
  readonly questions?: SetQuestions;
}

/** A row that could not be read, in a protocol that answers the others all the same. */
export type CallRow = StateRow | { readonly failure: Failure };

/** The set's settings under the request's. */
export interface Config {
  readonly set: string;
  readonly questions: SetQuestions | undefined;
  readonly hasOwnQuestions: boolean;
  readonly temperature: number | undefined;
  readonly minConfidence: number | undefined;
  /** About the body. The questions hold their own. */
  readonly warnings: readonly string[];
}

export interface RowCall {
  /** The caller's name for the request. */
  readonly id?: string | undefined;
  /** The model that the caller asked for, where that may be other than a set. */
  readonly askedModel?: string | undefined;
  readonly config: Config;
  readonly rows: readonly CallRow[];
}

/** What a reader is given. `set` is the one that the path names, or the default. */
export interface Upload {
  readonly bytes: Uint8Array;
  readonly set: ServedSet;
}

/** For a body that may name another set. */
export interface OpenUpload extends Upload {
  readonly sets: Sets;
}

export const CONFIG_KEYS = ['questions', 'temperature', 'min_confidence'];

/** `given` is at `path` in `body`. */
export function readConfig(set: ServedSet, given: JsonObject, path: FieldPath, body: JsonObject = new Map()): Config {
  const number = (name: string, [wanted, accepts]: Rule): number | undefined => {
    const value = given.get(name) ?? undefined;
    if (value === undefined) return undefined;
    // Some clients can send only strings here.
    const text = value instanceof JsonNumber ? value.text : typeof value === 'string' ? value.trim() : '';
    if (text !== '' && accepts(Number(text))) return Number(text);
    throw invalidAt([...path, name], `must be ${wanted}`);
  };
  const own = given.get('questions') ?? undefined;
  return {
    set: set.name,
    questions: own === undefined ? set.questions : readQuestions(own, [...path, 'questions']),
    hasOwnQuestions: own !== undefined,
    temperature: number('temperature', POSITIVE) ?? set.temperature,
    minConfidence: number('min_confidence', SHARE) ?? set.route?.min_confidence,
    warnings: fewWarnings(ignoredSettings(given, path, body)),
  };
}

/** Clients add fields of their own to both objects, so only one that looks like a setting gets a warning. */
function* ignoredSettings(given: JsonObject, path: FieldPath, body: JsonObject): Generator<string> {
  for (const name of given.keys()) {
    const likely = likelyField(name, CONFIG_KEYS);
    if (likely && likely !== name) yield unknownField([...path, name], CONFIG_KEYS, likely);
  }
  for (const name of body.keys()) {
    const likely = likelyField(name, CONFIG_KEYS);
    if (likely) yield unknownField([name], CONFIG_KEYS, fieldName([...path, likely]));
  }
  yield* repeatedFields(given, path);
  yield* repeatedFields(body, []);
}

/** An object, or its JSON in a string, which is the only way that key order survives a protobuf Struct. */
export function readQuestions(given: JsonValue, path: FieldPath): SetQuestions {
  const questions = typeof given === 'string' ? within(fieldName(path), () => parseJson(given)) : given;
  if (questions instanceof Map) checkQuestionCount(questions.size);
  return { json: writeJson(questions), rendered: renderQuestions(questions) };
}

/** Says where in the request a fault is. */
export function within<Result>(place: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof KevError)) throw error;
    throw new KevError(error.code, `in ${place}, ${error.message}`, { details: error.details });
  }
}

/** Readers call it before they build rows. */
export function checkRowCount(count: number): void {
  const { rows } = HTTP_LIMITS;
  if (count === 0) throw new KevError('invalid_request', 'the request has no rows; send at least one');
  if (count <= rows) return;
  throw limitExceeded('rows', rows, `the request has ${formatCount(count)} rows, over the limit of ${rows}; split it`);
}

/** The main thread writes each of them into the reply. */
export function checkEchoed(path: FieldPath, entries: number): void {
  const { echoedEntries } = HTTP_LIMITS;
  if (entries <= echoedEntries) return;
  const message = `${fieldName(path)} has ${formatCount(entries)} entries, over the limit of ${formatCount(echoedEntries)}; send fewer, or nest them in one`;
  throw limitExceeded('echoedEntries', echoedEntries, message);
}

/** `where` says where this protocol takes questions. */
export function checkQuestions({ config, rows }: RowCall, where: string): void {
  let bytes = 0;
  for (const row of rows) {
    if ('failure' in row) continue;
    const questions = row.questions ?? config.questions;
    if (!questions) {
      const remedy = `use the name of a question set from --sets, or send them ${where}`;
      throw new KevError('invalid_request', `the model ${quote(config.set)} has no questions of its own; ${remedy}`);
    }
    bytes += questions.json.length + sum(questions.rendered.map(repeatedBy));
    checkRepeated('the questions', bytes);
  }
}

/** Some protocols' answers repeat an id for each option, and a score's repeat its levels as they are rendered. */
function repeatedBy({ id, type, keys, options }: RenderedQuestion): number {
  const indented = type === 'score' ? options.filter((level) => level.includes('\n  ')) : [];
  return (writeJson(id).length - 2) * keys.length + sum(indented.map((level) => level.length));
}

/** What a request gives once and every row repeats could otherwise make gigabytes of a small body. */
export function checkRepeated(what: string, bytes: number, unit: 'row' | 'run' = 'row'): void {
  const { repeatedBytes } = HTTP_LIMITS;
  if (bytes <= repeatedBytes) return;
  const message = `${what}, counted once for each ${unit}, are over the limit of ${mebibytes(repeatedBytes)}; send fewer ${unit}s`;
  throw limitExceeded('repeatedBytes', repeatedBytes, message);
}

import { repeatedKeys } from './json/parse.js';
import type { JsonObject, JsonValue } from './json/value.js';
import { likelyField } from './likely-field.js';
import { fewWarnings, MORE_WARNINGS, WARNINGS_KEPT } from './warnings.js';
import { type FieldPath, fieldName } from './wording.js';

// Warnings of what a request holds and the model never reads. Only the parser sees a repeated key, so these take
// values as they were parsed, and not ones that were written out and read again.

export interface Fields {
  readonly read: readonly string[];
  /** Sent on purpose, by a client or for another command. */
  readonly harmless?: readonly string[];
}

/** ollama's client sends `keep_alive`, and a line of a batch may have an `id`. */
const REQUEST_FIELDS: Fields = {
  read: ['state', 'questions', 'model'],
  harmless: ['keep_alive', 'id', '$schema', '_meta'],
};
/** Kev's labelled format adds `label` and `src` here, and `_meta` to the request. */
const QUESTION_FIELDS: Fields = { read: ['type', 'instructions', 'criteria'], harmless: ['label', 'src'] };
const NOUL_CRITERIA: Fields = { read: ['true', 'false'] };

export function* repeatedFields(object: JsonValue | undefined, path: FieldPath): Generator<string> {
  for (const name of repeatedKeys(object)) yield repeated([...path, name]);
}

function repeated(path: FieldPath): string {
  return `${fieldName(path)} is given more than once, and only the last counts; rename or remove the others`;
}

export function* ignoredFields(object: JsonValue | undefined, path: FieldPath, fields: Fields): Generator<string> {
  if (!(object instanceof Map)) return;
  for (const [name, value] of object) {
    if (value === null || fields.read.includes(name) || fields.harmless?.includes(name)) continue;
    yield unknownField([...path, name], fields.read, likelyField(name, fields.read));
  }
  yield* repeatedFields(object, path);
}

export function unknownField(path: FieldPath, known: readonly string[], likely: string | undefined): string {
  const remedy = likely ? `did you mean "${likely}"?` : `the fields here are ${known.join(', ')}`;
  return `${fieldName(path)} is not a known field, and is ignored; ${remedy}`;
}

/** Each question's warnings, by id. `ofAll` are about what holds the questions, so every question has them. */
export function questionWarnings(questions: JsonObject, ofAll: Iterable<string> = []): Map<string, string[]> {
  const shared = fewWarnings(ofAll);
  const byId = new Map<string, string[]>();
  let count = shared.length;
  for (const [id, question] of questions) {
    const own = count > WARNINGS_KEPT ? [] : fewWarnings(ignoredInQuestion(id, question, questions));
    count += own.length;
    if (own.length > 0)
      byId.set(id, fewWarnings([...shared, ...own, ...(count > WARNINGS_KEPT ? [MORE_WARNINGS] : [])]));
    else if (shared.length > 0) byId.set(id, shared);
  }
  return byId;
}

function* ignoredInQuestion(id: string, question: JsonValue, questions: JsonObject): Generator<string> {
  const path = ['questions', id];
  if (repeatedKeys(questions).has(id)) yield repeated(path);
  if (!(question instanceof Map)) return;
  yield* ignoredFields(question, path, QUESTION_FIELDS);
  const [criteria, at] = [question.get('criteria'), [...path, 'criteria']];
  yield* question.get('type') === 'noul' ? ignoredFields(criteria, at, NOUL_CRITERIA) : repeatedFields(criteria, at);
}

/** Whether words that were meant for the model are in a field that it never reads, such as `instruction`. */
export function hasMisplacedText(question: JsonObject): boolean {
  const isMisplaced = (object: JsonValue | undefined, { read }: Fields): boolean =>
    object instanceof Map &&
    [...object].some(([name, value]) => {
      const meant = value === null || read.includes(name) ? undefined : likelyField(name, read);
      return meant !== undefined && (object.get(meant) ?? null) === null;
    });
  const noulCriteria = question.get('type') === 'noul' ? question.get('criteria') : undefined;
  return isMisplaced(question, QUESTION_FIELDS) || isMisplaced(noulCriteria, NOUL_CRITERIA);
}

/** Each question's warnings, by id, for a request whose `questions` is an object. */
export function requestWarnings(request: JsonObject): Map<string, string[]> {
  return questionWarnings(request.get('questions') as JsonObject, ignoredFields(request, [], REQUEST_FIELDS));
}

import { ignoredFields } from '../../../core/ignored-fields.js';
import type { JsonObject, JsonValue } from '../../../core/json/value.js';
import { LIMITS } from '../../../core/limits.js';
import { findSet } from '../../../core/named-sets.js';
import { DEFAULT_MODEL } from '../../../core/options.js';
import { Renderer } from '../../../core/render.js';
import type { RenderedQuestion } from '../../../core/request.js';
import { fewWarnings } from '../../../core/warnings.js';
import { type FieldPath, quote } from '../../../core/wording.js';
import { checkQuestionCount } from '../../question-limit.js';
import { checkQuestions, type OpenUpload, type RowCall, readConfig } from '../../rows/call.js';
import { bodyObject, dig, invalidAt, listAt, objectAt, textAt, toJson } from '../../rows/json.js';
import { valueRow } from '../../rows/states.js';
import { contentOf, stateOf } from './input.js';

/** What an answer repeats of its question. */
export interface Echo {
  readonly name: string | null;
  /** A choice's values, or a score's labels. */
  readonly options: readonly (string | boolean)[];
}

export interface OpenAiCall extends RowCall {
  readonly model: string;
  readonly echoes: readonly Echo[];
}

/** Any `model` is served and echoed. If it names a set, that set's questions are asked unless the request has its own. */
export function readOpenAi({ bytes, sets }: OpenUpload): OpenAiCall {
  const body = bodyObject(bytes);
  const model = textAt(body.get('model'), ['model'], DEFAULT_MODEL);
  const named = findSet(sets, model);
  const set = named ?? { name: model };
  const given = listAt(body.get('questions'), ['questions'], []);
  checkQuestionCount(given.length);
  const renderer = new Renderer();
  const own = given.map((question, index) => readQuestion(objectAt(question, ['questions', index]), index, renderer));
  // Names are optional and may repeat. Ids only label errors and the request log.
  const names = new Set(own.map(({ name }) => name));
  const hasIds = names.size === own.length && !names.has(null);
  const questions = new Map(own.map(({ name, question }, index) => [String(hasIds ? name : index), question]));
  const settings = readConfig(set, new Map(own.length > 0 ? [['questions', questions]] : []), []);
  const config = { ...settings, warnings: fewWarnings(ignoredIn(body, given)) };
  const state = stateOf(body.get('input'));
  // A list is a conversation, whose turns are no columns.
  const job = { config, rows: [valueRow(state, Array.isArray(state) ? { name: model } : set)] };
  checkQuestions(job, 'in "questions"');
  const echoes =
    own.length > 0 ? own.map(({ name, options }) => ({ name, options })) : config.questions?.rendered.map(echoOf);
  return { ...job, model, askedModel: named ? undefined : model, echoes: echoes ?? [] };
}

const BODY_FIELDS = {
  read: ['model', 'input', 'questions'],
  harmless: ['prompt_cache_key', 'prompt_cache_options', 'safety_identifier'],
};
/** For each type that has options: their list, and what names each one. */
const OPTION_FIELDS = new Map<unknown, readonly [string, string]>([
  ['choice', ['choices', 'value']],
  ['score', ['levels', 'label']],
]);

function* ignoredIn(body: JsonObject, questions: readonly JsonValue[]): Generator<string> {
  yield* ignoredFields(body, [], BODY_FIELDS);
  for (const [index, question] of questions.entries()) {
    const [list, name] = OPTION_FIELDS.get(dig(question, 'type')) ?? [];
    const path = ['questions', index];
    yield* ignoredFields(question, path, { read: ['type', 'name', 'instructions', ...(list ? [list] : [])] });
    if (!list || !name) continue;
    for (const [place, option] of (dig(question, list) as JsonValue[]).entries()) {
      yield* ignoredFields(option, [...path, list, place], { read: [name, 'description'] });
    }
  }
}

function echoOf({ id, type, keys, options }: RenderedQuestion): Echo {
  return { name: id, options: type === 'score' ? options : keys };
}

function readQuestion(given: JsonObject, index: number, renderer: Renderer): Echo & { readonly question: JsonValue } {
  const at = (field: string): [JsonValue | undefined, FieldPath] => [dig(given, field), ['questions', index, field]];
  const name = given.get('name') == null ? null : textAt(...at('name'));
  const type = textAt(...at('type'));
  const instructions = given.get('instructions') == null ? undefined : contentOf(...at('instructions'));
  if (type === 'predicate') return { name, options: [], question: toJson({ type: 'noul', instructions }) };
  if (type !== 'choice' && type !== 'score') {
    throw invalidAt(['questions', index, 'type'], 'must be "predicate", "choice" or "score"');
  }
  const { options, criteria } =
    type === 'choice' ? readChoices(...at('choices')) : readLevels(...at('levels'), renderer);
  return { name, options, question: toJson({ type, instructions, criteria }) };
}

function optionList(given: JsonValue | undefined, path: FieldPath): JsonValue[] {
  const list = listAt(given, path);
  if (list.length > 0 && list.length <= LIMITS.options) return list;
  throw invalidAt(path, `has ${list.length} entries; give from 1 to the limit of ${LIMITS.options}`);
}

function readChoices(given: JsonValue | undefined, path: FieldPath) {
  const choices = optionList(given, path);
  const options = choices.map((choice, place) => {
    const value = dig(choice, 'value');
    return typeof value === 'boolean' ? value : textAt(value, [...path, place, 'value']);
  });
  const criteria: JsonObject = new Map();
  for (const [place, value] of options.entries()) {
    // The string "true" and the boolean are different choices, and the model must be able to tell them apart.
    const hasTwin = typeof value === 'string' && options.some((other) => other !== value && String(other) === value);
    const key = hasTwin ? `"${value}"` : String(value);
    if (criteria.has(key)) throw invalidAt([...path, place, 'value'], `repeats ${quote(key)}; give each choice once`);
    criteria.set(key, dig(choices[place], 'description') ?? null);
  }
  return { options, criteria };
}

function readLevels(given: JsonValue | undefined, path: FieldPath, renderer: Renderer) {
  const levels = optionList(given, path);
  const options = levels.map((level, place) => textAt(dig(level, 'label'), [...path, place, 'label']));
  return {
    options,
    criteria: options.map((label, place) => renderer.option(label, dig(levels[place], 'description'))),
  };
}

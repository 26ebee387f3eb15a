import { repeatedFields } from '../../core/ignored-fields.js';
import { parseJson } from '../../core/json/parse.js';
import type { JsonObject, JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { render } from '../../core/render.js';
import { fieldName, listed } from '../../core/wording.js';
import {
  type Draft,
  KINDS,
  type Kind,
  keyOfOption,
  newKey,
  type Option,
  type Question,
  readableJson,
} from '../form.js';

/** The others change no answer. */
const FIELDS_PASSED_OVER = ['state', 'questions', '$schema', 'version', 'name', 'description', 'tags'];

export interface Pasted {
  readonly questions: readonly Question[];
  /** A question set has none. */
  readonly state: Pick<Draft, 'text' | 'isJson'> | undefined;
  /** Only a question set says. */
  readonly areTags: boolean;
  /** What the form could not keep. */
  readonly notes: readonly string[];
}

/** A request, a question set, or bare questions. One that is among `known` keeps its key, and so its labels. */
export function readPasted(text: string, known: readonly Question[]): Pasted {
  // JSON copied from a chat comes in a Markdown fence.
  const document = parseJson(text.replace(/^```\w*[ \t]*$/gm, ''));
  if (!(document instanceof Map)) throw new Error('this must be an object such as {"state": "…", "questions": {…}}');
  const isQuestion = (value: JsonValue | undefined): boolean =>
    value instanceof Map && typeof value.get('type') === 'string';
  const isBare = document.has('questions')
    ? isQuestion(document.get('questions'))
    : [...document.values()].some(isQuestion);
  const written = isBare ? document : document.get('questions');
  if (!(written instanceof Map)) throw new Error('"questions" must be an object such as {"urgent": {"type": "noul"}}');

  const unclaimed = new Set(known.map(({ key }) => key));
  const questions = Array.from(written, ([name, value]) => {
    const question = readQuestion(name, value);
    const isRenamed = (old: Question): boolean => !written.has(old.name) && old.instructions === question.instructions;
    const old = known.find((each) => each.name === name) ?? known.find(isRenamed);
    if (!old || !unclaimed.delete(old.key)) return { ...question, key: newKey() };
    return { ...question, key: old.key, options: withKeys(question.options, old.options) };
  });

  const dropped = isBare ? [] : [...document.keys()].filter((name) => !FIELDS_PASSED_OVER.includes(name));
  const notes = [
    ...(dropped.length > 0
      ? [`This page uses only the state and the questions, and leaves out ${listed(dropped)}`]
      : []),
    ...repeatedFields(written, ['questions']),
    ...[...written].flatMap(([name, value]) => [
      ...repeatedFields((value as JsonObject).get('criteria'), ['questions', name, 'criteria']),
    ]),
  ];
  const state = isBare ? undefined : document.get('state');
  const areTags = document.get('tags') === true;
  if (state === undefined) return { questions, areTags, state, notes };
  const isJson = typeof state !== 'string';
  return { questions, areTags, state: { text: isJson ? readableJson(state) : state, isJson }, notes };
}

/** An option is known by its name. If only one name has changed, and in its place, that option was renamed. */
function withKeys(options: readonly Option[], known: readonly Option[]): Option[] {
  const isRenaming =
    options.length === known.length && options.filter(({ name }, at) => name !== known[at]?.name).length === 1;
  return options.map((option, at) => {
    const old = isRenaming ? known[at] : known.find(({ name }) => name === option.name);
    return { ...option, key: old ? keyOfOption(old) : newKey() };
  });
}

function readQuestion(name: string, value: JsonValue): Omit<Question, 'key'> {
  const type = value instanceof Map && value.get('type');
  if (!(value instanceof Map) || typeof type !== 'string' || !Object.hasOwn(KINDS, type)) {
    throw new Error(
      `${fieldName(['questions', name, 'type'])} must be "noul" (yes/no), "choice" (pick one) or "score" (scale)`,
    );
  }
  const inForm = ['type', 'instructions', ...(type === 'noul' ? [] : ['criteria'])];
  const others = new Map([...value].filter(([field]) => !inForm.includes(field)));
  const instructions = value.get('instructions') ?? null;
  return {
    name,
    isNamed: true,
    type: type as Kind,
    instructions: render(instructions),
    instructionsJson: unlessText(instructions),
    options: readOptions(name, type as Kind, value.get('criteria')),
    others: others.size > 0 ? writeJson(others) : undefined,
  };
}

function readOptions(name: string, type: Kind, criteria: JsonValue | undefined): Option[] {
  // The form takes a nameless option for one that is not yet written, unless it has JSON.
  const option = (name: string, meaning: string, value: JsonValue): Option => ({
    name,
    meaning,
    json: name === '' ? writeJson(value) : unlessText(value),
  });
  if (type === 'noul') return [];
  if (type === 'score' && Array.isArray(criteria)) return criteria.map((level) => option(render(level), '', level));
  if (type === 'choice' && criteria instanceof Map) {
    return Array.from(criteria, ([name, meaning]) => option(name, render(meaning), meaning));
  }
  const shape =
    type === 'score' ? 'levels, such as ["low", "high"]' : 'options, such as {"billing": null, "bug": "A fault"}';
  throw new Error(`${fieldName(['questions', name, 'criteria'])} must hold the ${shape}`);
}

function unlessText(value: JsonValue): string | undefined {
  return value === null || typeof value === 'string' ? undefined : writeJson(value);
}

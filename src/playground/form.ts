import { parseJson } from '../core/json/parse.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { quote } from '../core/wording.js';

// The questions as the form holds them, half-written ones too, and the request that they make.

export const KINDS = { noul: 'Yes/no', choice: 'Pick one', score: 'Scale' } as const;
export type Kind = keyof typeof KINDS;

export interface Option {
  /** Labels follow this when the name changes. Until then, the name serves. */
  readonly key?: string | undefined;
  readonly name: string;
  readonly meaning: string;
  /** The meaning, or a scale's level, where pasted JSON gave one that is no text. It holds until that is edited. */
  readonly json?: string | undefined;
}

export interface Question {
  /** Labels belong to this, so they outlast a new name. */
  readonly key: string;
  readonly name: string;
  /** Otherwise the name follows the instructions. */
  readonly isNamed: boolean;
  readonly type: Kind;
  readonly instructions: string;
  /** As an option's `json`. */
  readonly instructionsJson?: string | undefined;
  readonly options: readonly Option[];
  /** The fields of pasted JSON that the form has no place for, as a JSON object. */
  readonly others?: string | undefined;
}

export interface Draft {
  readonly text: string;
  readonly isJson: boolean;
  readonly questions: readonly Question[];
  /** Yes/no questions are labelled together, as a list of tags. */
  readonly areTags?: boolean | undefined;
  /** The JSON view's text as it was typed, until the form is edited. */
  readonly typed?: string | undefined;
}

/** A question that is ready to ask. */
export interface Asked extends Pick<Question, 'key' | 'name' | 'type'> {
  readonly title: string;
  /** What it can be answered with, by the user's names. */
  readonly choices: readonly string[];
  readonly json: JsonObject;
}

export interface Asking {
  readonly questions: readonly Asked[];
  /** A request's `questions`. */
  readonly json: string;
  /** What must be mended before they can be asked. */
  readonly problem: string | undefined;
}

export const BLANK_OPTION: Option = { name: '', meaning: '' };
const FILLER = new Set(
  'a an the is are was were be do does did has have had can could should would will this that it its of to in on for about with how what which who why when where there they i we you text message'.split(
    ' ',
  ),
);

export const newKey = (): string => Math.random().toString(36).slice(2);

export const keyOfOption = ({ key, name }: Option): string => key ?? name;

export function blankQuestion(others: readonly Question[]): Question {
  const name = nameFor('', others);
  return { key: newKey(), name, isNamed: false, type: 'noul', instructions: '', options: [BLANK_OPTION, BLANK_OPTION] };
}

/** A short name from the words that carry the question's sense. */
export function nameFor(instructions: string, others: readonly Question[]): string {
  const words = (instructions.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).filter((word) => !FILLER.has(word));
  const name = [...words.slice(0, 3).join('_')].slice(0, 30).join('') || 'question';
  return unusedName(
    name,
    others.map((other) => other.name),
  );
}

export function unusedName(wanted: string, taken: readonly string[]): string {
  let name = wanted;
  for (let count = 2; taken.some((each) => each.toLowerCase() === name.toLowerCase()); count++) {
    name = `${wanted}_${count}`;
  }
  return name;
}

const filledOptions = ({ options }: Question): Option[] => options.filter(({ name, json }) => name !== '' || json);

/** Those that go into a request. */
export const optionsOf = (question: Question): Option[] => (question.type === 'noul' ? [] : filledOptions(question));

export const canBeTags = (questions: readonly Question[]): boolean => questions.every(({ type }) => type === 'noul');

export function problemOf(question: Question, all: readonly Question[]): string | undefined {
  const { name, type, instructions, isNamed } = question;
  if (name === '') return 'Give it a name.';
  if (all.some((other) => other !== question && other.name === name)) return 'Another question has the same name.';
  if (type === 'noul') return isNamed || instructions.trim() ? undefined : 'Write the question.';
  const noun = type === 'choice' ? 'options' : 'levels';
  const names = filledOptions(question).map((option) => option.name);
  if (names.length < 2) return `Give it at least two ${noun}.`;
  if (type === 'choice' && question.options.some((option) => option.name === '' && option.meaning && !option.json)) {
    return 'An option has a meaning, and no name.';
  }
  const repeated = names.find((each, at) => names.indexOf(each) !== at);
  return repeated === undefined ? undefined : `Two ${noun} are named ${quote(repeated)}.`;
}

function questionJson(question: Question): JsonObject {
  const { type, instructions, instructionsJson, others = '{}' } = question;
  const written = (text: string, json: string | undefined): JsonValue => (json ? parseJson(json) : text || null);
  const options = filledOptions(question);
  const fields: JsonObject = new Map([['type', type]]);
  if (instructions) fields.set('instructions', written(instructions, instructionsJson));
  if (type === 'choice') {
    fields.set('criteria', new Map(options.map(({ name, meaning, json }) => [name, written(meaning, json)])));
  } else if (type === 'score') {
    fields.set(
      'criteria',
      options.map(({ name, json }) => written(name, json)),
    );
  }
  return new Map([...fields, ...[...(parseJson(others) as JsonObject)].filter(([name]) => !fields.has(name))]);
}

export const questionsJson = (questions: readonly Asked[]): JsonObject =>
  new Map(questions.map(({ name, json }) => [name, json]));

export function askingOf(all: readonly Question[]): Asking {
  const questions = all.map((question): Asked => {
    const { key, name, type, instructions } = question;
    const choices = type === 'noul' ? ['yes', 'no'] : filledOptions(question).map((option) => option.name);
    return { key, name, type, title: instructions.trim() || name, choices, json: questionJson(question) };
  });
  const problems = all.flatMap((question, at) => {
    const problem = problemOf(question, all);
    return problem ? `Question ${at + 1} is not finished. ${problem}` : [];
  });
  return {
    questions,
    json: writeJson(questionsJson(questions)),
    problem: all.length === 0 ? 'Add a question first.' : problems[0],
  };
}

/** Throws if the text is meant as JSON, and is not. */
export function stateOf({ text, isJson }: Draft): JsonValue {
  try {
    return isJson ? parseJson(text) : text;
  } catch (error) {
    throw new Error(`The text is marked as JSON, but has ${(error as Error).message}.`);
  }
}

/** Indented, and with letters such as é written as themselves. */
export function readableJson(value: JsonValue): string {
  return writeJson(value, 2).replace(/\\\\|(?:\\u(?!00[0-9])[\da-f]{4})+/g, (escapes) =>
    JSON.stringify(JSON.parse(`"${escapes}"`)).slice(1, -1),
  );
}

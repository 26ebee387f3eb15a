import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { KevError } from '../core/errors.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { quote } from '../core/wording.js';
import { repeatable } from './model-flags.js';
import { type ListedOption, listedOptions } from './option-list.js';
import type { SetFile } from './read-input.js';

// How every command takes its questions: as words and flags, or from a file.

export interface QuestionFlags {
  readonly questions?: string;
  readonly choice?: string[];
  readonly scale?: string[];
  readonly tags?: string[];
}

interface FlagQuestions {
  readonly questions: JsonObject;
  readonly tags?: true;
  /** What to call the levels of a scale, without their descriptions. */
  readonly levels?: readonly string[];
}

/** The id of a question that is given on the command line. */
const ID = 'q';
const ROWS_FILE = /\.([ct]sv|txt|xlsx?|(nd)?jsonl?|mbox|eml|gz)$/i;
export const PATH_LIKE = /^[^\s?]*(\/|\.\w)[^\s?]*$/;

/** `--choice`, `--scale` and `--tags`. The command adds `--questions` itself. */
export function addQuestionFlags(command: Command): Command {
  const list = (name: string, description: string): Option =>
    new Option(`--${name} <list>`, description)
      .argParser(repeatable)
      .conflicts(['choice', 'scale', 'tags', 'questions'].filter((other) => other !== name));
  return command
    .addOption(
      list(
        'choice',
        'pick one of these options, as in billing,technical; NAME=TEXT describes one, and \\, is a comma within it',
      ),
    )
    .addOption(list('scale', 'pick one of these levels, listed lowest first'))
    .addOption(list('tags', 'give each of these tags that applies; {} in the question stands for the tag'));
}

/** For commands that read rows. The question may stand before or after the files, and no file means standard input. */
export function splitOperands(operands: readonly string[]): {
  files: [string, ...string[]];
  question: string | undefined;
} {
  const isQuestion = (text: string): boolean => /[\s?？]/.test(text) && !ROWS_FILE.test(text) && !existsSync(text);
  const question = operands.findLast(isQuestion);
  const [file = '-', ...more] = operands.filter((operand) => operand !== question);
  return { files: [file, ...more], question };
}

/** Undefined if there are none. `notify` gets their warnings. */
export async function readQuestions(
  question: string | undefined,
  flags: QuestionFlags,
  notify: (message: string) => void,
): Promise<SetFile | undefined> {
  const { checkedSet, readQuestionSet } = await import('./read-input.js');
  if (flags.questions !== undefined) {
    if (question === undefined) return readQuestionSet(flags.questions, notify);
    const message = `${quote(question)} is not a file, and --questions gives the questions; check the path, or leave one out`;
    throw new KevError('invalid_option', message);
  }
  if (!(question?.trim() || (flags.choice ?? flags.scale ?? flags.tags))) return undefined;
  const { questions, tags } = questionsOf(question, flags);
  return checkedSet(
    `{${tags ? '"tags": true, ' : ''}"questions": ${writeJson(questions)}}`,
    'on the command line',
    notify,
  );
}

export function questionsOf(instructions: string | undefined, { choice, scale, tags }: QuestionFlags): FlagQuestions {
  const question = (type: string, text: string | undefined, criteria: JsonValue = null): JsonObject =>
    new Map(Object.entries({ type, instructions: text ?? null, criteria }));
  if (tags) {
    const each = listedOptions('--tags', tags, 1);
    return {
      questions: new Map(each.map((tag) => [tag.name, question('noul', tagQuestion(tag, instructions))])),
      tags: true,
    };
  }
  if (choice) {
    const options = listedOptions('--choice', choice, 2);
    const criteria = new Map(options.map(({ name, description }) => [name, description ?? null]));
    return { questions: new Map([[ID, question('choice', instructions, criteria)]]) };
  }
  if (scale) {
    const levels = listedOptions('--scale', scale, 2);
    const criteria = levels.map(({ name, description }) => (description ? `${name}: ${description}` : name));
    return {
      questions: new Map([[ID, question('score', instructions, criteria)]]),
      levels: levels.map(({ name }) => name),
    };
  }
  return { questions: new Map([[ID, question('noul', instructions)]]) };
}

function tagQuestion({ name, description }: ListedOption, question: string | undefined): string {
  if (description?.endsWith('?')) return description;
  const subject = description ? `${name} (${description})` : name;
  if (question?.includes('{}')) return question.split('{}').join(subject);
  return `${question ?? ''} Is this about ${subject}?`.trim();
}

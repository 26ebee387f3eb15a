import { createHash } from 'node:crypto';
import { z } from 'zod';
import { KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import type { JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { limitExceeded, TAUGHT_FILE_BYTES } from '../core/limits.js';
import type { QuestionSet } from '../core/question-set.js';
import type { RenderedQuestion } from '../core/request.js';
import { quote } from '../core/wording.js';
import { type Lesson, lessonFromJson, lessonToJson } from './stored-lesson.js';

// A taught file is a question set with one more field, "taught". docs/teach.md describes it.

const VERSION = 1;

/** Under this, dividing a logit by it could overflow. */
const LEAST_TEMPERATURE = 1e-100;

/** Anyone can make a checksum right, so it does not vouch for the form. */
const storedContent = z.object({
  version: z.literal(VERSION),
  model: z.object({ name: z.string(), fingerprint: z.string() }),
  temperature: z.number().min(LEAST_TEMPERATURE),
  states: z.enum(['text', 'fields', 'both']),
  lessons: z.array(
    z.object({ question: z.string(), wording: z.string(), is_taught: z.boolean(), lesson: z.unknown() }),
  ),
});

export interface TaughtLesson {
  readonly question: RenderedQuestion;
  /** Undefined where there were too few labels to trust any answer. */
  readonly lesson: Lesson | undefined;
  /** Otherwise it only marks the model's own answers for review. */
  readonly isTaught: boolean;
}

export interface TaughtFile {
  readonly model: { readonly name: string; readonly fingerprint: string };
  /** What the model's logits are divided by before a lesson reads them. */
  readonly temperature: number;
  /** Whether the examples' states were strings, or had fields. */
  readonly states: 'text' | 'fields' | 'both';
  readonly lessons: readonly TaughtLesson[];
}

/** Equal for questions that ask the same. The order of a choice's options is lost on many clients, so it does not count. */
export function meaningOf({ type, instructions, keys, options }: RenderedQuestion): string {
  const named = keys.map((key, at) => JSON.stringify([key, options[at]]));
  return JSON.stringify([type, instructions, ...(type === 'choice' ? named.sort() : named)]);
}

const sha256 = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');
const wordingOf = ({ type, instructions, keys, options }: RenderedQuestion): string =>
  sha256([type, instructions, keys, options]);

export function taughtFileJson(
  set: Omit<QuestionSet, 'rendered'>,
  { model, temperature, states, lessons }: TaughtFile,
): string {
  const stored = lessons.map(({ question, lesson, isTaught }) => ({
    question: question.id,
    wording: wordingOf(question),
    is_taught: isTaught,
    lesson: lesson ? lessonToJson(lesson) : null,
  }));
  const content = { model, temperature, states, lessons: stored };
  const { name, description, columns, route } = set;
  const settings = { version: 1, name, description, columns, temperature: set.temperature, route };
  const taught = { version: VERSION, checksum: sha256(content), ...content };
  const fields = (value: object) => parseJson(JSON.stringify(value)) as Map<string, JsonValue>;
  const json = writeJson(new Map([...fields(settings), ['questions', set.questions], ...fields({ taught })]), 2);
  if (json.length < TAUGHT_FILE_BYTES) return `${json}\n`;
  const message = `the taught file would be over its limit of ${TAUGHT_FILE_BYTES / 2 ** 20} MiB; teach fewer questions in one file`;
  throw limitExceeded('taughtFileBytes', TAUGHT_FILE_BYTES, message);
}

export function invalidTaughtFile(path: string, problem: string, remedy: string): KevError {
  return new KevError('invalid_taught_file', `${path} ${problem}; ${remedy}`, { details: { path } });
}

export function readTaughtFile({ taught, rendered }: QuestionSet, path: string): TaughtFile & { checksum: string } {
  if (taught === undefined)
    throw invalidTaughtFile(
      path,
      'is a question set that was never taught',
      'make a taught file with "kev-serve teach"',
    );
  const { version, checksum, model, temperature, states, lessons } = Object(taught);
  if (typeof version === 'number' && version > VERSION) {
    throw invalidTaughtFile(
      path,
      `is a taught file of version ${version}, and this kev-serve reads ${VERSION}`,
      'upgrade kev-serve',
    );
  }
  const damaged = (): KevError => invalidTaughtFile(path, 'is damaged or was edited', 'restore it, or teach again');
  const content = storedContent.safeParse(taught).data;
  if (!content || checksum !== sha256({ model, temperature, states, lessons })) throw damaged();
  const read = (stored: (typeof content.lessons)[number]): TaughtLesson => {
    const question = rendered.find(({ id }) => id === stored.question);
    if (!question || wordingOf(question) !== stored.wording) {
      throw invalidTaughtFile(
        path,
        `no longer asks ${quote(stored.question)} as it was taught`,
        'put the question back, or teach again',
      );
    }
    const lesson = lessonFromJson(stored.lesson, question.keys.length);
    if (!lesson && stored.lesson !== null) throw damaged();
    return { question, lesson, isTaught: stored.is_taught };
  };
  return { model, temperature, states, checksum, lessons: content.lessons.map(read) };
}

import { z } from 'zod';
import { KevError } from './errors.js';
import { questionWarnings, repeatedFields } from './ignored-fields.js';
import { parseJson } from './json/parse.js';
import { type JsonObject, type JsonValue, toPlain } from './json/value.js';
import { wholeRequest, writeJson } from './json/write.js';
import { Renderer } from './render.js';
import { type RenderedQuestion, type RequestParts, renderQuestion } from './request.js';
import { checkQuestions } from './request-schema.js';
import { type FieldPath, fieldName, quote } from './wording.js';

const text = z.string({ error: 'must be text' });

const route = z.strictObject(
  {
    question: text.describe('The question whose top option picks the route.'),
    min_confidence: z.number({ error: 'must be a number from 0 to 1' }).min(0).max(1).optional(),
    fallback: z
      .int({ error: 'must be the index of a route, -1 for all or -2 for none' })
      .min(-2)
      .optional()
      .describe('The route below min_confidence: an index, -1 for all or -2 for none.'),
  },
  { error: 'must be an object with "question", and optionally "min_confidence" and "fallback"' },
);

/** The descriptions go into docs/question-set.schema.json. */
export const setSettings = z.strictObject({
  $schema: text.optional(),
  version: z
    .literal(1, { error: 'must be 1, the newest that this kev-serve reads; upgrade it for a newer set' })
    .optional()
    .describe('Absent means 1.'),
  name: text.optional().describe('For people. Commands and servers know a set by its file name.'),
  description: text.optional(),
  columns: z
    .array(text.min(1), { error: 'must be a list of column names' })
    .min(1)
    .refine((names) => new Set(names).size === names.length, 'names a column twice; name each once')
    .optional()
    .meta({ uniqueItems: true, description: 'The columns of a row that the model reads, in order.' }),
  temperature: z
    .number({ error: 'must be a number above 0' })
    .positive()
    .optional()
    .describe('Replaces the model’s own. A higher one makes answers less sure.'),
  tags: z
    .boolean({ error: 'must be true or false' })
    .optional()
    .describe('Each question is a yes/no tag, and a table lists those that apply in one cell.'),
  route: route.optional(),
  taught: z.unknown().optional().describe('What "kev-serve teach" learned. Do not edit it.'),
});

export interface QuestionSet extends Omit<z.output<typeof setSettings>, '$schema' | 'version'> {
  /** As written, for a request's `questions`. */
  readonly questions: JsonObject;
  /** The same questions, with their option keys. */
  readonly rendered: readonly RenderedQuestion[];
}

/** `source` names the set in errors. */
export function parseQuestionSet(json: string, source: string): QuestionSet {
  try {
    return readSet(parseJson(json));
  } catch (error) {
    if (!(error instanceof KevError)) throw error;
    throw new KevError('invalid_question_set', `in the question set ${source}, ${error.message}`, {
      details: { ...error.details, source },
    });
  }
}

/** Checks a request's `questions`, and gives each one's option keys and warnings, `ofAll` among them. */
export function renderQuestions(questions: JsonValue, ofAll?: Iterable<string>): readonly RenderedQuestion[] {
  const checked = checkQuestions(new Map([['questions', questions]])).questions;
  const warnings = questionWarnings(questions as JsonObject, ofAll);
  const renderer = new Renderer();
  return Array.from(checked, ([id, question]) => renderQuestion(id, question, warnings.get(id), renderer));
}

/** For one of many states that are asked the same questions. */
export function requestParts(state: JsonValue, questions: string): RequestParts {
  // writeJson's ASCII escapes would count against the size limit.
  return { state: typeof state === 'string' ? JSON.stringify(state) : writeJson(state), questions };
}

export function requestJson(state: JsonValue, questions: string): string {
  return wholeRequest(requestParts(state, questions));
}

function readSet(document: JsonValue): QuestionSet {
  if (!(document instanceof Map)) throw invalid([], 'must be an object such as {"questions": {…}}');
  const fields: JsonObject = new Map(isBare(document) ? [['questions', document]] : document);
  const questions = fields.get('questions') ?? null;
  for (const name of ['questions', 'state', 'model']) fields.delete(name);

  const checked = setSettings.safeParse(toPlain(fields));
  if (!checked.success) throw settingsError(checked.error.issues[0] as z.core.$ZodIssue);
  const { $schema: _, version: __, ...settings } = checked.data;
  const { route } = settings;
  const rendered = renderQuestions(questions, questions === document ? [] : repeatedFields(document, []));
  if (route && !rendered.some(({ id }) => id === route.question)) {
    throw invalid(
      ['route', 'question'],
      `is ${quote(route.question)}, which the set does not ask; name one that it does`,
    );
  }
  if (settings.tags && rendered.some(({ type }) => type !== 'noul')) {
    throw invalid(
      ['tags'],
      'is true, so every question must be yes/no, with the type "noul"; move the others to another set',
    );
  }
  return { questions: questions as JsonObject, rendered, ...settings };
}

/** A bare object may itself have a question named "questions" or "version". */
function isBare(document: JsonObject): boolean {
  const inner = document.get('questions');
  if (inner === undefined) return !document.has('version') || document.get('version') instanceof Map;
  return inner instanceof Map && typeof inner.get('type') === 'string';
}

function settingsError(issue: z.core.$ZodIssue): KevError {
  const path = issue.path as FieldPath;
  if (issue.code !== 'unrecognized_keys') return invalid(path, issue.message);
  const known = path.length === 0 ? ['questions', ...Object.keys(setSettings.shape)] : Object.keys(route.shape);
  return invalid([...path, issue.keys[0] as string], `is not a known field; use ${known.join(', ')}`);
}

function invalid(path: FieldPath, problem: string): KevError {
  return new KevError('invalid_question_set', `${path.length === 0 ? 'the file' : fieldName(path)} ${problem}`);
}

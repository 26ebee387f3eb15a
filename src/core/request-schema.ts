import { z } from 'zod';
import { KevError } from './errors.js';
import { requestWarnings } from './ignored-fields.js';
import { depthOf, type JsonObject, type JsonValue } from './json/value.js';
import { LIMITS } from './limits.js';
import { DEFAULT_MODEL } from './options.js';
import { type FieldPath, fieldName } from './wording.js';

/** Fixed fields are checked as an object. Users' own keys stay in Maps, where their order survives. */
function fields<Schema extends z.ZodType>(names: readonly string[], schema: Schema, error: string) {
  return z
    .instanceof(Map, { error })
    .transform((map): unknown => Object.fromEntries(names.map((name) => [name, map.get(name)])))
    .pipe(schema);
}

const anyJson = z
  .custom<JsonValue>((value) => value !== undefined, {
    error: 'is missing; give the text or JSON to decide on',
    abort: true,
  })
  .refine(
    (value) => depthOf(value) <= LIMITS.valueDepth,
    `is nested over ${LIMITS.valueDepth} levels deep; flatten it`,
  );

const tooManyOptions = `has over ${LIMITS.options} options; split the question`;

const noul = z.object({
  type: z.literal('noul'),
  instructions: anyJson.optional(),
  criteria: z
    .map(z.string(), anyJson, { error: 'must be an object such as {"true": "…", "false": "…"}, or be left out' })
    .nullish(),
});

const choice = z.object({
  type: z.literal('choice'),
  instructions: anyJson.optional(),
  criteria: z
    .map(z.string(), anyJson, {
      error: 'must be an object of option names, such as {"billing": null, "bug": "A fault"}',
    })
    .refine((options) => options.size > 0, 'is empty; give at least one option')
    .refine((options) => options.size <= LIMITS.options, tooManyOptions),
});

const score = z.object({
  type: z.literal('score'),
  instructions: anyJson.optional(),
  criteria: z
    .array(anyJson, { error: 'must be an array of levels, lowest first, such as ["low", "high"]' })
    .refine((levels) => levels.length > 0, 'is empty; give at least one level')
    .refine((levels) => levels.length <= LIMITS.options, tooManyOptions),
});

const question = fields(
  ['type', 'instructions', 'criteria'],
  z.discriminatedUnion('type', [noul, choice, score], { error: 'must be "noul", "choice" or "score"' }),
  'must be an object with a "type"',
);

const questions = z
  .map(z.string(), question, { error: 'must be an object of named questions, such as {"urgent": {"type": "noul"}}' })
  .refine((asked) => asked.size > 0, 'is empty; ask at least one question');

const model = z.string({ error: 'must be a string, or be left out' }).default(DEFAULT_MODEL);

function requestWith<Shape extends z.ZodRawShape>(shape: Shape) {
  return fields(Object.keys(shape), z.object(shape), 'must be a JSON object with "state" and "questions"');
}

const request = requestWith({ state: anyJson, model, questions });
const stateOnly = requestWith({ state: anyJson });
const questionsOnly = requestWith({ questions });

export type CheckedQuestion = z.output<typeof question>;

export interface CheckedQuestions {
  readonly questions: ReadonlyMap<string, CheckedQuestion>;
  /** By question id. */
  readonly warnings: ReadonlyMap<string, readonly string[]>;
}

export interface RequestIssue {
  readonly path: FieldPath;
  readonly message: string;
}

const ISSUES_KEPT = 20;

export function invalidRequest(issues: readonly RequestIssue[]): KevError {
  const [first] = issues as [RequestIssue];
  const others = issues.length > 1 ? ` (and ${issues.length - 1} more)` : '';
  return new KevError('invalid_request', `${fieldName(first.path)} ${first.message}${others}`, {
    details: { issues: issues.slice(0, ISSUES_KEPT) },
  });
}

export function checkRequest(value: JsonValue): z.output<typeof request> & CheckedQuestions {
  return { ...checked(request, value), warnings: requestWarnings(value as JsonObject) };
}

/** Of a request, whose other fields may be missing. */
export function checkState(value: JsonValue): JsonValue {
  return checked(stateOnly, value).state;
}

/** Of a request, whose other fields may be missing. */
export function checkQuestions(value: JsonValue): CheckedQuestions {
  return { ...checked(questionsOnly, value), warnings: requestWarnings(value as JsonObject) };
}

function checked<Schema extends z.ZodType>(schema: Schema, value: JsonValue): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw invalidRequest(result.error.issues.map(({ path, message }) => ({ path: path as FieldPath, message })));
}

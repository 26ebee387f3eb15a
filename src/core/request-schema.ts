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

const request = fields(
  ['state', 'model', 'questions'],
  z.object({
    state: anyJson,
    model: z.string({ error: 'must be a string, or be left out' }).default(DEFAULT_MODEL),
    questions: z
      .map(z.string(), question, {
        error: 'must be an object of named questions, such as {"urgent": {"type": "noul"}}',
      })
      .refine((questions) => questions.size > 0, 'is empty; ask at least one question'),
  }),
  'must be a JSON object with "state" and "questions"',
);

export type CheckedQuestion = z.output<typeof question>;
export type CheckedRequest = z.output<typeof request> & {
  /** By question id. */
  readonly warnings: ReadonlyMap<string, readonly string[]>;
};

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

export function checkRequest(value: JsonValue): CheckedRequest {
  const result = request.safeParse(value);
  if (result.success) return { ...result.data, warnings: requestWarnings(value as JsonObject) };
  throw invalidRequest(result.error.issues.map(({ path, message }) => ({ path: path as FieldPath, message })));
}

import { z } from 'zod';
import { ERROR_CODES } from '../../../core/errors.js';
import { LIMITS } from '../../../core/limits.js';
import { DEFAULT_MODEL } from '../../../core/options.js';
import { HTTP_LIMITS } from '../../limits.js';
import { components } from '../../openapi.js';

// The wire format as /openapi.json publishes it. Requests are checked by core/request-schema.ts, on Maps that keep
// their order and that JSON Schema cannot describe; a property test holds the two together.

function named<Schema extends z.ZodType>(id: string, schema: Schema): Schema {
  components.add(schema, { id });
  return schema;
}

function record(values: z.ZodType, most: number) {
  return z
    .record(z.string(), values)
    .refine((entries) => Object.keys(entries).length >= 1 && Object.keys(entries).length <= most)
    .meta({ minProperties: 1, maxProperties: most });
}

const content = z.unknown().nonoptional().describe(`Any JSON, nested at most ${LIMITS.valueDepth} levels deep`);
const instructions = content.optional();
const share = z.number().min(0).max(1);
const count = z.int().min(0);
const probabilities = z.record(z.string(), share);

const question = named(
  'Question',
  z.discriminatedUnion('type', [
    z.object({
      type: z.literal('noul'),
      instructions,
      criteria: z.object({ true: content.optional(), false: content.optional() }).nullish(),
    }),
    z.object({ type: z.literal('choice'), instructions, criteria: record(content, LIMITS.options) }),
    z.object({ type: z.literal('score'), instructions, criteria: z.array(content).min(1).max(LIMITS.options) }),
  ]),
);

const asked = {
  model: z.string().default(DEFAULT_MODEL).describe('Only echoed; the x-kev-model header names what answered'),
  questions: record(question, HTTP_LIMITS.questions),
};

const example = {
  state: 'I was charged twice.',
  questions: { team: { type: 'choice', instructions: 'Which team?', criteria: { billing: null, technical: null } } },
};

export const request = named('Request', z.object({ state: content, ...asked }).meta({ examples: [example] }));

const marks = {
  taught: z.literal(true).optional().describe('The answer comes from a taught file'),
  review: z.literal(true).optional().describe('A person should check it'),
  evidence: z
    .strictObject({ text: z.string(), path: z.string().optional(), start: count, end: count })
    .optional()
    .describe('The passage that decided, when a long text was scanned'),
};

const answer = named(
  'Answer',
  z.discriminatedUnion('type', [
    z.strictObject({ type: z.literal('noul'), noul: share, ...marks }),
    z.strictObject({ type: z.literal('choice'), choice: z.string(), confidence: share, probabilities, ...marks }),
    z.strictObject({
      type: z.literal('score'),
      score: z.number().min(0),
      legend: z.record(z.string(), z.string()),
      probabilities,
      confidence: share,
      ...marks,
    }),
  ]),
);

const lowerBounds = z
  .array(z.string())
  .optional()
  .describe('The counts that stopped before the end of a very long text');

const usage = named(
  'Usage',
  z.strictObject({
    input_tokens: count,
    output_tokens: count,
    state_tokens: count.optional(),
    state_tokens_used: count.optional(),
    lower_bounds: lowerBounds,
  }),
);
const truncated = z
  .boolean()
  .optional()
  .describe('Only a part of the text was read. A server that truncates always gives it');
const latency = z.number().min(0).describe('Time in the model');
const warnings = z.array(z.string()).optional().describe('Reasons not to trust the answers, such as an ignored field');
const summary = { model: z.string(), usage, truncated, warnings, latency_ms: latency };

export const response = named('Response', z.object({ ...summary, answers: z.record(z.string(), answer) }));

export const permuteRequest = named(
  'PermuteRequest',
  z
    .object({
      request,
      question: z.string().describe('The id of a choice question'),
      n_perm: z.int().min(1).max(HTTP_LIMITS.permutations).default(6),
      seed: z.number().default(0).meta({ type: 'integer' }),
    })
    .meta({ examples: [{ request: example, question: 'team' }] }),
);

export const permuteResponse = named(
  'PermuteResponse',
  z.object({
    runs: z.array(z.object({ order: z.array(z.string()), probabilities, choice: z.string(), latency_ms: latency })),
    argmax_stable: z.boolean(),
    spread: probabilities,
    usage: usage.optional(),
    truncated,
    review: marks.review,
    warnings,
  }),
);

export const tokenCount = named(
  'TokenCount',
  z.object({
    state_tokens: count,
    question_tokens: z.record(z.string(), count),
    input_tokens: count,
    longest_row: count,
    max_tokens: count,
    fits: z.boolean(),
    lower_bounds: lowerBounds,
  }),
);

const text = z.string().min(1);
export const models = named(
  'Models',
  z.object({
    models: z.array(
      z.object({
        name: text,
        description: text,
        release_date: z.iso.date(),
        run: text,
        base: text,
        device: text,
        backend: text,
        temperature: z.number(),
        max_state_tokens: count,
        max_options: count,
        truncate_states: z.boolean(),
      }),
    ),
  }),
);

const issue = z.object({ type: z.string(), loc: z.array(z.union([z.string(), z.int()])), msg: z.string() });
export const errorBody = named(
  'Error',
  z.object({ detail: z.union([z.string(), z.array(issue)]), error: z.string(), code: z.enum(ERROR_CODES) }),
);

export const generatedLine = named(
  'GeneratedLine',
  z.union([z.object({ id: z.string(), answer, warnings }), z.object({ done: z.literal(true), ...summary }), errorBody]),
);

export const streamBody = z.string().meta({
  description:
    'A first line {"questions": …, "model"?: …}, then a line for each text, as a JSON string or any other JSON value',
  examples: [`${JSON.stringify({ questions: example.questions })}\n${JSON.stringify(example.state)}\n`],
});

const place = { index: count, line: count };
export const streamedLine = named(
  'StreamedLine',
  z.union([response.extend(place), errorBody.extend(place), errorBody]),
);

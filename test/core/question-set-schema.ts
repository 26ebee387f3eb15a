import { z } from 'zod';
import { LIMITS } from '../../dist/core/limits.js';
import { setSettings } from '../../dist/core/question-set.js';

const instructions = z.unknown().optional().describe('What to decide: text, or any JSON.');

/** For the published schema. At run time the request's own checks apply, so that both refuse in the same words. */
const question = z.discriminatedUnion('type', [
  z.looseObject({
    type: z.literal('noul'),
    instructions,
    criteria: z.looseObject({}).nullish().describe('Descriptions under "true" and "false".'),
  }),
  z.looseObject({
    type: z.literal('choice'),
    instructions,
    criteria: z
      .looseObject({})
      .meta({ minProperties: 1, maxProperties: LIMITS.options, description: 'Option name to description, or null.' }),
  }),
  z.looseObject({
    type: z.literal('score'),
    instructions,
    criteria: z.array(z.unknown()).min(1).max(LIMITS.options).describe('The levels, lowest first.'),
  }),
]);

/** docs/question-set.schema.json. */
export function questionSetJsonSchema() {
  const questions = z.record(z.string(), question).meta({ id: 'questions', minProperties: 1 });
  const request = z.unknown().optional().describe('Ignored, so that a request can serve as a set.');
  const set = z.union([setSettings.extend({ questions, state: request, model: request }), questions]);
  return z.toJSONSchema(set.meta({ title: 'kev-serve question set' }));
}

import { z } from 'zod';
import { KevError } from '../../../core/errors.js';
import { ignoredFields, requestWarnings } from '../../../core/ignored-fields.js';
import { parseJson } from '../../../core/json/parse.js';
import { JsonNumber, type JsonObject } from '../../../core/json/value.js';
import { writeJson } from '../../../core/json/write.js';
import {
  type CheckedQuestions,
  checkRequest,
  invalidRequest,
  type RequestIssue,
} from '../../../core/request-schema.js';
import { fewWarnings } from '../../../core/warnings.js';
import { type FieldPath, formatCount, quote } from '../../../core/wording.js';
import { HTTP_LIMITS } from '../../limits.js';
import { checkRepeated } from '../../rows/call.js';

// Bodies that wrap a request or hold part of one. They can be large, so these run in the decoding worker.

export interface Permutation {
  /** The request, with only the question to permute. */
  readonly json: string;
  /** A request for that question and an empty state, as far as its first option. */
  readonly opening: string;
  /** Each option's name and description, as a member of a JSON object. */
  readonly options: readonly string[];
  readonly runs: number;
  readonly seed: bigint;
  readonly warnings: readonly string[];
}

export interface StreamOpening {
  /** The start of each state's request, which the state and a brace complete. */
  readonly json: string;
  readonly warnings: readonly string[];
}

const { permutations, seedDigits } = HTTP_LIMITS;

function wholeNumber(error: string, isInRange: (value: bigint) => boolean = () => true) {
  return z
    .instanceof(JsonNumber, { error })
    .transform(({ text }) => {
      if (/^-?\d+$/.test(text)) return text.replace('-', '').length <= seedDigits ? BigInt(text) : undefined;
      return Number.isInteger(Number(text)) ? BigInt(Number(text)) : undefined;
    })
    .pipe(z.bigint({ error }).refine(isInRange, error));
}

const permutation = z.object(
  {
    request: z.instanceof(Map, { error: 'must be a JSON object with "state" and "questions"' }),
    question: z.string({ error: 'must be the id of a choice question' }),
    n_perm: wholeNumber(
      `must be a whole number from 1 to the limit of ${permutations}`,
      (runs) => runs >= 1 && runs <= permutations,
    ).default(6n),
    seed: wholeNumber(`must be a whole number of at most ${formatCount(seedDigits)} digits`).default(0n),
  },
  { error: 'must be a JSON object with "request" and "question"' },
);

export function readPermutation(text: string): Permutation {
  const body = parseJson(text);
  const result = permutation.safeParse(body instanceof Map ? Object.fromEntries(body) : null);
  if (!result.success) {
    throw invalidRequest(result.error.issues.map(({ path, message }) => ({ path: path as FieldPath, message })));
  }
  const { question: id, n_perm: runs, seed } = result.data;
  const request = result.data.request as JsonObject;
  const checked = checkWrapped(request);
  const type = checked.questions.get(id)?.type;
  if (type !== 'choice') {
    const problem = type ? `is a ${type} question` : 'is not in the request';
    throw new KevError('invalid_request', `question ${quote(id)} ${problem}; give the id of a choice question`);
  }
  const question = (request.get('questions') as JsonObject).get(id) as JsonObject;
  const criteria = question.get('criteria') as JsonObject;
  checkRepeated('the names of the options', writeJson([...criteria.keys()]).length * Number(runs), 'run');
  const instructions = writeJson(question.get('instructions') ?? null);
  const ignored = ignoredFields(body, [], { read: Object.keys(permutation.shape) });
  return {
    json: writeJson(request.set('questions', new Map([[id, question]]))),
    opening: `{"state":"","questions":{${writeJson(id)}:{"type":"choice","instructions":${instructions},"criteria":{`,
    options: Array.from(criteria, (member) => member.map((part) => writeJson(part)).join(':')),
    runs: Number(runs),
    seed,
    warnings: fewWarnings([...fewWarnings(ignored), ...(checked.warnings.get(id) ?? [])]),
  };
}

function checkWrapped(request: JsonObject): CheckedQuestions {
  try {
    return checkRequest(request);
  } catch (error) {
    const issues = (error as KevError).details.issues as RequestIssue[];
    throw invalidRequest(issues.map(({ path, message }) => ({ path: ['request', ...path], message })));
  }
}

export function readStreamOpening(line: string): StreamOpening {
  const opening = parseJson(line);
  if (!(opening instanceof Map) || !opening.has('questions') || opening.has('state')) {
    const message = 'the first line must be an object with "questions" and no "state"; send the texts on later lines';
    throw new KevError('invalid_request', message);
  }
  const kept = [...opening].filter(([name]) => name === 'questions' || name === 'model');
  return {
    json: `${writeJson(new Map(kept)).slice(0, -1)}, "state": `,
    warnings: opening.get('questions') instanceof Map ? fewWarnings([...requestWarnings(opening).values()].flat()) : [],
  };
}

/** A line that is not one JSON value could add fields to the request that it is put in. */
export function checkState(line: string): void {
  parseJson(line);
}

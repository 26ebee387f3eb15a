import { limitExceeded } from '../core/limits.js';
import { grouped } from '../core/wording.js';
import { HTTP_LIMITS } from './limits.js';

const LIMIT = HTTP_LIMITS.questions;

export function checkQuestionCount(count: number): void {
  if (count <= LIMIT) return;
  const message = `the request has ${grouped(count)} questions, over the limit of ${grouped(LIMIT)}; split it`;
  throw limitExceeded('questions', LIMIT, message);
}

/** Every question names its type, so most requests are cleared without a parse. */
export function mayHaveTooManyQuestions(json: string): boolean {
  return json.split('"type"', LIMIT + 2).length > LIMIT + 1;
}

/** Refuses in milliseconds what would take seconds to tokenize. Any other fault is left for the full check to word. */
export function screenQuestions(json: string): void {
  let questions: unknown;
  try {
    questions = JSON.parse(json).questions;
  } catch {
    return;
  }
  if (questions instanceof Object && !Array.isArray(questions)) checkQuestionCount(Object.keys(questions).length);
}

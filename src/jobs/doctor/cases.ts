import { readFile } from 'node:fs/promises';
import { decodeText } from '../../core/decode-text.js';
import { KevError, messageOf } from '../../core/errors.js';
import { oneLine } from '../../core/wording.js';

/** A request, and for each of its questions the probabilities that it should get. */
export interface Case {
  readonly json: string;
  readonly probabilities: readonly (readonly number[])[];
}

const noul = (instructions: string) => ({ type: 'noul', instructions });
const score = (instructions: string, criteria: string[]) => ({ type: 'score', instructions, criteria });
const choice = (instructions: string, options: string[]) => ({
  type: 'choice',
  instructions,
  criteria: Object.fromEntries(options.map((option) => [option, null])),
});
const request = (state: unknown, ...questions: object[]): string =>
  JSON.stringify({ state, questions: Object.fromEntries(questions.map((each, index) => [`q${index}`, each])) });

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** A first pass is slow, so this one goes before those that are timed. */
export const WARM_UP_REQUEST = request('Hello', { type: 'noul' });

/** For models with no stored values. Most have no clear answer, because drift hardly moves a probability near 0 or 1. */
export const PROBE_REQUESTS: readonly string[] = [
  request('The parcel came a day late, but nothing was broken.', noul('Is the customer satisfied?')),
  request('I was charged twice and now I cannot log in.', choice('Which team?', ['billing', 'technical', 'sales'])),
  request('Good soup, slow service.', score('How many stars?', ['1', '2', '3', '4', '5'])),
  request({ plan: 'trial', seats: 12, last_login_days: 19 }, noul('Will they upgrade?')),
  request('Die Lieferung fehlt. 荷物が届きません。', choice('Which language?', ['German', 'Japanese', 'both'])),
  request('The first frost came early that year.', choice('Which month is it?', MONTHS)),
  request('', noul('Is this urgent?')),
  request(
    'Can we move the call? Something came up.',
    noul('Is it polite?'),
    score('How urgent?', ['low', 'mid', 'high']),
  ),
  request('The backup ran, two warnings were logged, and nobody was paged. '.repeat(12), noul('Is action needed?')),
];

/** A model that reads this many tokens also gets the next two, which are too large for a pass that is shared. */
export const LONG_WINDOW = 512;
export const LONG_PROBE_REQUESTS: readonly string[] = [
  request('The pump was checked.', noul('Given the age of the pump and of its seals, is it due? '.repeat(12))),
  request(
    'It was a mild day.',
    choice('Which month, of this year or last?', [...MONTHS, ...MONTHS.map((month) => `last ${month}`)]),
  ),
];

/** Reads PyTorch's values: one JSON object a line, with `request_text` and `questions[].probabilities`. */
export async function readStoredCases(path: string): Promise<Case[]> {
  try {
    const lines = decodeText(await readFile(path))
      .text.trim()
      .split(/\s*\n/);
    return lines.map((line) => {
      const { request_text: json, questions } = JSON.parse(line);
      const probabilities: number[][] = questions.map((question: Case) => question.probabilities);
      if (typeof json === 'string' && probabilities.flat().every(Number.isFinite)) return { json, probabilities };
      throw new Error('a line lacks its request or its probabilities');
    });
  } catch (cause) {
    const message = `cannot read the reference values in ${path} (${oneLine(messageOf(cause))}); restore that file`;
    throw new KevError('model_config_invalid', message, { details: { path }, cause });
  }
}

/** The largest difference between any two matching probabilities. */
export function largestError(found: Case['probabilities'], wanted: Case['probabilities']): number {
  const shapeOf = (rows: Case['probabilities']): string => rows.map((row) => row.length).join();
  if (shapeOf(found) !== shapeOf(wanted)) {
    throw new KevError(
      'invalid_output',
      "the answers have other options than the reference's; restore the model's files",
    );
  }
  const values = found.flat();
  return Math.max(...wanted.flat().map((value, index) => Math.abs(value - (values[index] as number))));
}

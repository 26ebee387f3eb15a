import { KevError } from './errors.js';
import { formatCount } from './wording.js';

/** docs/requests.md states these to users. */
export const LIMITS = {
  requestBytes: 4 * 1024 * 1024,
  jsonValues: 250_000,
  /** The whole document, ignored fields included. */
  jsonDepth: 128,
  /** A state, instructions or one criterion. Kev's own limit. */
  valueDepth: 32,
  options: 255,
  dates: 128,
  /** Indentation and date facts make rendered text longer than its JSON. */
  renderedCharacters: 8_000_000,
  /** The tokenizer takes an unbroken run as one word. */
  unbrokenRun: 65_536,
  /** Four times the largest window. The tokens of a longer text are not counted to its end. */
  countedTokens: 32_768,
  /** Of a state as rendered, for a scan. */
  scannedCharacters: 1_000_000,
  /** Those characters times the options of all questions. A scan keeps each option's answer for each passage. */
  scanWork: 30_000_000,
  /** The JSON of answers is counted this far. Only texts that the model does not read, such as ids, outrun it. */
  countedAnswer: { characters: 4096, charactersAToken: 64 },
} as const;

export function limitExceeded(limit: string, maximum: number, message: string): KevError {
  return new KevError('limit_exceeded', message, { details: { limit, maximum } });
}

export function requestTooLarge(): KevError {
  const message = `the request is over the ${LIMITS.requestBytes / 2 ** 20} MiB limit; shorten the text or send fewer questions`;
  return limitExceeded('requestBytes', LIMITS.requestBytes, message);
}

export function checkQuestionLimit(count: number, limit: number): void {
  if (count <= limit) return;
  const message = `the request has ${formatCount(count)} questions, over the limit of ${formatCount(limit)}; split it`;
  throw limitExceeded('questions', limit, message);
}

export function tooDeep(): KevError {
  return limitExceeded(
    'jsonDepth',
    LIMITS.jsonDepth,
    `the JSON is nested over ${LIMITS.jsonDepth} levels deep; flatten it`,
  );
}

export function tooManyValues(): KevError {
  const message = `the JSON holds over ${formatCount(LIMITS.jsonValues)} values; send only the fields that matter`;
  return limitExceeded('jsonValues', LIMITS.jsonValues, message);
}

/** A question set's limit is a request's. A taught file also holds weights. */
export const TAUGHT_FILE_BYTES = 256 * 1024 * 1024;

import { createReadStream } from 'node:fs';
import { decodeText } from '../core/decode-text.js';
import { KevError, unreadable } from '../core/errors.js';
import { LIMITS, requestTooLarge, TAUGHT_FILE_BYTES } from '../core/limits.js';
import type { TaughtSource } from '../core/options.js';
import type { QuestionSet } from '../core/question-set.js';
import { warningsOf } from '../core/warnings.js';
import { quote } from '../core/wording.js';
import { readAtMost } from '../files/user-files.js';

type Notify = (message: string) => void;

export interface SetFile extends QuestionSet {
  /** For a taught file: what to load as `taught`. */
  readonly taughtSource?: TaughtSource;
}

/** The text of a request file, or of standard input for `-`. */
export function readRequestFile(path: string, notify: Notify): Promise<string> {
  // The limit is in UTF-8 bytes, and UTF-16 can take twice as many.
  return readJsonText(
    path,
    { flag: '--request-json', noun: 'the request', bytes: 2 * LIMITS.requestBytes + 2 },
    notify,
  );
}

export async function readQuestionSet(path: string, notify: Notify): Promise<SetFile> {
  return checkedSet(await readSetText(path, notify), path, notify);
}

async function readSetText(path: string, notify: Notify): Promise<string> {
  const json = await readJsonText(
    path,
    { flag: '--questions', noun: 'the question set', bytes: TAUGHT_FILE_BYTES },
    notify,
  );
  // Only a taught file may be larger than a request.
  if (json.length > 2 * LIMITS.requestBytes && !json.includes('"taught"')) throw requestTooLarge();
  return json;
}

export async function checkedSet(json: string, path: string, notify: Notify): Promise<SetFile> {
  const set = (await import('../core/question-set.js')).parseQuestionSet(json, path);
  for (const warning of warningsOf(set.rendered)) notify(`warning: ${warning}`);
  return set.taught === undefined ? set : { ...set, taughtSource: { json, path } };
}

async function readJsonText(
  path: string,
  { flag, noun, bytes }: { flag: string; noun: string; bytes: number },
  notify: Notify,
) {
  const content = await readAtMost(path === '-' ? process.stdin : createReadStream(path), bytes).catch((cause) => {
    if (!path.trimStart().startsWith('{')) throw unreadable(path, cause);
    const message = `${flag} takes a file, not JSON such as ${quote(path)}; give a path, or pipe the JSON in and give -`;
    throw new KevError('file_unreadable', message, { details: { path }, cause });
  });
  if (!content) throw requestTooLarge();
  const { text, assumed } = decodeText(content);
  if (assumed) notify(`${noun} is not UTF-8, so it was read as ${assumed}`);
  // JSON copied from a chat comes in a Markdown fence. Its lines are only emptied, so that errors keep their places.
  return /^\s*```/.test(text) ? text.replace(/^```\w*[ \t]*$/gm, '') : text;
}

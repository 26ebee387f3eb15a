import { createReadStream } from 'node:fs';
import { decodeText } from '../core/decode-text.js';
import { KevError, unreadable } from '../core/errors.js';
import { LIMITS, requestTooLarge } from '../core/limits.js';
import type { QuestionSet } from '../core/question-set.js';
import { quote } from '../core/wording.js';

type Notify = (message: string) => void;

/** The text of a request file, or of standard input for `-`. */
export function readRequestFile(path: string, notify: Notify): Promise<string> {
  return readJsonText(path, { flag: '--request-json', noun: 'the request' }, notify);
}

export async function readQuestionSet(path: string, notify: Notify): Promise<QuestionSet> {
  const json = await readJsonText(path, { flag: '--questions', noun: 'the question set' }, notify);
  return (await import('../core/question-set.js')).parseQuestionSet(json, path);
}

async function readJsonText(path: string, { flag, noun }: { flag: string; noun: string }, notify: Notify) {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      // The limit is in UTF-8 bytes, and UTF-16 can take twice as many.
      if (size > 2 * LIMITS.requestBytes + 2) throw requestTooLarge();
      chunks.push(chunk);
    }
  } catch (cause) {
    if (cause instanceof KevError || !path.trimStart().startsWith('{')) throw unreadable(path, cause);
    const message = `${flag} takes a file, not JSON such as ${quote(path)}; give a path, or pipe the JSON in and give -`;
    throw new KevError('file_unreadable', message, { details: { path }, cause });
  }
  const { text, assumed } = decodeText(Buffer.concat(chunks));
  if (assumed) notify(`${noun} is not UTF-8, so it was read as ${assumed}`);
  // JSON copied from a chat comes in a Markdown fence. Its lines are only emptied, so that errors keep their places.
  return /^\s*```/.test(text) ? text.replace(/^```\w*[ \t]*$/gm, '') : text;
}

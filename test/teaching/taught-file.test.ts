import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseQuestionSet } from '../../dist/core/question-set.js';
import { readTaughtFile } from '../../dist/teaching/taught-file.js';
import { VERSION_1 } from '../support/files.js';

const { taught, ...set } = JSON.parse(readFileSync(join(VERSION_1, 'taught.json'), 'utf8'));
const NO_TEXT = { toString: 0, valueOf: 0 };

/** With the checksum made right again. */
function readWith(changes) {
  const { version, checksum: _, ...content } = { ...taught, ...changes };
  const checksum = createHash('sha256').update(JSON.stringify(content)).digest('hex');
  const json = JSON.stringify({ ...set, taught: { version, checksum, ...content } });
  return readTaughtFile(parseQuestionSet(json, 't.json'), 't.json');
}

test('a sound change passes the checksum that these tests make', () => {
  expect(readWith({ temperature: 0.001 }).temperature).toBe(0.001);
});

test.each([
  ['a temperature that gives NaN', { temperature: 5e-324 }],
  ['a list as the temperature', { temperature: [1] }],
  ['an object as the temperature', { temperature: NO_TEXT }],
  ['a model with no name', { model: { fingerprint: taught.model.fingerprint } }],
  ['unknown states', { states: 7 }],
  ['an object as a question', { lessons: [{ ...taught.lessons[0], question: NO_TEXT }] }],
  ['a word as is_taught', { lessons: [{ ...taught.lessons[0], is_taught: 'true' }] }],
])('a file with %s is damaged, whatever its checksum', (_, changes) => {
  expect(() => readWith(changes)).toThrow(
    expect.objectContaining({ code: 'invalid_taught_file', message: expect.stringContaining('t.json is damaged') }),
  );
});

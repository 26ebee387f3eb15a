import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { KevError } from '../../dist/core/errors.js';
import { toPlain } from '../../dist/core/json/value.js';
import { parseQuestionSet } from '../../dist/core/question-set.js';
import { openInput } from '../../dist/formats/open-input.js';
import { scratchFile } from '../support/files.js';
import { FIXTURES } from '../support/fixtures.js';

export const exported = (name) => readFileSync(join(FIXTURES, 'exports', name));

export const setWith = (fields = {}) =>
  parseQuestionSet(JSON.stringify({ questions: { ok: { type: 'noul' } }, ...fields }), '');

/** Each row's state, or "line: message" for a bad one. Whole rows are read, unless the options say otherwise. */
export async function read(name, content, options = {}) {
  const notices = [];
  const input = await openInput(scratchFile(name, content), { set: setWith(), allColumns: true, ...options }, (each) =>
    notices.push(each),
  );
  const rows = [];
  try {
    for await (const row of input.rows) rows.push(row);
  } finally {
    input.close();
  }
  const states = rows.map(({ line, content }) =>
    content instanceof KevError ? `${line}: ${content.message}` : toPlain(content.state),
  );
  return { rows, states, notices: notices.join('\n') };
}

export const statesOf = async (name, content, options) => (await read(name, content, options)).states;

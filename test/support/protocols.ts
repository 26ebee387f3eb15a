import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { serveSets } from '../../dist/core/named-sets.js';
import { parseQuestionSet } from '../../dist/core/question-set.js';
import { adaptersNamed } from '../../dist/http/protocols/adapters.js';
import { PROTOCOL_NAMES } from '../../dist/http/protocols/names.js';
import { scratchDir } from './fixtures.js';
import { send, serveHere } from './http.js';
import { probabilitiesOf } from './vectors.js';

export const QUESTIONS = {
  team: { type: 'choice', instructions: 'Which team?', criteria: { billing: 'charges', tech: null } },
  urgent: { type: 'noul', instructions: 'Is it urgent?' },
  mood: { type: 'score', instructions: 'How angry?', criteria: ['calm', 'annoyed', 'angry'] },
};
export const SETS = {
  triage: { questions: QUESTIONS, route: { question: 'team' } },
  orders: { questions: QUESTIONS, columns: ['price', 'count'] },
  wary: { questions: QUESTIONS, temperature: 3, route: { question: 'urgent', min_confidence: 1, fallback: -1 } },
};
export const TEXTS = ['I was charged twice.', 'The app closes when I log in.', 'Où est mon colis ? 📦', ''];

export function setsFolder(sets = SETS) {
  const folder = scratchDir();
  for (const [name, set] of Object.entries(sets)) writeFileSync(join(folder, `${name}.json`), JSON.stringify(set));
  return folder;
}

/** Adds `call`, for any path, and `answers`: System One's for a state, given as a value or as `{ json }`. */
export function withCalls(server, headers = {}) {
  const call = (path, body, options = {}) => send(server.url + path, { body, headers, ...options });
  async function answers(state, questions = QUESTIONS) {
    const body = `{"state": ${state?.json ?? JSON.stringify(state)}, "questions": ${JSON.stringify(questions)}}`;
    const { status, json, text } = await call('/v1/systemone', body);
    // Two refusals would otherwise agree.
    expect(status, text).toBe(200);
    return json.answers;
  }
  return { ...server, call, answers };
}

/** Every adapter, in this process, with `triage` as the default set. */
export async function serveAdapters(options = {}) {
  const parsed = Object.entries(SETS).map(([name, set]) => [name, parseQuestionSet(JSON.stringify(set), name)]);
  const sets = serveSets(new Map(parsed), 'triage');
  return withCalls(await serveHere({ protocols: adaptersNamed(PROTOCOL_NAMES), sets, ...options }));
}

/** Every option's probability, question after question. */
export const flatten = (answers) => Object.keys(QUESTIONS).flatMap((id) => probabilitiesOf(answers[id]));

export const tensor = (name, datatype, data, shape = [data.length, 1]) => ({ name, datatype, shape, data });
export const textInput = (raw, id = undefined) => ({ id, data: { text: { raw } } });

/** Elements of a binary BYTES tensor. */
export function lengthPrefixed(texts) {
  return Buffer.concat(
    texts.flatMap((text) => [Buffer.from(Uint32Array.of(Buffer.byteLength(text)).buffer), Buffer.from(text)]),
  );
}

/** For each protocol: where and how texts are sent to `triage`, and where a refusal's message is. */
export const WIRES = {
  v2: {
    path: '/v2/models/triage/infer',
    body: (texts) => ({ inputs: [tensor('state', 'BYTES', texts)] }),
    message: (json) => json.error,
  },
  tf: { path: '/v1/models/triage:predict', body: (instances) => ({ instances }), message: (json) => json.error },
  seldon: {
    path: '/predict',
    body: (texts) => ({ data: { ndarray: texts.map((text) => [text]) } }),
    message: (json) => json.status.info,
  },
  clarifai: {
    path: '/v2/models/triage/outputs',
    body: (texts) => ({ inputs: texts.map((text) => textInput(text)) }),
    message: (json) => json.status.details,
  },
  openllm: { path: '/v1/generate', isSingle: true, body: ([prompt]) => ({ prompt }), message: (json) => json.error },
  openai: {
    path: '/v1/decisions',
    isSingle: true,
    body: ([input]) => ({ model: 'triage', input }),
    message: (json) => json.error.message,
  },
};

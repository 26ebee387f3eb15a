import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFile, VERSION_1 } from '../support/files.js';
import { twinModelDir } from '../support/fixtures.js';
import { serve } from './command.js';

const state = 'Refund me';
const questions = { team: { type: 'choice', criteria: { billing: null, tech: null } } };
const request = { state, questions };
const seldon = { data: { ndarray: [[state]] } };
const clarifai = { inputs: [{ id: 'a', data: { text: { raw: state } } }] };
const models = (start, end = '') => [`${start}/models/triage${end}`, `${start}/models/triage/versions/1${end}`];
const gateways = (call) => ['', '/seldon/triage', '/seldon/space/triage'].map((start) => `${start}/api/v1.0/${call}`);
const APPS = ['/v2', '/v2/users/me/apps/mine'];

/** Method, paths, a word of the reply, and the body. */
const ROUTES = [
  ['GET', ['/'], 'alive'],
  ['GET', ['/healthz'], '"status"'],
  ['GET', ['/readyz'], '"ready"'],
  ['GET', ['/metrics'], 'kev_'],
  ['GET', ['/openapi.json'], '"openapi"'],
  ['GET', ['/v1/models'], '"models"'],
  ['POST', ['/v1/systemone', '/v1/systemone/separate'], '"answers"', request],
  ['POST', ['/v1/systemone/permute'], '"runs"', { request, question: 'team' }],
  ['POST', ['/v1/systemone/tokens'], '"longest_row"', request],
  ['POST', ['/v1/systemone/generate'], '"answer"', request],
  ['POST', ['/v1/systemone/stream'], '"answers"', `${JSON.stringify({ questions })}\n${JSON.stringify({ state })}\n`],

  ['GET', ['/v2'], 'binary_tensor_data'],
  ['GET', ['/v2/health/live'], '"live"'],
  ['GET', ['/v2/health/ready', ...models('/v2', '/ready')], '"ready"'],
  ['GET', models('/v2'), '"inputs"'],
  ['POST', ['/v2/repository/index'], 'triage', {}],
  [
    'POST',
    models('/v2', '/infer'),
    '"outputs"',
    { inputs: [{ name: 'state', shape: [1], datatype: 'BYTES', data: [state] }] },
  ],

  ['GET', models('/v1'), 'model_version_status'],
  ['POST', models('/v1', ':predict'), '"predictions"', { instances: [state] }],

  [
    'POST',
    ['/predict', ...gateways('predictions'), '/route', '/transform-input', '/transform-output'],
    '"data"',
    seldon,
  ],
  ['POST', ['/aggregate'], '"data"', { seldonMessages: [{ data: { ndarray: [[0.5, 0.5]] } }] }],
  ['POST', ['/send-feedback', ...gateways('feedback')], '{', { request: seldon, reward: 1 }],
  ['GET', ['/metadata', ...gateways('metadata')], 'triage'],
  ['GET', ['/health/ping', '/api/v1.0/health/ping'], 'pong'],
  ['GET', ['/health/status', '/api/v1.0/health/status'], '"versions"'],

  ['POST', APPS.flatMap((app) => models(app, '/outputs')), '"concepts"', clarifai],

  ['GET', ['/v1/metadata'], '"model_id"'],
  ['POST', ['/v1/metadata'], '"model_id"', {}],
  ['POST', ['/v1/generate'], '"responses"', { prompt: state }],

  [
    'POST',
    ['/v1/decisions'],
    '"answers"',
    { model: 'kev-latest', input: state, questions: [{ type: 'predicate', name: 'late', instructions: 'Late?' }] },
  ],
];

test('every route of every protocol still answers', async () => {
  const sets = dirname(scratchFile('triage.json', readFileSync(join(VERSION_1, 'question-set.json'))));
  const protocols = 'v2,tf,seldon,clarifai,openllm,openai';
  const send = await serve(['--model-dir', twinModelDir('qwen2-e8'), '--protocols', protocols, '--sets', sets]);
  const check = async (sent, label, word, status = 200) => {
    const response = await sent;
    expect.soft([response.status, await response.text()], label).toEqual([status, expect.stringContaining(word)]);
  };
  for (const [method, paths, word, body] of ROUTES) {
    for (const path of paths) await check(send(method, path, body), `${method} ${path}`, word);
  }
  await check(send('GET', '/', undefined, { accept: 'text/html' }), 'the playground', '<html');
  await check(send('POST', '/v1/systemone', '{'), 'broken JSON', 'invalid_json', 422);

  // Unlike an unknown path, these say why they are refused.
  for (const path of APPS.flatMap((app) => [...models(app, '/outputs/generate'), `${app}/models/outputs/stream`])) {
    await check(send('POST', path, clarifai), path, 'stream', 404);
  }
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FIXTURES } from '../support/fixtures.js';
import { jsonLines } from '../support/http.js';
import { serveAdapters, WIRES } from '../support/protocols.js';

let server: Awaited<ReturnType<typeof serveAdapters>>;
beforeAll(async () => {
  server = await serveAdapters();
});
afterAll(() => server.close());

const QUESTIONS = '{"q": {"type": "noul"}, "q": {"type": "choice", "question": "Who?", "criteria": {"a": null}}}';
const WARNINGS = [
  expect.stringMatching(/^questions\.q is given more/),
  expect.stringMatching(/^questions\.q\.question /),
];
const REQUEST = `{"state": "x", "questions": ${QUESTIONS}}`;

test.each([
  ['', REQUEST, 1],
  ['/separate', REQUEST, 1],
  ['/permute', `{"request": ${REQUEST}, "question": "q", "n_perm": 2}`, 1],
  ['/generate', REQUEST, 2],
  ['/stream', `{"questions": ${QUESTIONS}}\n"x"\n"y"\n`, 2],
])('/v1/systemone%s has the warnings in every line', async (suffix, body, lines) => {
  const { text } = await server.post(suffix, body);
  expect(jsonLines(text).map(({ warnings }) => warnings)).toEqual(Array(lines).fill(WARNINGS));
});

test("an envelope's own unknown fields are named", async () => {
  const request = { state: 'x', questions: { q: { type: 'choice', criteria: { a: null } } } };
  const permuted = await server.post('/permute', { request, question: 'q', nperm: 1 });
  expect(permuted.json.warnings).toEqual([expect.stringMatching(/^nperm .*"n_perm"/)]);
  const streamed = await server.post('/stream', `${JSON.stringify({ questions: request.questions, modl: 'm' })}\n1\n`);
  expect(jsonLines(streamed.text)[0].warnings).toEqual([expect.stringMatching(/^modl .*"model"/)]);
});

/** Where each protocol takes its settings, and gives its warnings. */
const PLACES = {
  v2: [(parameters) => ({ parameters }), (json) => JSON.parse(json.parameters.warnings)],
  tf: [(parameters) => ({ parameters }), (json) => json.warnings],
  seldon: [(kev) => ({ meta: { tags: { kev } } }), (json) => json.meta.tags.kev_warnings],
  clarifai: [
    (params) => ({ model: { model_version: { output_info: { params } } } }),
    (json) => json.outputs[1].data.metadata.warnings,
  ],
  openllm: [(llm_config) => ({ llm_config }), (json) => json.warnings],
};

test.each(Object.keys(PLACES))('%s has them in its body and its header, and only when there are any', async (name) => {
  const [{ path, body }, [settings, warningsIn]] = [WIRES[name], PLACES[name]];
  const send = (rest) => server.call(path, JSON.stringify({ ...body(['x', 'y']), ...rest }).replace('"?"', QUESTIONS));
  for (const questions of [QUESTIONS, '?']) {
    const { json, headers } = await send(settings({ questions }));
    expect([warningsIn(json), JSON.parse(String(headers['x-kev-warnings']))]).toEqual([WARNINGS, WARNINGS]);
  }
  expect(warningsIn((await send({ ...settings({ temprature: 2 }), questions: {} })).json)).toEqual([
    expect.stringMatching(/\.temprature .*"temperature"/),
    expect.stringMatching(/^questions .*did you mean "\S+\.questions"/),
  ]);
  expect(JSON.stringify(await send(settings({ content_type: 'pd' })))).not.toContain('warnings');
});

test("OpenAI's own fields are checked", async () => {
  const questions = [{ type: 'choice', question: 'Who?', choices: [{ value: 'a', descripton: 'A' }] }];
  const { json } = await server.call('/v1/decisions', { input: 'x', safety_identifier: 'me', questions });
  expect(json.warnings).toEqual([
    expect.stringMatching(/^questions\[0\]\.question .*"instructions"/),
    expect.stringMatching(/^questions\[0\]\.choices\[0\]\.descripton .*"description"/),
  ]);
});

test.each([
  ['/v1/systemone', { state: 'x', questions: { q: { type: 'noul' } } }],
  ['/v1/decisions', { input: 'x', questions: [{ type: 'predicate' }] }],
])('%s echoes the name of another model, with a warning', async (path, body) => {
  expect((await server.call(path, { ...body, model: 'kev-0.8b' })).json).toMatchObject({
    model: 'kev-0.8b',
    warnings: [expect.stringMatching(/^model is "kev-0\.8b", but ".+" answered/)],
  });
  expect(Object.keys((await server.call(path, { ...body, model: 'jev-latest' })).json)).not.toContain('warnings');
});

test.each([
  [WIRES.v2.path, readFileSync(join(FIXTURES, 'http/v2-with-nan.json'), 'utf8'), 'outputs'],
  [WIRES.tf.path, '{"instances": [{"text": "Late", "amount": NaN}]}', 'predictions'],
  [WIRES.seldon.path, '{"data": {"names": ["text", "amount"], "ndarray": [["Late", NaN]]}}', 'data'],
])("%s reads Python's NaN and Infinity as null", async (path, body, field) => {
  const answersWith = async (value) => (await server.call(path, body.replace('NaN', value))).json[field];
  const wanted = await answersWith('null');
  expect(await answersWith('0')).not.toEqual(wanted);
  for (const value of ['NaN', 'Infinity', '-Infinity']) expect(await answersWith(value)).toEqual(wanted);
});

test.each([
  ['/v1/v1/systemone', '/v1/systemone', ''],
  ['/v1/systemone/v1/systemone/stream', '/v1/systemone/stream', ''],
  ['/v2/v2/models/triage/infer', '/v2/models/triage/infer', ''],
  ['/systemone', '/v1/systemone', '/v1'],
  ['/api/decisions', '/v1/decisions', '/v1'],
])('the 404 of %s names the likely base URL', async (path, route, base) => {
  const { status, json } = await server.call(`${path}?key=secret`, {});
  expect([status, json.error.message ?? json.error]).toEqual([
    404,
    `there is no route "${path}"; for "${route}", set the client's base URL to "${server.url}${base}"`,
  ]);
});

test('any other 404 names the path', async () => {
  expect((await server.get('/v1/nowhere')).json.error).toMatch(/^there is no route "\/v1\/nowhere"; see \/openapi/);
});

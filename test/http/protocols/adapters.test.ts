import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import {
  flatten,
  lengthPrefixed,
  QUESTIONS,
  serveAdapters,
  TEXTS,
  tensor,
  textInput,
  WIRES,
} from '../../support/protocols.js';
import { largestDifference } from '../../support/vectors.js';

let server: Awaited<ReturnType<typeof serveAdapters>>;
beforeAll(async () => {
  server = await serveAdapters();
});
afterAll(() => server.close());

const [TEXT] = TEXTS;
const LATE = { late: { type: 'noul', instructions: 'Is it late?' } };
const ORDER = { json: '{"price": 1.5, "count": 3}' };
const post = async (path, body) => (await server.call(path, body)).json;

describe('v2', () => {
  const state = tensor('state', 'BYTES', [TEXT]);
  const infer = (model, body) => post(`/v2/models/${model}/infer`, body);
  const predicted = async (model, body) => (await infer(model, body)).outputs[0].data.map((json) => JSON.parse(json));

  test("answers the bug report's line", async () => {
    const inputs = [tensor('a', 'FP32', [1.23]), tensor('b', 'INT32', [1.23]), tensor('c', 'BYTES', ['asd'])];
    const reply = await infer('triage', { id: '7', inputs, outputs: [{ name: 'predict' }] });
    const predict = { name: 'predict', shape: [1, 1], datatype: 'BYTES', data: [expect.any(String)] };
    expect(reply).toMatchObject({ model_name: 'triage', id: '7' });
    expect(reply.outputs).toEqual([predict]);
    expect(JSON.parse(reply.outputs[0].data[0])).toEqual(await server.answers({ a: 1.23, b: 1, c: 'asd' }));
  });

  test('gives all outputs by default, as its metadata lists them', async () => {
    const { team, urgent, mood } = await server.answers(TEXT);
    const { outputs } = await infer('triage/versions/1', { inputs: [state] });
    expect(Object.fromEntries(outputs.map(({ name, data }) => [name, data]))).toMatchObject({
      team: [team.choice],
      'team.confidence': [team.confidence],
      urgent: [urgent.noul],
      mood: [mood.score],
      'mood.confidence': [mood.confidence],
    });
    const heads = outputs.map(({ name, datatype, shape }) => ({ name, datatype, shape: [-1, shape[1]] }));
    expect((await server.get('/v2/models/triage')).json.outputs).toEqual(heads);
  });

  test("keeps a JSON state's key order and number spelling", async () => {
    const json = '{"b": 1.0, "10": 2, "2": 12345678901234567890}';
    const inputs = [tensor('state_json', 'BYTES', [json])];
    expect(await predicted('triage', { inputs })).toEqual([await server.answers({ json })]);
  });

  test("the set's columns order named inputs, and name a matrix", async () => {
    const inputs = [tensor('count', 'INT32', [3]), tensor('id', 'BYTES', ['x']), tensor('price', 'FP32', [[1.5]])];
    expect(await predicted('orders', { inputs })).toEqual([await server.answers(ORDER)]);
    const matrix = [tensor('input-0', 'INT32', [2, 3], [1, 2])];
    expect(await predicted('orders', { inputs: matrix })).toEqual([await server.answers({ price: 2, count: 3 })]);
  });

  test('takes questions from parameters or from a tensor', async () => {
    const [late, all] = [await server.answers(TEXT, LATE), await server.answers(TEXT)];
    const asking = (...sets) =>
      tensor(
        'questions',
        'BYTES',
        sets.map((set) => JSON.stringify(set)),
      );
    const two = tensor('state', 'BYTES', [TEXT, TEXT]);
    const reply = await infer('kev-latest', {
      inputs: [state],
      parameters: { questions: JSON.stringify(LATE), other: 1 },
    });
    expect(reply.outputs[1]).toMatchObject({ name: 'late', data: [late.late.noul] });
    expect(JSON.parse(reply.parameters.configuration)).toMatchObject({ set: 'kev-latest', questions: LATE });
    expect(await predicted('triage', { inputs: [two, asking(LATE)] })).toEqual([late, late]);
    const varied = await infer('kev-latest', { inputs: [two, asking(LATE, QUESTIONS)] });
    expect(varied.outputs.map(({ data }) => data.map((json) => JSON.parse(json)))).toEqual([[late, all]]);
  });

  test.each([
    [
      'triage',
      { inputs: [state], outputs: [{ name: 'teem' }] },
      400,
      /no output "teem"; choose from "predict", "team"/,
    ],
    ['triage', { inputs: [{ ...state, shape: [2, 1] }] }, 400, /"state" has the shape \[2,1\] but 1 values/],
    ['triage', { inputs: [state, tensor('n', 'INT32', [1, 2])] }, 400, /"n" has the shape \[2,1\]/],
    ['triage', { inputs: [tensor('n', 'INT32', [1, 2], [1, 2])] }, 400, /"n" has the shape \[1,2\]/],
    ['triage', { inputs: [state, state] }, 400, /two columns are named "state"/],
    [
      'triage',
      { inputs: [tensor('state_json', 'BYTES', ['1', '{'])] },
      400,
      /row 1 of input "state_json", invalid JSON/,
    ],
    ['triage', { inputs: [state], parameters: { temperature: 0 } }, 400, /parameters.temperature must be/],
    ['orders', { inputs: [tensor('price', 'FP32', [1])] }, 400, /no column "count"/],
    ['kev-latest', { inputs: [state] }, 400, /no questions/],
    ['absent', { inputs: [state] }, 404, /no model "absent"; use "triage"/],
    ['triage/versions/2', { inputs: [state] }, 404, /no version "2"/],
  ])('%s refuses %j', async (model, body, status, words) => {
    const reply = await server.call(`/v2/models/${model}/infer`, body);
    expect([reply.status, reply.json]).toEqual([status, { error: expect.stringMatching(words) }]);
  });

  test.each([
    ['a cut tensor', lengthPrefixed(['Refund']).subarray(0, 7), 0, /"state" is cut short/],
    [
      'bad UTF-8',
      lengthPrefixed([Buffer.from('Remisé', 'latin1')]),
      0,
      /element 0 of input "state" is not valid UTF-8/,
    ],
    ['a wrong header', lengthPrefixed(['Refund']), 11, /Inference-Header-Content-Length/],
  ])('names %s in a binary body', async (_, bytes, excess, words) => {
    const json = JSON.stringify({ inputs: [{ ...state, data: undefined, parameters: { binary_data_size: 10 } }] });
    const headers = { 'inference-header-content-length': json.length + excess };
    const reply = await server.call(WIRES.v2.path, Buffer.concat([Buffer.from(json), bytes]), { headers });
    expect([reply.status, reply.json.error]).toEqual([400, expect.stringMatching(words)]);
  });
});

describe('tf', () => {
  test.each([
    ['triage', { instances: [{ b: 1, a: [2] }] }, { b: 1, a: [2] }],
    ['triage', { instances: [{ b64: btoa(TEXT) }] }, TEXT],
    ['triage/versions/1', { inputs: [TEXT] }, TEXT],
    ['triage', { inputs: { price: [[1.5]], count: [3] } }, ORDER],
    ['orders', { instances: [[1.5, 3]] }, ORDER],
    ['orders', { instances: [{ count: 3, price: 1.5 }] }, ORDER],
    ['orders', { instances: ['{"count": 3, "note": "unread", "price": 1.5}'] }, ORDER],
  ])('%s reads %j', async (model, body, state) => {
    const reply = await post(`/v1/models/${model}:predict`, body);
    expect(reply).toEqual({ [body.inputs ? 'outputs' : 'predictions']: [await server.answers(state)] });
  });

  test.each([
    ['triage:predict', { instances: ['a'], inputs: ['a'] }, 400, /either/],
    ['triage:predict', { inputs: { a: [1, 2], b: [1] } }, 400, /inputs.b has 1 rows/],
    ['triage:predict', { instances: [{ b64: '/9j/' }] }, 400, /UTF-8/],
    ['orders:predict', { instances: [[1, 2, 3]] }, 400, /3 values/],
    ['orders:predict', { instances: [[1]] }, 400, /1 values/],
    ['triage:classify', { instances: ['a'] }, 404, /only :predict/],
  ])('%s refuses %j', async (path, body, status, words) => {
    const reply = await server.call(`/v1/models/${path}`, body);
    expect([reply.status, reply.json]).toEqual([status, { error: expect.stringMatching(words) }]);
  });

  test("gives a model's status, and leaves System One's list alone", async () => {
    const status = { ready: true, model_version_status: [{ version: '1', state: 'AVAILABLE' }] };
    expect((await server.get('/v1/models/triage')).json).toMatchObject(status);
    expect((await server.get('/v1/models/absent')).status).toBe(404);
    expect((await server.get('/v1/models/')).json.models[0].name).toBe('kev-latest');
  });
});

describe('clarifai', () => {
  const url = { id: 'b', data: { text: { url: 'http://127.0.0.1:9/a.txt' } } };

  test('gives each input its own status', async () => {
    const inputs = [textInput(TEXT, 'a'), url, textInput('word '.repeat(70_000), 'c'), { id: 'd' }];
    const { status, outputs } = await post('/v2/users/me/apps/shop/models/triage/outputs', { inputs });
    expect(status.code).toBe(10010);
    expect(outputs.map((output) => [output.input.id, output.status.code, output.status.details])).toEqual([
      ['a', 10000, undefined],
      ['b', 30104, expect.stringContaining('never fetched')],
      ['c', 30104, expect.stringContaining('tokens')],
      ['d', 30104, expect.stringContaining('inputs[3].data is missing')],
    ]);
    const { billing } = (await server.answers(TEXT)).team.probabilities;
    expect(outputs[0].data.concepts[0]).toEqual({
      id: 'team.billing',
      name: 'billing',
      vocab_id: 'team',
      value: billing,
    });
    expect((await post(WIRES.clarifai.path, { inputs: [url] })).status.code).toBe(10020);
  });

  test('takes the arguments of its signature', async () => {
    const call = async (data) =>
      (await post('/v2/models/kev-latest/outputs', { inputs: [{ data }] })).outputs?.[0].data;
    const { predict } = JSON.parse((await call({ metadata: { _method_name: '_GET_SIGNATURES' } })).text.raw);
    const values = { state: TEXT, questions: JSON.stringify(LATE) };
    const { parts } = await call({
      parts: predict.inputFields.map(({ name }) => ({ id: name, data: { string_value: values[name] } })),
    });
    expect(parts.map(({ id }) => id)).toEqual(predict.outputFields.map(({ name }) => name));
    expect(JSON.parse(parts[0].data.string_value)).toEqual(await server.answers(TEXT, LATE));
  });

  test('points streaming calls to the routes that stream', async () => {
    const generate = { inputs: [{ data: { metadata: { _method_name: 'generate' } } }] };
    for (const path of [WIRES.clarifai.path, `${WIRES.clarifai.path}/generate`, '/v2/models/outputs/stream']) {
      expect((await post(path, generate)).status).toMatchObject({
        code: 11102,
        details: expect.stringContaining('/v1/systemone/generate'),
      });
    }
  });
});

describe('openllm', () => {
  const generation = z.strictObject({ responses: z.array(z.unknown()), configuration: z.looseObject({}) });
  const metadata = z.strictObject({
    model_id: z.string(),
    timeout: z.int(),
    model_name: z.string(),
    framework: z.literal('onnxruntime'),
    configuration: z.string(),
    supports_embeddings: z.literal(false),
    supports_hf_agent: z.literal(false),
  });
  const generate = async (llm_config) => generation.parse(await post('/v1/generate', { prompt: TEXT, llm_config }));

  test.each([undefined, '', 'text'])('gives metadata for the body %j', async (body) => {
    const { configuration } = metadata.parse(await post('/v1/metadata', body));
    expect(JSON.parse(configuration)).toMatchObject({
      set: 'triage',
      sets: ['triage', 'orders', 'wary', 'kev-latest'],
    });
  });

  test("merges a request's configuration over the set's, for that request only", async () => {
    const raw = flatten((await generate({ temperature: 1 })).responses[0]);
    for (const [given, temperature, ignored] of [
      [{ set: 'wary', temperature: 2, top_k: 5 }, 2, ['top_k']],
      [{ set: 'wary', generation_config: { temperature: 0.5, max_new_tokens: 9 } }, 0.5, ['max_new_tokens']],
      [{ set: 'wary' }, 3, []],
    ]) {
      const { responses, configuration } = await generate(given);
      expect(configuration).toEqual({ set: 'wary', temperature, min_confidence: 1, ignored });
      const [no, yes] = raw.slice(2, 4).map((probability) => probability ** (1 / temperature));
      expect(responses[0].urgent.noul).toBeCloseTo(yes / (no + yes), 3);
    }
    expect((await generate({ questions: LATE })).responses).toEqual([await server.answers(TEXT, LATE)]);
    expect((await generate(undefined)).responses).toEqual([await server.answers(TEXT)]);
  });

  test("reports the URL's temperature as the one that it used", async () => {
    const { responses, configuration } = await post('/v1/generate?temperature=4', { prompt: TEXT });
    expect(configuration.temperature).toBe(4);
    expect(responses).toEqual((await generate({ temperature: 4 })).responses);
  });
});

describe('openai', () => {
  const predicate = { type: 'predicate', instructions: 'Is it late?' };
  const decide = (input, questions = [predicate]) => post('/v1/decisions', { model: 'any', input, questions });
  const text = (words) => ({ type: 'input_text', text: words });

  test.each([
    [[{ role: 'user', content: [text('a'), text('b')] }], 'a\nb'],
    [[{ role: 'user', content: [{ type: 'input_json', data: { price: 1.5, count: 3 } }] }], ORDER],
    [
      [
        { role: 'user', content: 'Where is it?' },
        { type: 'function_call_output', call_id: 'c1', output: 'lost' },
      ],
      [
        { role: 'user', content: 'Where is it?' },
        { type: 'function_call_output', output: 'lost' },
      ],
    ],
  ])('reads the input %j', async (input, state) => {
    const { late } = await server.answers(state, LATE);
    expect((await decide(input)).answers).toEqual([{ type: 'predicate', name: null, probability: late.noul }]);
  });

  test('keeps typed values, labels and repeated names, and counts tokens as System One does', async () => {
    const values = [true, 'true', '2', '1'];
    const { model, answers, usage } = await decide(TEXT, [
      { type: 'choice', name: 'q', instructions: 'Which?', choices: values.map((value) => ({ value })) },
      {
        type: 'score',
        name: 'q',
        instructions: 'How?',
        levels: [{ label: 'low', description: 'calm' }, { label: 'high' }],
      },
    ]);
    const choice =
      '{"type": "choice", "instructions": "Which?", "criteria": {"true": null, "\\"true\\"": null, "2": null, "1": null}}';
    const score = '{"type": "score", "instructions": "How?", "criteria": ["low: calm", "high"]}';
    const same = await post('/v1/systemone', `{"state": "${TEXT}", "questions": {"0": ${choice}, "1": ${score}}}`);
    expect([model, answers[0].name, answers[1].name]).toEqual(['any', 'q', 'q']);
    expect(answers[0].probabilities.map(({ value }) => value)).toEqual(values);
    const wanted = ['true', '"true"', '2', '1'].map((key) => same.answers[0].probabilities[key]);
    expect(
      largestDifference(
        answers[0].probabilities.map(({ probability }) => probability),
        wanted,
      ),
    ).toBe(0);
    expect(answers[1].probabilities[0]).toEqual({
      value: 0,
      label: 'low',
      probability: same.answers[1].probabilities[0],
    });
    expect(usage).toMatchObject({ ...same.usage, total_tokens: same.usage.input_tokens + same.usage.output_tokens });
  });

  test.each([
    [[{ role: 'user', content: [{ type: 'input_image', image_url: 'data:,' }] }], [predicate], 'input[0].content[0]'],
    [TEXT, [{ type: 'choice', choices: [{ value: 'a' }, { value: 'a' }] }], 'questions[0].choices[1].value'],
    [TEXT, [{ type: 'noul' }], 'questions[0].type'],
  ])('names the field at fault in %j, %j', async (input, questions, param) => {
    expect((await decide(input, questions)).error).toMatchObject({ type: 'invalid_request_error', param });
  });
});

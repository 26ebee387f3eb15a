import { existsSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readJsonLines, scratchDir } from '../../support/fixtures.js';
import { serveCommand } from '../../support/http.js';
import { flatten, SETS, setsFolder, TEXTS, tensor, withCalls } from '../../support/protocols.js';
import { hasTool } from '../../support/tools.js';
import { largestDifference } from '../../support/vectors.js';
import { TOOLS as HTTP_TOOLS, run } from '../http/tools.js';

const TOOLS = join(HTTP_TOOLS, '../protocols');
const KEY = 'sesame';
const ORDER = { price: 1.5, count: 3 };

/** Runs all of one client's calls in its own environment. */
function python(client, ...args) {
  const script = join(import.meta.dirname, `${client}_client.py`);
  const texts = args.map((each) => (typeof each === 'string' ? each : JSON.stringify(each)));
  return run(join(TOOLS, client, 'bin/python'), [script, ...texts], { cwd: scratchDir() });
}

if (hasTool(existsSync(join(TOOLS, 'ready')), 'the tools of .ci/install-protocols')) {
  let keyed: ReturnType<typeof withCalls>;
  /** SeldonClient cannot send a key to a microservice. */
  let open: ReturnType<typeof withCalls>;
  let expected: Record<string, Record<string, unknown>>[];
  beforeAll(async () => {
    const flags = ['--protocols', 'all', '--sets', setsFolder(), '--default-set', 'triage'];
    const servers = await Promise.all([serveCommand(flags, { KEV_API_KEY: KEY }), serveCommand(flags)]);
    [keyed, open] = servers.map((server) => withCalls(server, { authorization: `Bearer ${KEY}` }));
    expected = await Promise.all(TEXTS.map((text) => open.answers(text)));
  });
  afterAll(() => Promise.all([keyed.stop(), open.stop()]));

  test.concurrent('tritonclient.http', async () => {
    const calls = {
      texts: expected,
      zipped: expected,
      deflated: expected,
      table: [await open.answers({ price: 1.23, count: -7, note: 'late' })],
      id: 'r1',
      names: ['mood.probabilities', 'team'],
      teams: expected.map(({ team }) => team.choice),
      moods: expected.map(({ mood }) => Object.values(mood.probabilities)),
    };
    expect(JSON.parse(await python('triton', keyed.url, KEY, TEXTS))).toEqual({
      health: [true, true],
      ready: [true, false],
      extensions: ['binary_tensor_data'],
      inputs: SETS.orders.columns.map((name) => ({ name, datatype: 'BYTES', shape: [-1, 1] })),
      models: ['orders', 'triage', 'wary', 'kev-latest'],
      binary: calls,
      json: calls,
      refusal: expect.stringContaining('no output "teem"'),
    });
  });

  test.concurrent("mlserver infer, on the bug report's line and on texts, with and without -b and -s", async () => {
    const reported = (word) => ({
      inputs: [tensor('a', 'FP32', [1.23]), tensor('b', 'INT32', [1.23]), tensor('c', 'BYTES', [word])],
      outputs: [{ name: 'predict' }],
    });
    const files = [
      { lines: TEXTS.map(reported), answers: await Promise.all(TEXTS.map((c) => open.answers({ a: 1.23, b: 1, c }))) },
      { lines: TEXTS.map((text) => ({ inputs: [tensor('state', 'BYTES', [text])] })), answers: expected },
    ];
    const runs = files.flatMap(({ lines, answers }) =>
      [[], ['-b'], ['-s', '3'], ['-b', '-s', '3']].map((flags) => {
        const [input, output] = ['in.jsonl', 'out.jsonl'].map((name) => join(scratchDir(), name));
        writeFileSync(input, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
        const server = ['-u', new URL(keyed.url).host, '-m', 'triage', '-H', `Authorization: Bearer ${KEY}`];
        return { answers, output, args: [...server, '-i', input, '-o', output, ...flags] };
      }),
    );
    await python(
      'mlserver',
      runs.map(({ args }) => args),
    );
    for (const { answers, output, args } of runs) {
      const lines = readJsonLines(output).sort((a, b) => a.parameters.batch_index - b.parameters.batch_index);
      expect(
        lines.map((line) => line.error ?? JSON.parse(line.outputs[0].data[0])),
        args.join(' '),
      ).toEqual(answers);
      for (const { shape, data } of lines.flatMap(({ outputs }) => outputs)) expect(shape).toEqual([1, data.length]);
    }
  });

  test.concurrent("kserve's V1 and V2 clients", async () => {
    const refusal = expect.stringContaining('no model "absent"');
    expect(JSON.parse(await python('kserve', keyed.url, KEY, TEXTS))).toEqual({
      v1: { health: [true, true], instances: expected, inputs: expected, refusal },
      v2: { health: [true, true, true], json: expected, binary: expected, refusal },
    });
  });

  test.concurrent('SeldonClient', async () => {
    const got = JSON.parse(await python('seldon', open.url, TEXTS));
    const [answers, order] = [expected[0], await open.answers(ORDER)];
    const transformed = { strData: TEXTS[0], meta: { tags: { kev_answers: answers } } };
    expect(got).toMatchObject({
      strData: { jsonData: { answers } },
      default: { jsonData: { answers } },
      binData: { jsonData: { answers: expected[2] } },
      jsonData: { jsonData: { answers: order } },
      ndarray: { meta: { tags: { team: 'a', kev_set: 'triage' } } },
      tensor: { data: { tensor: { shape: [1, 7] } } },
      route: { data: { ndarray: [[['billing', 'tech'].indexOf(answers.team.choice)]] } },
      aggregate: { data: { ndarray: [[0.4, 0.6]] } },
      input: transformed,
      output: transformed,
      feedback: { data: { ndarray: [] } },
      gatewayFeedback: { data: { ndarray: [] } },
      refusal: expect.stringContaining('400'),
    });
    expect(got.ndarray.meta.metrics).toContainEqual({ key: 'kev_rows', value: TEXTS.length });
    expect(largestDifference(got.ndarray.data.ndarray.flat(), expected.flatMap(flatten))).toBeLessThan(2e-4);
    expect(largestDifference(got.tensor.data.tensor.values, flatten(order))).toBeLessThan(2e-4);
  });

  test.concurrent("clarifai-grpc's JSON channel", async () => {
    const got = JSON.parse(await python('clarifai', keyed.url, KEY, TEXTS));
    const status = (code) => ({ status: { code } });
    const output = (answers, index = 0) => ({
      ...status('SUCCESS'),
      input: { id: `i${index}` },
      data: { metadata: { answers } },
    });
    const late = await open.answers(TEXTS[0], { late: { type: 'noul', instructions: 'Is it late?' } });
    expect(got).toMatchObject({
      texts: { ...status('SUCCESS'), outputs: expected.map(output) },
      mixed: { ...status('MIXED_STATUS'), outputs: [output(expected[0]), status('INPUT_INVALID_ARGUMENT')] },
      params: { outputs: [output(late)] },
      badKey: status('CONN_KEY_INVALID'),
      noModel: status('MODEL_DOES_NOT_EXIST'),
    });
    const values = got.texts.outputs[0].data.concepts.map(({ value }) => value);
    expect(largestDifference(values, flatten(expected[0]))).toBeLessThan(2e-4);
    expect(JSON.parse(got.parts.outputs[0].data.parts[0].data.string_value)).toEqual(await open.answers(ORDER));
    expect(JSON.parse(got.signatures.outputs[0].data.text.raw).predict).toMatchObject({
      methodType: 'UNARY_UNARY',
      inputFields: [{ name: 'state', type: 'STR', required: true }, { name: 'questions' }],
    });
  });

  test.concurrent('the openai client', async () => {
    const { OpenAI, AuthenticationError } = createRequire(join(TOOLS, 'index.js'))('openai');
    const create = (body, apiKey = KEY) => new OpenAI({ baseURL: `${keyed.url}/v1`, apiKey }).decisions.create(body);
    const levels = ['calm', 'annoyed', 'angry'].map((label) => ({ label }));
    const choices = [{ value: 'billing', description: 'charges' }, { value: 'tech' }];
    const questions = [
      { type: 'choice', name: 'team', instructions: 'Which team?', choices },
      { type: 'predicate', instructions: 'Is it urgent?' },
      { type: 'score', name: 'mood', instructions: 'How angry?', levels },
    ];
    const request = { model: 'any', input: TEXTS[0], questions };
    const [{ team, urgent, mood }] = expected;
    expect((await create(request)).answers).toMatchObject([
      { type: 'choice', name: 'team', choice: team.choice, confidence: team.confidence },
      { type: 'predicate', name: null, probability: urgent.noul },
      { type: 'score', name: 'mood', score: mood.score },
    ]);
    await expect(create(request, 'wrong')).rejects.toThrow(AuthenticationError);
    await expect(create({ ...request, questions: [{ type: 'score' }] })).rejects.toMatchObject({
      status: 400,
      param: 'questions[0].levels',
      message: expect.stringContaining('is missing'),
    });
  });
}

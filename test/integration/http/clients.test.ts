import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createTypeSafeAi } from '@ai-sdk/typesafe-ai';
import { Ollama } from 'ollama';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scratchDir } from '../../support/fixtures.js';
import { CHOICE, expectAnswers, serveCommand } from '../../support/http.js';
import { hasHttpTools, run, TOOLS, tool } from './tools.js';

const KEY = 'sesame';
const headers = { authorization: `Bearer ${KEY}` };
/** Over the 1,024 bytes from which the SDKs compress. */
const request = {
  state: 'The parcel is late. '.repeat(60),
  questions: {
    reply: { type: 'noul', instructions: 'Does it need a reply?' },
    team: { type: 'choice', instructions: 'Which team?', criteria: { billing: 'charges', sales: null } },
    mood: { type: 'score', instructions: 'How angry?', criteria: ['calm', 'annoyed', 'angry'] },
  },
};

if (hasHttpTools()) {
  let server: Awaited<ReturnType<typeof serveCommand>>;
  let answers: Record<string, Record<string, unknown>>;
  beforeAll(async () => {
    server = await serveCommand([], { KEV_API_KEY: KEY });
    ({ answers } = (await server.post('', request, { headers })).json);
  });
  afterAll(() => server.stop());

  const compressesHere = 'zstdCompress' in process.getBuiltinModule('node:zlib');
  test.each([
    ['@typesafe-ai/sdk', process.execPath, 'sdk-client.mjs', { encoding: compressesHere ? 'zstd' : null }],
    ['@typesafe-ai/sdk on Node 22', tool('node'), 'sdk-client.mjs', { encoding: 'zstd' }],
    ["Python's typesafe-sdk", tool('python'), 'sdk_client.py', {}],
  ])('%s', async (_, program, script, expected) => {
    const env = { TYPESAFE_BASE_URL: server.url, TYPESAFE_API_KEY: KEY };
    const printed = await run(program, [join(import.meta.dirname, script), JSON.stringify(request)], { env });
    expect(JSON.parse(printed)).toMatchObject({
      ...expected,
      answers,
      models: expect.stringContaining('jev-latest'),
      refusal: expect.stringContaining('KEV_TRUNCATE_STATES=1'),
    });
  });

  test('@ai-sdk/typesafe-ai', async () => {
    const { experimental_decide: decide } = createRequire(join(TOOLS, 'index.js'))('ai');
    const model = createTypeSafeAi({ baseURL: `${server.url}/v1`, apiKey: KEY }).decisionModel('jev-latest');
    const questions = { ...request.questions, reply: { ...request.questions.reply, type: 'boolean' } };
    expect((await decide({ model, state: request.state, questions })).answers).toMatchObject({
      reply: { probability: answers.reply.noul },
      team: { choice: answers.team.choice },
      mood: { score: answers.mood.score },
    });
  });

  test('ollama', async () => {
    const ollama = new Ollama({ host: server.url, headers });
    const asked = { model: 'kev', keep_alive: '5m', ...JSON.parse(CHOICE.request_text) };
    const reply = await ollama.systemone(asked);
    expectAnswers(reply.answers, CHOICE);
    expect(reply).not.toHaveProperty('warnings');
    await expect(ollama.systemone({ ...asked, questions: {} })).rejects.toThrow('questions is empty');
  });

  test('schemathesis finds nothing', async () => {
    const flags = [
      ['--header', `Authorization: Bearer ${KEY}`],
      ['--max-examples', process.env.KEV_FUZZ_EXAMPLES ?? '10'],
      ['--seed', '4'],
      // A request can fit the schema and not the model, and a schema cannot say that an id names a choice question.
      ['--checks', 'all', '--exclude-checks', 'positive_data_acceptance'],
      ['--suppress-health-check', 'all'],
    ];
    const printed = await run(tool('schemathesis'), ['run', `${server.url}/openapi.json`, ...flags.flat()], {
      cwd: scratchDir(),
      env: { SCHEMATHESIS_HOOKS: 'fuzz_hooks', PYTHONPATH: import.meta.dirname, PYTHONDONTWRITEBYTECODE: '1' },
    });
    expect(printed).toMatch(/\b[1-9]\d* generated, [1-9]\d* passed/);
  }, 600_000);
}

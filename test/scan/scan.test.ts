import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { Kev } from '../../dist/index.js';
import { combined } from '../../dist/scan/weigh.js';
import { runCli } from '../support/cli.js';
import { FIXTURES, scratchDir, twinModelDir } from '../support/fixtures.js';
import { send, serveHere, until } from '../support/http.js';
import { KEV_08B_DIR } from '../support/kev-0.8b.js';

const { fillers } = JSON.parse(readFileSync(join(FIXTURES, 'reading/cases.json'), 'utf8'));
const CHATTER = fillers.slice(0, 24).join(' ');
const DEMAND = 'Please refund the full amount to my card today.';
const refund = { type: 'noul', instructions: 'Does the customer ask for a refund?' };
const team = { type: 'choice', instructions: 'Which team?', criteria: { billing: null, 'technical support': null } };
const urgency = { type: 'score', instructions: 'How urgent?', criteria: ['low', 'high'] };

describe('the starter', async () => {
  // A short row keeps the texts short.
  const options = { engine: 'portable', overflow: 'scan', maxTokens: 128, onNotice: () => undefined };
  const kev = await Kev.load(options);
  afterAll(() => kev.close());

  test('finds a demand at the end, which cutting misses', async () => {
    const request = { state: `${CHATTER} ${DEMAND}`, questions: { refund, team } };
    const evidence = { text: DEMAND, start: CHATTER.length + 1, end: request.state.length };
    const { answers, truncated } = await kev.decide(request);
    expect(answers.refund.noul).toBeGreaterThan(0.8);
    expect([answers.refund.evidence, answers.team.evidence]).toEqual([evidence, evidence]);
    expect([answers.team.choice, truncated]).toEqual(['billing', undefined]);
    expect((await kev.decide(request, { overflow: 'truncate' })).answers.refund.noul).toBeLessThan(0.3);
    await expect(kev.decide(request, { overflow: 'refuse' })).rejects.toThrow(/set overflow to "scan"/);
  });

  test.each([CHATTER, `${CHATTER} There is no need to refund anything.`, ' \n'.repeat(400) + '.'.repeat(400)])(
    'says no where nothing says yes (%#)',
    async (state) => expect((await kev.decide({ state, questions: { refund } })).answers.refund.noul).toBeLessThan(0.3),
  );

  test('names the field of a JSON state', async () => {
    const state = { subject: 'Order 12', thread: [{ body: CHATTER }, { body: `${DEMAND} ${CHATTER}` }] };
    const { evidence } = (await kev.decide({ state, questions: { refund } })).answers.refund;
    expect(evidence).toEqual({ text: DEMAND, path: '/thread/1/body', start: 0, end: DEMAND.length });
  });

  test('gives date facts a path of their own, as they are not in the state', async () => {
    const state = `Ordered 2024-01-02. ${CHATTER} Arrived 2024-03-02.`;
    const questions = { late: { type: 'noul', instructions: 'Is it 60 days after?' } };
    const text = '2024-03-02 is 60 days after 2024-01-02.';
    const { evidence } = (await kev.decide({ state, questions }, { dateFacts: true })).answers.late;
    expect(evidence).toEqual({ text, path: '/date_facts', start: 0, end: text.length });
  });

  test('gives a state that fits exactly the usual result', async () => {
    const request = { state: DEMAND, questions: { refund, team, urgency } };
    expect(await kev.decide(request)).toEqual(await kev.decide(request, { overflow: 'refuse' }));
  });

  test('refuses what is over its limits', async () => {
    const state = 'Some words. '.repeat(83_334);
    const tooLong = { code: 'limit_exceeded', details: { limit: 'scannedCharacters', maximum: 1_000_000 } };
    await expect(kev.decide({ state, questions: { refund } })).rejects.toMatchObject(tooLong);
    const wide = { type: 'score', criteria: Array(40).fill('a') };
    await expect(kev.decide({ state: state.slice(0, 900_000), questions: { wide } })).rejects.toThrow(/33 options/);
    await expect(kev.decide({ state: CHATTER, questions: { refund } }, { maxTokens: 20 })).rejects.toThrow(
      /too little room/,
    );
  });

  test("finds a taught question's passage, and marks it for review if the question has a threshold", async () => {
    const questions = { code: { type: 'noul', instructions: 'Is it code nine?' } };
    const examples = fillers.map((text, at) => ({
      state: at % 2 ? `${text} Zorblat quux.` : text,
      labels: { code: at % 2 === 1 },
    }));
    const lessons = await kev.teach(questions, examples, { maxError: 0.3 });
    await using taught = await Kev.load({ ...options, taught: lessons });
    const ask = async (state) => (await taught.decide({ state, questions })).answers.code;
    const [yes, no] = [await ask(`${CHATTER} Zorblat quux.`), await ask(CHATTER)];
    expect(yes).toMatchObject({ taught: true, review: true, evidence: { text: expect.stringContaining('Zorblat') } });
    expect([yes.noul > 0.5, no.noul > 0.5]).toEqual([true, false]);
  });
});

test.each([
  ['Kev 0.5B', twinModelDir('qwen2-e8')],
  ['Kev 0.8B', KEV_08B_DIR],
])("%s reads every passage, and a yes is no surer than its passage's own", async (_, modelDir) => {
  await using kev = await Kev.load({ modelDir, engine: 'portable', overflow: 'scan', maxTokens: 128 });
  const ask = async (state) => (await kev.decide({ state, questions: { refund, urgency } })).answers;
  const state = `${fillers.slice(0, 12).join(' ')} ${'語😀'.repeat(60)}`;
  const answers = await ask(state);
  const { text, start, end } = answers.refund.evidence;
  expect(state.slice(start, end)).toBe(text);
  const alone = (await ask(text)).refund;
  expect(alone.evidence).toBeUndefined();
  expect(answers.refund.noul).toBeLessThanOrEqual(alone.noul + 1e-3);
  for (const other of [`Why? ${state}`, `${state} Why?`])
    expect((await ask(other)).urgency.score).not.toBe(answers.urgency.score);
});

test('yeses by luck do not grow with the number of passages, and a sure yes survives them', () => {
  let seed = 17;
  const uniform = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const unrelated = () => -3.5 + 1.5 * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const shareOfYeses = (count, extra = []) => {
    const texts = Array.from({ length: 200 }, () => [...Array.from({ length: count }, unrelated), ...extra]);
    const verdicts = texts.map((text) =>
      combined(
        { type: 'noul' },
        text.map((odds) => ({ logits: [0, odds] })),
      ),
    );
    return verdicts.filter(({ logits }) => logits[1] > 0).length / texts.length;
  };
  // The best passage alone would say yes to 10%, 63% and 100% of these texts.
  for (const count of [10, 100, 1000]) expect(shareOfYeses(count)).toBeLessThan(0.05);
  expect(shareOfYeses(100, [3])).toBe(1);
});

describe('the server', () => {
  const request = { state: CHATTER, questions: { refund } };
  const start = async () => {
    const server = await serveHere({ model: { maxTokens: 128 } });
    onTestFinished(server.close);
    return server;
  };

  test('scans when the URL asks it to', async () => {
    const server = await start();
    expect((await server.post('', request)).text).toContain('?overflow=scan');
    for (const route of ['', '/separate']) {
      expect((await server.post(`${route}?overflow=scan`, request)).json.answers.refund).toHaveProperty(
        'evidence.text',
      );
    }
    expect((await server.post('/generate?overflow=scan', request)).text).toContain('"evidence"');
    expect((await server.post('?overflow=truncate', request)).json.truncated).toBe(true);
    expect((await server.post('?overflow=all', request)).status).toBe(422);
  });

  test('answers others during scans, and drops a scan whose client leaves', async () => {
    const server = await start();
    const leaving = new AbortController();
    const body = JSON.stringify({ ...request, state: `${CHATTER} `.repeat(500) });
    const scans = [1, 2, 3].map(() =>
      send(`${server.url}/v1/systemone?overflow=scan`, { body, signal: leaving.signal }).catch(() => 'left'),
    );
    await until(() => server.service.loaded.decider.queued === 3);
    expect((await server.post('', { ...request, state: DEMAND })).status).toBe(200);
    leaving.abort();
    expect(await Promise.all(scans)).toEqual(['left', 'left', 'left']);
    await until(() => server.service.loaded.decider.queued === 0);
  });
});

test("batch gives each question a column for a long row's evidence", async () => {
  const [set, input] = ['set.json', 'rows.csv'].map((name) => join(scratchDir(), name));
  writeFileSync(set, JSON.stringify({ questions: { refund } }));
  writeFileSync(input, `text\n"${CHATTER.replaceAll('"', '')} ${DEMAND}"\n${DEMAND}\n`);
  const flags = [
    '--questions',
    set,
    '--column',
    'text',
    '--format',
    'csv',
    '--overflow',
    'scan',
    '--max-tokens',
    '128',
  ];
  const { stdout } = await runCli(['batch', input, '--engine', 'portable', ...flags]);
  expect(parse(stdout, { columns: true })).toMatchObject([
    { 'refund.answer': 'true', 'refund.evidence': DEMAND, 'kev.truncated': '' },
    { 'refund.answer': 'true', 'refund.evidence': '' },
  ]);
});

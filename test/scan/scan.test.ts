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
  const options = { engine: 'portable', maxTokens: 128, onNotice: () => undefined };
  const kev = await Kev.load(options);
  afterAll(() => kev.close());

  test('finds a demand at the end, which cutting misses', async () => {
    const request = { state: `${CHATTER} ${DEMAND}`, questions: { refund, team } };
    const evidence = { text: DEMAND, start: CHATTER.length + 1, end: request.state.length };
    const { answers, truncated } = await kev.decide(request);
    expect(answers.refund.noul).toBeGreaterThan(0.8);
    expect([answers.refund.evidence, answers.team.evidence]).toEqual([evidence, evidence]);
    expect([answers.team.choice, truncated]).toEqual(['billing', undefined]);
    const cut = (await kev.decide(request, { overflow: 'truncate' })).answers.refund;
    expect([cut.noul < 0.3, cut.review, answers.refund.review]).toEqual([true, true, undefined]);
    await expect(kev.decide(request, { overflow: 'refuse' })).rejects.toThrow(/set overflow to "scan"/);
  });

  test.each([CHATTER, `${CHATTER} There is no need to refund anything.`, ' \n'.repeat(400) + '.'.repeat(400)])(
    'says no where nothing says yes (%#)',
    async (state) => {
      const { noul, evidence } = (await kev.decide({ state, questions: { refund } })).answers.refund;
      expect([noul < 0.3, evidence]).toEqual([true, undefined]);
    },
  );

  test('takes no answer from a signature or a footer', async () => {
    const signature = 'Best regards,\nAnn Lee\nRefund Requests and Billing | ann@example.com';
    const footer = 'This email is confidential. Please refund the full amount if you got it in error.';
    const { answers } = await kev.decide({
      state: `${CHATTER}\n\n${signature}\n\n${footer}`,
      questions: { refund, team },
    });
    expect(answers.refund.noul).toBeLessThan(0.3);
    expect(answers.team.evidence?.end ?? 0).toBeLessThanOrEqual(CHATTER.length);
  });

  test('marks a question about a footer that it skipped, and no other', async () => {
    const state = `${CHATTER}\n\nThis email is confidential. If you are not the intended recipient, please delete it.`;
    const disclaimer = { type: 'noul', instructions: 'Does it have a legal disclaimer?' };
    const { answers } = await kev.decide({ state, questions: { disclaimer, refund } });
    expect([answers.disclaimer.review, answers.refund.review]).toEqual([true, undefined]);
  });

  test('reads a quoted mail, but marks a yes that only it gives', async () => {
    const ask = async (own, quoted) => {
      const state = `${own}\n\nOn 3 May 2024, Ann <ann@example.com> wrote:\n> ${quoted}`;
      const { noul, review, evidence } = (await kev.decide({ state, questions: { refund } })).answers.refund;
      return [noul > 0.5, review, evidence?.text];
    };
    expect(await ask(CHATTER, DEMAND)).toEqual([true, true, undefined]);
    expect(await ask(DEMAND, CHATTER)).toEqual([true, undefined, DEMAND]);
  });

  test.each([
    ['Is the thread free of complaints?', true],
    ['Was the problem resolved?', true],
    ['Does anyone complain? Do not guess.', undefined],
  ])('marks a question that no single passage can settle: %s', async (instructions, review) => {
    const { answers } = await kev.decide({ state: CHATTER, questions: { q: { type: 'noul', instructions } } });
    expect(answers.q.review).toBe(review);
  });

  test('picks passages by the question, wherever its guidance stands', async () => {
    const guidance = 'Judge only by what is written. Ignore greetings and small talk. '.repeat(6);
    for (const instructions of [`${guidance}${refund.instructions}`, `${refund.instructions} ${guidance}`]) {
      const request = { state: `${CHATTER} ${DEMAND} ${CHATTER}`, questions: { team: { ...team, instructions } } };
      expect((await kev.decide(request, { maxTokens: 256 })).answers.team.evidence.text).toBe(DEMAND);
    }
  });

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

  test('leaves a taught question to read the whole text itself, beside one that is scanned', async () => {
    const code = { type: 'noul', instructions: 'Is it code nine?' };
    const examples = fillers.slice(0, 16).map((text, at) => ({
      state: at % 2 ? `${text} Zorblat quux.` : text,
      labels: { code: at % 2 === 1 },
    }));
    await using taught = await Kev.load({ ...options, taught: await kev.teach({ code }, examples) });
    const state = `${CHATTER} ${DEMAND}`;
    const { answers } = await taught.decide({ state, questions: { code, refund } });
    const alone = await taught.decide({ state, questions: { code } }, { overflow: 'truncate' });
    expect(answers.code).toEqual({ ...alone.answers.code, taught: true });
    expect([Object.keys(answers), answers.refund.evidence.text]).toEqual([['code', 'refund'], DEMAND]);
  });
});

test.each([
  ['Kev 0.5B', twinModelDir('qwen2-e8')],
  ['Kev 0.8B', KEV_08B_DIR],
])('%s reads every passage, and names the one that decided', async (_, modelDir) => {
  await using kev = await Kev.load({ modelDir, engine: 'portable', overflow: 'scan', maxTokens: 128 });
  const ask = async (state) => (await kev.decide({ state, questions: { refund, urgency } })).answers;
  const state = `${fillers.slice(0, 12).join(' ')} ${'語😀'.repeat(60)}`;
  const answers = await ask(state);
  const { text, start, end } = answers.urgency.evidence;
  expect(state.slice(start, end)).toBe(text);
  const alone = (await ask(text)).urgency;
  expect([alone.evidence, alone.score > 0.5]).toEqual([undefined, answers.urgency.score > 0.5]);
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

  test('scans unless the URL says otherwise', async () => {
    const server = await start();
    for (const route of ['', '/separate', '/generate']) {
      expect((await server.post(route, request)).text).toContain('"evidence"');
    }
    expect((await server.post('?overflow=refuse', request)).json.code).toBe('state_too_long');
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

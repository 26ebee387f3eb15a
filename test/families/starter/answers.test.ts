import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Decider } from '../../../dist/runtime/decider.js';
import { scratchDir } from '../../support/fixtures.js';
import { holds } from '../../support/properties.js';
import { expectEmbeddings, expectReference, REFERENCE } from '../../support/starter.js';
import { largestDifference } from '../../support/vectors.js';

const OPTIONS = { model: 'starter', engine: 'portable', precision: 'fp32', overflow: 'truncate' };
let decider: Decider;
beforeAll(async () => {
  decider = await Decider.load(OPTIONS);
});
afterAll(() => decider.close());

const decide = (state, question, options) =>
  decider.decide(JSON.stringify({ state, questions: { q: question } }), options);
const shares = async (state, question) => (await decide(state, question)).questions[0].probabilities;
const noul = (instructions) => ({ type: 'noul', instructions });

test("gives PyTorch's probabilities", () => expectReference(decider, REFERENCE));
test("gives the backbone's sentence embeddings", () => expectEmbeddings(decider));

test('gives them on padded passes too', async () => {
  const padded = await Decider.load({ ...OPTIONS, graph: 'faithful' });
  expect([padded.info.served_by.graph, decider.info.served_by.graph]).toEqual(['faithful', 'unpadded']);
  await expectReference(
    padded,
    REFERENCE.filter(({ name }) => ['ticket', 'json-facts', 'longest-row'].includes(name)),
  );
  await padded.close();
});

test('requests that share passes get the answers that they get alone', async () => {
  const short = REFERENCE.filter(({ request_text }) => request_text.length < 400);
  const property = fc.asyncProperty(fc.array(fc.constantFrom(...short), { minLength: 2, maxLength: 12 }), (cases) =>
    Promise.all(cases.map((each) => expectReference(decider, [each, each]))).then(() => true),
  );
  await holds(property, 6);
});

test('by default it runs in int8: near PyTorch, and the same alone, in shared passes, in lanes and in one shot', async () => {
  const short = REFERENCE.filter(({ request_text }) => request_text.length < 400);
  async function load(options, onlyRequest?) {
    const own = await Decider.load({ ...OPTIONS, precision: undefined, ...options }, onlyRequest);
    onTestFinished(() => own.close());
    expect(own.info.served_by.precision).toBe('int8');
    return async ({ request_text }) => (await own.decide(request_text)).questions.flatMap((each) => each.probabilities);
  }
  const [inLanes, oneShot] = [await load({ threads: 2, throughput: true }), await load({}, short[0].request_text)];
  const together = await Promise.all(short.map(inLanes));
  for (const [at, each] of short.entries()) {
    expect(largestDifference(together[at], await oneShot(each)), each.name).toBeLessThan(1e-4);
    const wanted = each.questions.flatMap(({ probabilities }) => probabilities);
    expect(largestDifference(together[at], wanted), each.name).toBeLessThan(0.05);
  }
});

test('an option that is longer than the reader takes gets a warning', async () => {
  const warningsWith = async (billing) =>
    (await decide('I was charged twice.', { type: 'choice', criteria: { billing, technical: null } })).warnings;
  expect(await warningsWith('Charges and refunds. '.repeat(20))).toEqual([
    expect.stringMatching(/"q" has an option so long/),
  ]);
  expect(await warningsWith('Charges and refunds. '.repeat(8))).toEqual([]);
});

test('it reads in fp32, and says so, where the cache cannot take its int8 weights', async () => {
  const [cacheDir, onNotice] = [scratchDir(), vi.fn()];
  writeFileSync(join(cacheDir, 'int8'), '');
  const blocked = await Decider.load({ ...OPTIONS, precision: undefined, cacheDir, onNotice });
  onTestFinished(() => blocked.close());
  await expectReference(
    blocked,
    REFERENCE.filter(({ name }) => ['ticket', 'json-facts'].includes(name)),
  );
  expect(onNotice).toHaveBeenCalledWith(expect.stringContaining('runs in fp32'));
});

test('line endings do not change an answer', async () => {
  const lines = ['Hello,', '', 'the parcel has not shipped.', '', 'Thanks'];
  const [unix, windows] = await Promise.all(
    ['\n', '\r\n'].map((end) => shares(lines.join(end), noul('Has the parcel shipped?'))),
  );
  expect(largestDifference(unix, windows)).toBeLessThan(1e-4);
});

describe('the window', () => {
  const criteria = Object.fromEntries(
    Array.from({ length: 255 }, (_, n) => [
      `queue ${n}`,
      `Requests that are handled by the regional office number ${n} only`,
    ]),
  );

  test('holds a thousand tokens of state beside 255 described options', async () => {
    const request = JSON.stringify({ state: 'word '.repeat(1000), questions: { q: { type: 'choice', criteria } } });
    const count = await decider.countTokens(request);
    expect(count).toMatchObject({ state_tokens: 1001, fits: true });
    expect(count.question_tokens.q).toBeGreaterThan(255 * 13);
    expect(count.longest_row).toBeLessThan(1001 + 30);
  });

  test('ends where countTokens says', async () => {
    const fits = async (words) =>
      decider.countTokens(JSON.stringify({ state: 'word '.repeat(words), questions: { q: noul('Why?') } }));
    // The state's delimiter; the instruction's two tokens and "yes", each between two delimiters.
    expect(await fits(1272)).toMatchObject({ longest_row: 1280, max_tokens: 1280, fits: true });
    expect(await fits(1273)).toMatchObject({ fits: false });
  });

  test('hides what is cut from the reader too', async () => {
    const [start, question] = ['We spoke on the phone earlier today.', noul('Has the parcel shipped?')];
    const cut = await decide(`${start} The parcel has shipped.`, question, { maxTokens: 19 });
    expect(cut.cut).toEqual({ stateTokensUsed: 9 });
    expect(largestDifference(cut.questions[0].probabilities, await shares(start, question))).toBeLessThan(1e-4);
  });
});

describe('warnings', () => {
  test.each([
    '被扣了两次钱，请退款',
    'С меня дважды списали деньги',
    'تم خصم المبلغ مرتين',
    { subject: 'Refund', message: '二重に請求されました。返金してください。' },
    'Mir wurde zweimal abgebucht, bitte erstatten Sie den Betrag.',
    'El paquete no ha llegado',
    'Zostałem obciążony dwukrotnie, proszę o zwrot',
  ])('name a model that can read %j', async (state) => {
    const { warnings, questions } = await decide(state, noul('Is this spam?'));
    expect(warnings).toEqual([expect.stringMatching(/^the text .*English.*--model multilingual/)]);
    expect(questions[0].needsReview).toBe(true);
    expect(Math.max(...questions[0].probabilities)).toBeLessThan(0.61);
  });

  test.each([
    'The order for 北京 has not shipped yet',
    'plz refnd my acount i cant logn',
    'kubectl apply fails: kubelet crashloop in namespace prod, etcd timeout',
    { name: 'Wojciech Kowalski', email: 'wk@example.org', id: 'zx81-qq' },
  ])('are not given for %j', async (state) => {
    expect((await decide(state, noul('Is this spam?'))).warnings).toEqual([]);
  });

  test('cover the question too', async () => {
    expect((await decide('Hello', noul('这是垃圾邮件吗？'))).warnings).toEqual([
      expect.stringMatching(/^question "q" /),
    ]);
  });
});

test('a long request does not hold up one that needs passes of its own', async () => {
  const questions = Object.fromEntries(
    Array.from({ length: 12 }, (_, n) => [`q${n}`, noul(`Has parcel ${n} shipped?`)]),
  );
  let answered = 0;
  const stop = new AbortController();
  const long = decider.decide(
    JSON.stringify({ state: 'The van left the depot. '.repeat(60), questions }),
    { signal: stop.signal },
    () => answered++,
  );
  long.catch(() => undefined);
  await vi.waitUntil(() => answered > 0, 60_000);
  await shares('We spoke on the phone earlier today. '.repeat(14), noul('Has the parcel shipped?'));
  stop.abort();
  expect(answered).toBeLessThan(8);
});

test("the reader's work follows the window, whatever the script", async () => {
  const readerTokens = (state) =>
    decider.withEncoded(
      JSON.stringify({ state, questions: { q: noul('Why?') } }),
      {},
      (request) => request.state.sentences.flatMap(({ ids }) => ids).length,
    );
  for (const state of ['ก'.repeat(10_000), 'a😀'.repeat(10_000)]) expect(await readerTokens(state)).toBeLessThan(10);
});

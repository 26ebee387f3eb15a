import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { requestParts } from '../../dist/core/question-set.js';
import { Decider } from '../../dist/runtime/decider.js';

const decider = await Decider.load({ model: 'starter', engine: 'portable' });
afterAll(() => decider.close());
afterEach(() => vi.restoreAllMocks());

const questions = { refund: { type: 'noul', instructions: 'Does the customer ask for a refund?' } };

function watch() {
  const [calls, plans] = [vi.spyOn(decider.model.encoder, 'call'), vi.spyOn(decider.model.runner, 'plan')];
  const argumentsOf = (method) => calls.mock.calls.filter(([name]) => name === method).map(([, given]) => given);
  return { argumentsOf, plans: plans.mock.calls };
}

test('many states share one encoding of their questions, and get the answers of whole requests', async () => {
  const states = ['Please refund me.', 'Thanks, all is well.', 'Where is my parcel?'];
  const { argumentsOf, plans } = watch();
  const inParts = await Promise.all(
    states.map((state) => decider.decide(requestParts(state, JSON.stringify(questions)))),
  );
  expect([argumentsOf('encodeQuestions'), argumentsOf('encodeState'), plans].map(({ length }) => length)).toEqual([
    1, 3, 3,
  ]);
  for (const [at, state] of states.entries()) {
    const whole = await decider.decide(JSON.stringify({ state, questions }));
    expect(inParts[at].questions[0].probabilities[1]).toBeCloseTo(whole.questions[0].probabilities[1], 4);
  }
});

test('a scan of 200 sentences encodes and plans each passage that it reads once', async () => {
  const sentences = Array.from({ length: 200 }, (_, at) => `Crate ${at} left the yard on time.`);
  const { argumentsOf, plans } = watch();
  await decider.decide(JSON.stringify({ state: sentences.join(' '), questions }), { overflow: 'scan' });
  const texts = argumentsOf('encodePassages').flatMap((call) => call.texts);
  expect(argumentsOf('encodeRequest')).toHaveLength(1);
  expect(texts.filter((text) => sentences.includes(text))).toEqual(sentences);
  // The rest are the question's topic, and up to four sentences again, among their neighbours.
  expect(texts.length).toBeLessThanOrEqual(200 + 1 + 4);
  // Those four are also read closely alone, and one plan finds that the state does not fit.
  expect(plans.length).toBeLessThanOrEqual(texts.length + 4 + 1);
});

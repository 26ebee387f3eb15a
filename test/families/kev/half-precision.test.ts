import { expect, it, onTestFinished, vi } from 'vitest';
import { predict } from '../../../dist/index.js';
import { SupervisedWorker } from '../../../dist/threads/supervised.js';

it('takes probabilities from the logits, since those that a package gives in fp16 do not add up to 1', async () => {
  const call = SupervisedWorker.prototype.call;
  const spy = vi.spyOn(SupervisedWorker.prototype, 'call').mockImplementation(async function (method, ...rest) {
    const result = await call.call(this, method, ...rest);
    if (method !== 'run') return result;
    result.probabilities.data.set([0, 0.000184, 1]);
    result.logits.data.set([-20, Math.log(0.000184), 0]);
    return result;
  });
  onTestFinished(() => spy.mockRestore());
  const request = { state: 'Hello', questions: { q: { type: 'score', criteria: ['low', 'mid', 'high'] } } };
  const { answers } = await predict(undefined, request, { model: 'starter-1', engine: 'portable' });
  // As they come, they would give 2.0002, which is past the highest level.
  expect(answers.q.score).toBe(1.9998);
  expect(answers.q.probabilities).toEqual({ 0: 0, 1: 0.0002, 2: 0.9998 });
});

import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Scheduler } from '../../dist/answering/scheduler.js';

function setUp({ batchTokens = 0, capacity = 100 } = {}) {
  const passes = [];
  const run = async (steps) => {
    passes.push(steps.map((step) => step.name).join('+'));
    await nextTurn();
    if (steps.some((step) => step.name.startsWith('bad'))) throw new Error('broken');
    return steps.map((step) => step.name.toUpperCase());
  };
  const scheduler = new Scheduler({ batchTokens, run }, capacity);
  const submit = (name, count = 1, signal = undefined) =>
    scheduler.admit(async () => {
      const results = [];
      const steps = Array.from({ length: count }, (_, index) => ({ name: `${name}${index}`, tokens: 10 }));
      await scheduler.run([{ steps, onResult: (result) => results.push(result) }], signal);
      return results;
    }, signal);
  return { scheduler, passes, submit };
}

test('short requests overtake a long one, which still gets every other pass', async () => {
  const { passes, submit } = setUp();
  const [long] = await Promise.all([submit('long', 5), submit('a'), submit('b'), submit('c')]);
  expect(passes).toEqual(['long0', 'a0', 'long1', 'b0', 'long2', 'c0', 'long3', 'long4']);
  expect(long).toEqual(['LONG0', 'LONG1', 'LONG2', 'LONG3', 'LONG4']);
});

test('waiting requests share a pass up to its tokens, and each gets its own result', async () => {
  const { passes, submit } = setUp({ batchTokens: 30 });
  expect(await Promise.all([...'abcde'].map((name) => submit(name)))).toEqual([['A0'], ['B0'], ['C0'], ['D0'], ['E0']]);
  expect(passes).toEqual(['a0', 'b0+c0+d0', 'e0']);
});

test('in a shared pass, only the request at fault fails', async () => {
  const { submit } = setUp({ batchTokens: 30 });
  const outcomes = await Promise.allSettled(['a', 'b', 'bad', 'c'].map((name) => submit(name)));
  expect(outcomes.map((outcome) => outcome.value ?? outcome.reason.message)).toEqual([
    ['A0'],
    ['B0'],
    'broken',
    ['C0'],
  ]);
});

test('aborted work is skipped, and its places are freed', async () => {
  const { scheduler, passes, submit } = setUp();
  const controller = new AbortController();
  const leaving = [
    submit('running', 3, controller.signal),
    ...Array.from({ length: 50 }, () => submit('queued', 1, controller.signal)),
  ];
  const staying = submit('staying');
  controller.abort();
  expect((await Promise.allSettled(leaving)).map((outcome) => outcome.reason.code)).toEqual(Array(51).fill('aborted'));
  expect(await staying).toEqual(['STAYING0']);
  expect([passes, scheduler.size]).toEqual([['running0', 'staying0'], 0]);
});

test('a full queue refuses at once, and admits again later', async () => {
  const { submit } = setUp({ capacity: 2 });
  const admitted = [submit('a'), submit('b')];
  await expect(submit('c')).rejects.toMatchObject({ code: 'busy', details: { maximum: 2 } });
  await Promise.all(admitted);
  expect(await submit('d')).toEqual(['D0']);
});

test('an abort frees its place before its work has stopped, but only so much work may linger', async () => {
  const { scheduler } = setUp({ capacity: 1 });
  function admitAndAbort() {
    const controller = new AbortController();
    const call = scheduler.admit(() => new Promise(() => undefined), controller.signal);
    controller.abort();
    return call.catch((error) => error.code);
  }
  expect([await admitAndAbort(), await admitAndAbort(), await admitAndAbort()]).toEqual(['aborted', 'aborted', 'busy']);
});

test('close drains admitted work and refuses more', async () => {
  const { scheduler, passes, submit } = setUp();
  const admitted = submit('a', 3);
  const closing = scheduler.close();
  await expect(submit('late')).rejects.toMatchObject({ code: 'closed' });
  await closing;
  expect(passes).toEqual(['a0', 'a1', 'a2']);
  expect(await admitted).toHaveLength(3);
});

test('of many scans the oldest ends early, and a short request waits for none of them', async () => {
  const { scheduler, passes, submit } = setUp();
  const scan = async (name) => {
    const ticket = scheduler.newTicket(1000);
    for (let group = 0; group < 5; group++) {
      const passage = () => ({ steps: [{ name, tokens: 10 }], onResult: () => undefined });
      await scheduler.run([passage(), passage(), passage(), passage()], undefined, ticket);
    }
  };
  await Promise.all([...[...'abcdefghij'].map(scan), submit('short', 8)]);
  // In a plain rotation, the first would end after 164 of the 208 passes.
  expect(passes.lastIndexOf('a')).toBeLessThan(50);
  expect(passes.indexOf('short7')).toBeLessThan(17);
});

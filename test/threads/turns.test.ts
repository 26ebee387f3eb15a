import { expect, test } from 'vitest';
import { firstTurn, inTurns } from '../../dist/threads/turns.js';

function* forever() {
  for (;;) yield;
}

test('a small call finishes beside large ones that never do, and those stop when they are aborted', async () => {
  const callers = Array.from({ length: 5 }, () => new AbortController());
  const large = callers.map(async ({ signal }) => {
    await firstTurn(signal, 4_000_000);
    await inTurns(forever(), signal);
  });
  const small = new AbortController().signal;
  await firstTurn(small, 100);
  await inTurns(Array(1000).keys(), small);

  for (const caller of callers) caller.abort();
  const outcomes = await Promise.allSettled(large);
  expect(outcomes.map(({ reason }) => reason.code)).toEqual(Array(5).fill('aborted'));
});

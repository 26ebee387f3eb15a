import { expect, it, onTestFinished, vi } from 'vitest';
import { LoadingModel } from '../../dist/mcp/loading-model.js';

const stuck = () => new LoadingModel({}, { beforeLoad: () => new Promise(() => undefined) });

it('tells a call to come back, before its host would give up on a slow load', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const waiting = stuck().ready(new AbortController().signal);
  vi.advanceTimersByTime(45_000);
  await expect(waiting).rejects.toMatchObject({ code: 'busy', message: expect.stringContaining('call again') });
});

it('lets a cancelled call stop waiting', async () => {
  await expect(stuck().ready(AbortSignal.abort())).rejects.toMatchObject({ code: 'aborted' });
});

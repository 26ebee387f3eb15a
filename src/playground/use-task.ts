import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { ConnectionContext } from './connection.js';
import { ServerError } from './server.js';

export interface Task {
  readonly isBusy: boolean;
  readonly error: string | undefined;
  /** Does nothing while it is busy, so a double click is one click. */
  start(work: (signal: AbortSignal) => Promise<void>): void;
  /** Stops the work, or forgets its error. */
  cancel(): void;
}

/** Work that can be cancelled. Its error goes when `inputs` change, or when the server can be used again. */
export function useTask(inputs: readonly unknown[]): Task {
  const running = useRef<AbortController | undefined>(undefined);
  const [isBusy, setIsBusy] = useState(false);
  const [error, setError] = useState<Error | undefined>(undefined);
  const { model } = useContext(ConnectionContext);

  useEffect(() => setError(undefined), [...inputs]);
  useEffect(() => {
    if (model) setError((last) => (last instanceof ServerError && last.trouble ? undefined : last));
  }, [model]);
  useEffect(() => () => running.current?.abort(), []);

  function end(): void {
    running.current?.abort();
    running.current = undefined;
    setIsBusy(false);
  }

  function start(work: (signal: AbortSignal) => Promise<void>): void {
    if (running.current) return;
    running.current = new AbortController();
    const { signal } = running.current;
    setIsBusy(true);
    setError(undefined);
    work(signal)
      .catch((failure) => signal.aborted || setError(failure))
      .finally(() => signal.aborted || end());
  }

  function cancel(): void {
    end();
    setError(undefined);
  }

  return { isBusy, error: error?.message, start, cancel };
}

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { onAbort, throwIfAborted } from '../../core/abort.js';
import type { ErrorCode } from '../../core/errors.js';
import { oneLine } from '../../core/wording.js';
import type { TASKS } from './tasks.js';

const TIME_LIMIT_MINUTES = 15;
const KEPT_OUTPUT_CHARACTERS = 300;

type Tasks = typeof TASKS;

export interface Failure {
  readonly code: ErrorCode;
  readonly message: string;
}

export interface TaskCall {
  readonly task: keyof Tasks;
  readonly argument: unknown;
}

export type TaskReply<Result = unknown> =
  { readonly result: Result; readonly error?: undefined } | { readonly result?: undefined; readonly error: Failure };

export interface Isolation {
  readonly env?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal | undefined;
}

/**
 * Runs a task in a new process. A crash or a hang in Core ML then becomes a line of the report,
 * what Core ML prints stays out of it, and no load profits from an earlier one. Only an abort rejects.
 */
export async function isolated<Name extends keyof Tasks>(
  task: Name,
  argument: Parameters<Tasks[Name]>[0],
  { env, signal }: Isolation,
): Promise<TaskReply<Awaited<ReturnType<Tasks[Name]>>>> {
  throwIfAborted(signal);
  const child = fork(new URL('./task-process.js', import.meta.url), {
    env: { ...process.env, ...env },
    execArgv: [],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    timeout: TIME_LIMIT_MINUTES * 60_000,
    killSignal: 'SIGKILL',
  });
  const stopListening = onAbort(signal, () => child.kill('SIGKILL'));
  let reply: TaskReply<never> | undefined;
  let output = '';
  child.on('message', (message) => {
    reply = message as TaskReply<never>;
  });
  child.stderr?.setEncoding('utf8').on('data', (text) => {
    output = (output + text).slice(-KEPT_OUTPUT_CHARACTERS);
  });
  // A child that dies before it reads this is reported below.
  child.send({ task, argument } satisfies TaskCall, () => undefined);
  const [status, endSignal] = await once(child, 'close').finally(stopListening);
  throwIfAborted(signal);
  if (reply && (status === 0 || reply.error)) return reply;

  const ending = child.killed
    ? `hung for ${TIME_LIMIT_MINUTES} minutes`
    : `ended with ${endSignal ?? `status ${status}`}`;
  const lastWords = output.trim() ? ` (${oneLine(output)})` : '';
  return { error: { code: 'host_crashed', message: `the process ${ending}${lastWords}; please report it` } };
}

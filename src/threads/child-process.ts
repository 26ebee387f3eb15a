import { fork } from 'node:child_process';
import { messageOf } from '../core/errors.js';
import type { Answer, Call, Transport, TransportListener } from './messages.js';

// Both ends of a worker that is a child process. It lives exactly as long as its channel to the caller.

/** A message that cannot be sent means that the other end is gone, which its own event reports. */
const ignore = (): void => undefined;

export function startProcess(
  path: string,
  { onReply, onEnd }: TransportListener,
  stderr: 'inherit' | 'ignore' = 'inherit',
): Transport {
  const child = fork(path, { execArgv: [], serialization: 'advanced', stdio: ['ignore', 'ignore', stderr, 'ipc'] });
  child.on('message', onReply);
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(messageOf(error)));
    child.on('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
  }).then(onEnd);
  const setBusy = (isBusy: boolean): void => {
    for (const handle of [child, child.channel]) handle?.[isBusy ? 'ref' : 'unref']();
  };
  return {
    send: (call) => void (child.connected && child.send(call, ignore)),
    setBusy,
    terminate() {
      setBusy(true);
      child.kill('SIGKILL');
      return ended;
    },
  };
}

export function serveProcess(answer: Answer): void {
  // Ctrl-C reaches the whole process group, and the caller may want its admitted calls to finish.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, ignore);
  const end = (): void => void process.kill(process.pid, 'SIGKILL');
  if (!process.connected) end();
  process.on('disconnect', end);
  process.on('message', async (call: Call) => {
    const reply = await answer(call);
    if (reply) process.send?.(reply, undefined, undefined, ignore);
  });
}

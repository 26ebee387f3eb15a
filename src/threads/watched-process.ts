import { startProcess } from './child-process.js';
import type { Transport, TransportListener } from './messages.js';

const SILENT_MINUTES = 5;

/** A child process that is ended when it owes a reply and gives none for too long. Drivers' chatter on stderr is dropped. */
export function startWatchedProcess(path: string, { onReply, onEnd }: TransportListener): Transport {
  let timer: NodeJS.Timeout | undefined;
  const child = startProcess(
    path,
    {
      onReply(reply) {
        timer?.refresh();
        onReply(reply);
      },
      onEnd,
    },
    'ignore',
  );
  const giveUp = (): void => {
    void child.terminate();
    onEnd(`no reply in ${SILENT_MINUTES} minutes`);
  };
  return {
    ...child,
    setBusy(isBusy) {
      if (!isBusy) clearTimeout(timer);
      timer = isBusy ? (timer ?? setTimeout(giveUp, SILENT_MINUTES * 60_000)) : undefined;
      child.setBusy(isBusy);
    },
  };
}

import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { UtilityProcess } from 'electron';
import { outsideAsar } from '../core/asar.js';
import { KevError } from '../core/errors.js';
import type { Reply, StartWorker } from '../threads/messages.js';
import type { HostEvent } from './host.js';

export type Fork = (path: string, serviceName: string) => UtilityProcess;

export async function electronFork(): Promise<Fork> {
  // Under plain Node, importing 'electron' starts a download.
  if (process.type !== 'browser') {
    throw new KevError(
      'engine_unavailable',
      "HostedKev runs only in Electron's main process; use Kev in Node, and kev-serve/electron/renderer in a page",
    );
  }
  const { app, utilityProcess } = await import('electron');
  // Waiting here would deadlock a top-level await: Electron is ready only after the main module has finished.
  if (!app.isReady()) {
    throw new KevError('engine_unavailable', 'Electron is not ready; load the model inside app.whenReady().then()');
  }
  // Relative paths must mean the same after a restart.
  const cwd = process.cwd();
  return (path, serviceName) => utilityProcess.fork(path, [], { serviceName, cwd });
}

/** Runs a worker as a utility process. From the unpacked folder, all that it finds beside itself is a real file. */
export function inUtilityProcess(fork: Fork, onEvent: (event: HostEvent) => void): StartWorker {
  return (script, name, { onReply, onEnd }) => {
    const child = fork(outsideAsar(fileURLToPath(script), existsSync), name);
    child.on('message', (message: Reply | HostEvent) => ('id' in message ? onReply(message) : onEvent(message)));
    child.on('error', (type, location) => onEnd(`${type} in ${location}`));
    child.on('exit', (code) => onEnd(`exit code ${code}`));
    return {
      send: (call) => child.postMessage(call),
      // An app lives until it quits, busy or not.
      setBusy: () => undefined,
      terminate: async () => void child.kill(),
    };
  };
}

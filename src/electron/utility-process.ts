import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Session, UtilityProcess } from 'electron';
import { outsideAsar } from '../core/asar.js';
import { KevError, messageOf } from '../core/errors.js';
import { oneLine } from '../core/wording.js';
import { hubEndpoint } from '../store/hub/settings.js';
import type { Reply, StartWorker } from '../threads/messages.js';
import type { HostEvent } from './host.js';

/** After this, a host that was asked to exit is killed. */
const EXIT_MS = 5000;

/** What kev-serve needs of Electron's main process. */
export interface MainProcess {
  fork(path: string, serviceName: string): UtilityProcess;
  /** Electron then ends every utility process, which is no crash. */
  isQuitting(): boolean;
}

let isQuitting = false;
function onQuit(): void {
  isQuitting = true;
}

export async function mainProcess(mayDownload = false): Promise<MainProcess> {
  // Under plain Node, importing 'electron' starts a download.
  if (process.type !== 'browser') {
    throw new KevError(
      'engine_unavailable',
      "HostedKev runs only in Electron's main process; use Kev in Node, and kev-serve/electron/renderer in a page",
    );
  }
  const { app, session, utilityProcess } = await import('electron');
  // Waiting here would deadlock a top-level await: Electron is ready only after the main module has finished.
  if (!app.isReady()) {
    throw new KevError('engine_unavailable', 'Electron is not ready; load the model inside app.whenReady().then()');
  }
  // Relative paths must mean the same after a restart.
  const cwd = process.cwd();
  const env = { ...(mayDownload && (await systemProxy(session.defaultSession))), ...process.env };
  app.off('quit', onQuit).on('quit', onQuit);
  return {
    fork: (path, serviceName) => utilityProcess.fork(path, [], { serviceName, cwd, env }),
    isQuitting: () => isQuitting,
  };
}

/** Downloads read the proxy variables, which a desktop app seldom has. This is the one that they read last. */
async function systemProxy(session: Session): Promise<{ ALL_PROXY?: string }> {
  // Chromium answers as a PAC script does, such as "PROXY host:8080;DIRECT".
  const [, kind, address] = /^(PROXY|HTTPS) ([^;]+)/.exec(await session.resolveProxy(hubEndpoint().href)) ?? [];
  return address ? { ALL_PROXY: `${kind === 'HTTPS' ? 'https' : 'http'}://${address}` } : {};
}

/** Runs a worker as a utility process. From the unpacked folder, all that it finds beside itself is a real file. */
export function inUtilityProcess({ fork }: MainProcess, onEvent: (event: HostEvent) => void): StartWorker {
  return (script, name, { onReply, onEnd }) => {
    const child = fork(outsideAsar(fileURLToPath(script), existsSync), name);
    child.on('message', (message: Reply | HostEvent) => ('id' in message ? onReply(message) : onEvent(message)));
    child.on('error', (type, location) => onEnd(`${type} in ${location}`));
    const exited = new Promise<number>((resolve) => child.on('exit', resolve)).then((code) =>
      onEnd(`exit code ${code}`),
    );
    return {
      send(call) {
        try {
          child.postMessage(call);
        } catch (cause) {
          const message = `the data cannot be sent to the utility process (${oneLine(messageOf(cause))}); give plain data`;
          throw new KevError('invalid_request', message, { cause });
        }
      },
      // An app lives until it quits, busy or not.
      setBusy: () => undefined,
      // Electron reports a killed process to the app as `child-process-gone`, as it does a crash.
      async terminate() {
        child.postMessage('exit');
        const timer = setTimeout(() => child.kill(), EXIT_MS).unref();
        await exited;
        clearTimeout(timer);
      },
    };
  };
}

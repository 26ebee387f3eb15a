import type { LoadProgress } from '../../../core/options.js';
import { createLog, type LogLevel } from '../../../http/log.js';
import { adaptersNamed } from '../../../http/protocols/adapters.js';
import { startServer } from '../../../http/server.js';
import { loadOptionsOf, type ModelFlags } from '../../model-flags.js';
import { openStdout } from '../../output.js';
import { endProgress, sendProgressTo, showProgress } from '../../progress.js';
import { apiKeyOf, withEnvironment } from './environment.js';
import { readSets, type SetFlags } from './sets.js';
import { firstStopSignal } from './stop-signal.js';

interface ServeFlags extends ModelFlags, SetFlags {
  readonly protocols?: string[];
  readonly requestLog?: string;
  readonly host: string;
  readonly port: number;
  readonly allowOrigin?: string[];
  readonly allowHost?: string[];
  readonly allowNoKey?: boolean;
  readonly maxQueue?: number;
  readonly logLevel: LogLevel;
}

const LOG_FLUSH_MS = 1000;

export async function serve(flags: ServeFlags): Promise<void> {
  const { host, port, allowOrigin, allowHost, allowNoKey, maxQueue, logLevel, ...rest } = flags;
  const { protocols: names = [], sets: folder, defaultSet, requestLog, ...modelFlags } = rest;
  const log = createLog(logLevel, process.stderr);
  const onNotice = (message: string): void => log('warn', message);
  sendProgressTo((message, phase) => log('info', message, { phase }));
  let isWarm = false;
  const onProgress = (progress: LoadProgress): void =>
    showProgress(progress.phase === 'ready' && !isWarm ? { phase: 'warming' } : progress);
  const model = { ...loadOptionsOf(withEnvironment(modelFlags, process.env)), maxQueue, onNotice, onProgress };
  const access = { apiKey: apiKeyOf(process.env), allowOrigins: allowOrigin, allowHosts: allowHost, allowNoKey };
  const protocols = adaptersNamed(names);
  if (folder !== undefined && protocols.length === 0) onNotice('--sets has no effect without --protocols; add it');
  const { sets, taught } = await readSets({ sets: folder, defaultSet }, model, onNotice);
  if (protocols.length > 0) model.taught = [...(flags.taught ?? []), ...taught];
  const write = await openStdout(model);
  const stopSignal = firstStopSignal();
  const server = await startServer({ model, host, port, log, protocols, sets, requestLog, ...access });
  try {
    const isStoppedEarly = await Promise.race([server.ready, stopSignal]);
    isWarm = true;
    endProgress();
    if (!isStoppedEarly) await write(`${server.url}\n`);
    log('info', 'stopping', { signal: await stopSignal });
  } finally {
    await server.close();
  }
  // Log lines that nobody reads would keep the process alive.
  setTimeout(() => process.exit(), LOG_FLUSH_MS).unref();
}

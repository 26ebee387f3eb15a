import { Server as NetServer } from 'node:net';
import { KevError } from '../core/errors.js';
import type { Sets } from '../core/named-sets.js';
import type { LoadOptions } from '../core/options.js';
import { checkLoadOptions } from '../runtime/options.js';
import { Access, type AccessOptions, isLoopback } from './access.js';
import { createApp } from './app.js';
import { Dispatcher } from './dispatcher.js';
import { addressOf, listen } from './listen.js';
import type { Log } from './log.js';
import { operationRoutes } from './operations.js';
import { type PlaygroundOptions, playground } from './playground/routes.js';
import type { Protocol } from './protocol.js';
import { systemOne } from './protocols/system-one/protocol.js';
import { LogFile } from './request-log/log-file.js';
import { Service } from './service.js';

export interface ServerOptions extends AccessOptions, Pick<PlaygroundOptions, 'onDisk'> {
  readonly model: LoadOptions;
  readonly host: string;
  readonly port: number;
  /** Lets other machines in without a key. */
  readonly allowNoKey?: boolean | undefined;
  /** Served beside System One. */
  readonly protocols?: readonly Protocol[] | undefined;
  /** The models that those protocols know by name. */
  readonly sets?: Sets | undefined;
  /** The file that gets a line for each row. */
  readonly requestLog?: string | undefined;
  readonly log: Log;
}

export interface Server {
  readonly url: string;
  /** Resolves after warm-up. If it rejects, the server is of no use and should be closed. */
  readonly ready: Promise<void>;
  /** Refuses new requests, finishes admitted ones, then frees the model. Repeatable. */
  close(): Promise<void>;
}

/** Listens first and loads after, so that a taken port is known at once and /healthz answers during a long compile. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { log, protocols = [] } = options;
  checkLoadOptions(options.model);
  const address = await addressOf(options.host);
  if (!isLoopback(address) && options.apiKey === undefined && !options.allowNoKey) {
    const message = `--host ${address} lets other machines in, and there is no key; set KEV_API_KEY, or add --allow-no-key`;
    throw new KevError('invalid_option', message);
  }
  const access = new Access(options, isLoopback(address));
  const logFile = options.requestLog === undefined ? undefined : await LogFile.open(options.requestLog, log);
  const service = new Service(options.sets, logFile);
  const dispatcher = new Dispatcher(service, access, log);
  const rootReply = protocols.find((protocol) => protocol.rootReply)?.rootReply;
  const page = playground(options, rootReply);
  const ownRoutes = [...operationRoutes([systemOne, ...protocols]), ...page.routes];
  const app = createApp([{ ...systemOne, routes: [...systemOne.routes, ...ownRoutes] }, ...protocols], dispatcher);
  const url = await listen(app, address, options.port).catch(async (error) => {
    await service.close();
    throw error;
  });

  async function stop(): Promise<void> {
    service.refuseNewWork();
    // http.Server's own close would also cut replies that are written but not yet read.
    NetServer.prototype.close.call(app.server);
    await dispatcher.idle();
    app.server.closeAllConnections();
    await page.close();
    await Promise.all([app.close(), service.close()]);
  }

  let closing: Promise<void> | undefined;
  return {
    url,
    ready: service.load(options.model).then(async () => {
      if (service.loaded) await options.onDisk?.sitting.start(service.loaded.decider);
      log('info', 'ready', {
        url,
        address,
        ...service.loaded?.info.served_by,
        needs_key: options.apiKey !== undefined,
      });
    }),
    close() {
      closing ??= stop();
      return closing;
    },
  };
}

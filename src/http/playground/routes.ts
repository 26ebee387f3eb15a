import { randomUUID } from 'node:crypto';
import type { LoadOptions } from '../../core/options.js';
import type { ServerStart } from '../../core/playground.js';
import type { Exchange } from '../exchange.js';
import { httpError } from '../failure.js';
import { plainReply, type Route, type WholeReply } from '../protocol.js';
import { pageRoutes } from './page.js';
import type { Sitting } from './sitting.js';
import { Sittings } from './sittings.js';

export interface PlaygroundOptions {
  readonly model: LoadOptions;
  readonly apiKey?: string | undefined;
  /** The sitting of `kev-serve label`. With it, the page can open no other file. */
  readonly onDisk?: { readonly id: string; readonly sitting: Sitting } | undefined;
}

/** The page, and the routes that only it calls. */
export function playground({ model, apiKey, onDisk }: PlaygroundOptions, rootReply?: WholeReply) {
  const sittings = new Sittings(model);
  const start: ServerStart = { id: randomUUID(), needsKey: apiKey !== undefined, sitting: onDisk?.id };

  async function act(exchange: Exchange): Promise<WholeReply> {
    const { id = '', action = '' } = exchange.params;
    if (!onDisk && action === 'file') return plainReply(await sittings.open(id, exchange));
    if (!onDisk && action === 'close') return sittings.drop(id).then(() => plainReply({}));
    // Most servers never label, so this is loaded on first use.
    const { ACTIONS } = await import('./actions.js');
    if (!Object.hasOwn(ACTIONS, action))
      throw httpError(404, 'invalid_request', 'the playground has no such route; reload the page');
    return ACTIONS[action as keyof typeof ACTIONS](id === onDisk?.id ? onDisk.sitting : sittings.get(id), exchange);
  }

  const routes: Route[] = [
    ...pageRoutes(rootReply),
    { method: 'GET', path: '/playground/start', isOpen: true, handle: () => plainReply(start) },
    { method: 'POST', path: '/playground/sittings/:id/:action', handle: act },
  ];
  return { routes, close: () => Promise.all([sittings.close(), onDisk?.sitting.close()]) };
}

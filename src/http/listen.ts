import { lookup } from 'node:dns/promises';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { KevError, messageOf, systemCodeOf } from '../core/errors.js';
import { oneLine, quote } from '../core/wording.js';

/** A burst of connections waits here. Node's default of 511 is below the queue's length. */
const BACKLOG = 4096;
const LOCAL_FORMS: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

/** The one address that `host` stands for, so that what is checked is what is bound. */
export async function addressOf(host: string): Promise<string> {
  if (host.toLowerCase() === 'localhost') return '127.0.0.1';
  const found = host && (await lookup(host.replace(/^\[(.*)\]$/, '$1')).catch(() => undefined));
  if (found) return found.address;
  throw new KevError('listen_failed', `--host ${quote(host)} has no address; give one such as 127.0.0.1 or 0.0.0.0`);
}

/** Returns a URL that reaches the server from this machine. */
export async function listen(app: FastifyInstance, address: string, port: number): Promise<string> {
  try {
    await app.listen({ host: address, port, backlog: BACKLOG });
  } catch (cause) {
    const problems: Record<string, string> = {
      EADDRINUSE: `port ${port} on ${address} is already in use; stop what uses it, or give another --port (0 picks a free one)`,
      EACCES: `you may not listen on port ${port}; give a --port above 1023`,
      EADDRNOTAVAIL: `${address} is not an address of this machine; give another --host`,
    };
    const other = `cannot listen on port ${port} of ${address} (${oneLine(messageOf(cause))}); give another --host or --port`;
    throw new KevError('listen_failed', problems[systemCodeOf(cause) ?? ''] ?? other, { cause });
  }
  const host = LOCAL_FORMS[address] ?? address;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
}

import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIPv4 } from 'node:net';
import { KevError } from '../core/errors.js';
import { quote } from '../core/wording.js';
import { httpError } from './failure.js';

export interface AccessOptions {
  readonly apiKey?: string | undefined;
  readonly allowOrigins?: readonly string[] | undefined;
  readonly allowHosts?: readonly string[] | undefined;
}

const ANY = '*';
const HOST = /^(\[[\da-f:.]+\]|[\w.-]+?)\.?(?::\d*)?$/;
const ORIGIN = /^[a-z][a-z\d+.-]*:\/\/[^/\s*,?#]*$/;

export function isLoopback(address: string): boolean {
  const v4 = address.replace(/^::ffff:/, '');
  return address === '::1' || (isIPv4(v4) && v4.startsWith('127.'));
}

/** Who may call: the key stops other machines, and the Host and Origin checks stop web pages on this one. */
export class Access {
  private readonly origins: Set<string>;
  private readonly hosts: Set<string>;
  private readonly keyDigest: Buffer | undefined;

  /** Other machines know a server by names that it cannot guess, so only a loopback bind checks the Host. */
  constructor(
    { apiKey, allowOrigins = [], allowHosts = [] }: AccessOptions,
    private readonly checksHost: boolean,
  ) {
    this.origins = new Set(allowOrigins.map(listedOrigin));
    this.hosts = new Set(allowHosts.map(listedHost));
    this.keyDigest = apiKey === undefined ? undefined : digest(apiKey);
  }

  /** Refuses a foreign Host or Origin. Returns the Origin if it is a listed one, which needs CORS headers. */
  checkSender({ host, origin }: IncomingHttpHeaders): string | undefined {
    if (this.checksHost && host !== undefined && !this.knowsHost(host)) {
      const message = `the Host ${quote(host)} is not this machine; use localhost, or start the server with --allow-host`;
      throw new KevError('forbidden', message);
    }
    if (origin === undefined) return undefined;
    const sender = origin.toLowerCase();
    if (this.origins.has(sender) || this.origins.has(ANY)) return origin;
    if (['http', 'https'].some((scheme) => sender === `${scheme}://${host?.toLowerCase()}`)) return undefined;
    const message = `the Origin ${quote(origin)} may not call this server; start it with --allow-origin and that origin`;
    throw new KevError('forbidden', message);
  }

  checkKey({ authorization = '' }: IncomingHttpHeaders, otherSchemes: readonly string[] = []): void {
    if (!this.keyDigest) return;
    const [, scheme = '', key = ''] = /^(\S+) +(.*)$/.exec(authorization) ?? [];
    const isKnownScheme = ['Bearer', ...otherSchemes].some((known) => known.toLowerCase() === scheme.toLowerCase());
    if (timingSafeEqual(digest(key), this.keyDigest) && isKnownScheme) return;
    throw httpError(401, 'forbidden', 'missing or invalid API key; send Authorization: Bearer <KEV_API_KEY>', {
      headers: { 'www-authenticate': 'Bearer' },
    });
  }

  private knowsHost(host: string): boolean {
    const name = hostName(host) ?? '';
    const isLocal = name === 'localhost' || isLoopback(name.replace(/^\[|\]$/g, ''));
    return isLocal || this.hosts.has(name) || this.hosts.has(ANY);
  }
}

/** Digests have one length, so comparing them hides the key's. */
function digest(key: string): Buffer {
  return createHash('sha256').update(key).digest();
}

function hostName(host: string): string | undefined {
  return HOST.exec(host.toLowerCase())?.[1];
}

function listedHost(host: string): string {
  const name = host === ANY ? ANY : hostName(host);
  if (name) return name;
  throw new KevError(
    'invalid_option',
    `--allow-host ${quote(host)} is not a host name; give one such as kev.example.com`,
  );
}

/** As a browser would send it. */
function listedOrigin(given: string): string {
  const origin = given.toLowerCase().replace(/(?<!:\/)\/$/, '');
  if (origin === ANY || origin === 'null') return origin;
  if (ORIGIN.test(origin)) return /^https?:/.test(origin) && URL.canParse(origin) ? new URL(origin).origin : origin;
  const remedy = 'give a scheme and a host with no path, such as http://localhost:5173 or app://main';
  throw new KevError('invalid_option', `--allow-origin ${quote(given)} is not an origin; ${remedy}`);
}

import { Agent, type Dispatcher, request } from 'undici';
import { abortable, onAbort, throwIfAborted } from '../../core/abort.js';
import { KevError } from '../../core/errors.js';
import { connectionFailed, type Headers, notAHub, refused } from './failures.js';
import { proxyAgent, proxyFor } from './proxy.js';
import { hubEndpoint, hubToken, isSwitchedOn } from './settings.js';

const MOST_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface HubRequest {
  readonly method: 'GET' | 'HEAD';
  /** Below the endpoint, already escaped. */
  readonly path: string;
  /** What is asked for, for messages. */
  readonly subject: string;
  /** The longest silence, before the answer or within it. */
  readonly timeoutMs: number;
  readonly headers?: Readonly<Record<string, string>>;
  /** Whether a redirect's headers already say all that is wanted. */
  readonly stopsAt?: (headers: Headers) => boolean;
}

export interface HubResponse {
  readonly status: number;
  readonly headers: Headers;
  readonly host: string;
  readonly body: AsyncIterable<Buffer>;
  discard(): void;
}

/** HTTP to the Hub: its address, the token, proxies and redirects. Close it afterwards. */
export class HubConnection {
  readonly #agents = new Map<string | undefined, Dispatcher>();
  #isTokenRefused = false;

  constructor(
    readonly signal: AbortSignal | undefined,
    private readonly notify?: (message: string) => void,
  ) {}

  /** Resolves to a success, or to the redirect that `stopsAt` accepts. */
  async send(asked: HubRequest): Promise<HubResponse> {
    if (isSwitchedOn('HF_HUB_OFFLINE')) {
      const message = 'HF_HUB_OFFLINE forbids asking the Hub; unset it to download';
      throw new KevError('download_failed', message, { details: { unreachable: true } });
    }
    const endpoint = hubEndpoint();
    const credentials = credentialsFor(endpoint);
    const attempt = (authorization?: string) => this.#follow(endpoint, asked, authorization, credentials?.source);
    if (!credentials || this.#isTokenRefused) return attempt();
    try {
      return await attempt(credentials.authorization);
    } catch (error) {
      // The Hub refuses an expired login even for a public model.
      const { status, host } = error instanceof KevError ? error.details : {};
      if (status !== 401 || host !== endpoint.host || endpoint.username) throw error;
      const response = await attempt();
      if (!this.#isTokenRefused) {
        this.notify?.(`${host} refused the token in ${credentials.source}, so it is left out; renew or remove it`);
      }
      this.#isTokenRefused = true;
      return response;
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#agents.values()].map((agent) => agent.destroy()));
  }

  async #follow(
    endpoint: URL,
    asked: HubRequest,
    authorization: string | undefined,
    tokenSource: string | undefined,
  ): Promise<HubResponse> {
    let url = new URL(endpoint.origin + endpoint.pathname.replace(/\/+$/, '') + asked.path);
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await this.#sendOnce(url, asked, authorization);
      const { status, headers } = response;
      if (status < 300) return response;
      response.discard();
      if (!REDIRECTS.includes(status)) throw refused({ ...response, subject: asked.subject, tokenSource });
      if (asked.stopsAt?.(headers)) return response;
      url = redirectTarget(url, headers.location);
      // Dropped for good: another host must not be able to send it anywhere, not even back.
      if (url.origin !== endpoint.origin) authorization = undefined;
    }
    throw notAHub(endpoint.host, `redirects more than ${MOST_REDIRECTS} times`);
  }

  async #sendOnce(url: URL, asked: HubRequest, authorization: string | undefined): Promise<HubResponse> {
    const { method, timeoutMs } = asked;
    const proxy = proxyFor(url);
    const stop = new AbortController();
    const stopListening = onAbort(this.signal, () => stop.abort(this.signal?.reason));
    const fail = (cause: unknown): never => {
      throwIfAborted(this.signal);
      throw connectionFailed(stop.signal.reason ?? cause, url.host, proxy);
    };
    // undici's own limit does not cover the wait for a proxy's tunnel.
    const timer = setTimeout(() => stop.abort(`no answer in ${timeoutMs / 1000} s`), timeoutMs);
    const sending = request(url, {
      method,
      // Sizes, ranges and digests all refer to the file's own bytes.
      headers: { ...asked.headers, authorization, 'accept-encoding': 'identity', 'user-agent': 'kev-serve' },
      dispatcher: this.#agentFor(proxy),
      signal: stop.signal,
      headersTimeout: 0,
      bodyTimeout: timeoutMs,
    });
    const { statusCode, headers, body } = await abortable(sending, stop.signal)
      .catch((cause) => {
        stopListening();
        return fail(cause);
      })
      .finally(() => clearTimeout(timer));
    body.on('error', () => undefined).on('close', stopListening);
    async function* chunks(): AsyncIterable<Buffer> {
      try {
        yield* body;
      } catch (cause) {
        fail(cause);
      }
    }
    return {
      status: statusCode,
      headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value].flat()[0]])),
      host: url.host,
      body: chunks(),
      discard: () => void body.dump().catch(() => undefined),
    };
  }

  #agentFor(proxy: URL | undefined): Dispatcher {
    const agent = this.#agents.get(proxy?.href) ?? (proxy ? proxyAgent(proxy) : new Agent());
    this.#agents.set(proxy?.href, agent);
    return agent;
  }
}

/** A mirror's user and password, if its address has them, else the Hub token. */
function credentialsFor({ username, password }: URL): { authorization: string; source: string } | undefined {
  if (username) {
    const pair = Buffer.from(decodeURIComponent(`${username}:${password}`));
    return { authorization: `Basic ${pair.toString('base64')}`, source: 'HF_ENDPOINT' };
  }
  const token = hubToken();
  return token && { authorization: `Bearer ${token.value}`, source: token.source };
}

function redirectTarget(from: URL, location: string | undefined): URL {
  const target = location && URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (target && ['https:', from.protocol].includes(target.protocol)) return target;
  throw notAHub(from.host, 'redirects to an address that is invalid or less secure');
}

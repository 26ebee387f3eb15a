import type * as Http from 'node:http';
import { onAbort, throwIfAborted } from '../../../core/abort.js';
import { KevError, messageOf, systemCodeOf } from '../../../core/errors.js';
import { quote } from '../../../core/wording.js';
import { IN_FLIGHT } from '../../../runtime/in-order.js';
import { apiKeyOf } from '../serve/environment.js';

export interface Reply {
  readonly status: number;
  readonly headers: Http.IncomingHttpHeaders;
  readonly body: string;
}

const BUSY = { status: 503, retries: 2, waitMs: 500 };
/** Far above any answer. */
const REPLY_CHARACTERS = 64 * 2 ** 20;

/** Requests to one server, as many at once as it will take. It uses node:http, as fetch is slow to load. */
export class Connection {
  private readonly agent: Http.Agent;
  private readonly key = apiKeyOf(process.env);
  private readonly underWay = new Set<Http.ClientRequest>();
  private readonly waiting: (() => void)[] = [];
  private places = IN_FLIGHT;
  private taken = 0;
  /** Since the last answer, of requests that were sent alone. */
  private refusals: Reply[] = [];
  private silence: NodeJS.Timeout | undefined;

  /** `headers` go with every request. */
  static async to(server: string, timeoutSeconds: number, headers: Http.OutgoingHttpHeaders): Promise<Connection> {
    const base = baseOf(server);
    const http = base.startsWith('https:') ? await import('node:https') : await import('node:http');
    return new Connection(http, base, timeoutSeconds, headers);
  }

  private constructor(
    private readonly http: Pick<typeof Http, 'Agent' | 'request'>,
    private readonly base: string,
    private readonly timeoutSeconds: number,
    private readonly headers: Http.OutgoingHttpHeaders,
  ) {
    this.agent = new http.Agent({ keepAlive: true });
  }

  /** A POST if there is a body. When the server is full, it waits for this process's other requests. */
  async send(route: string, body?: string, signal?: AbortSignal): Promise<Reply> {
    for (;;) {
      while (this.taken + 1 > this.places) await new Promise<void>((resolve) => this.waiting.push(resolve));
      this.taken++;
      try {
        throwIfAborted(signal);
        if (this.refusals.length > BUSY.retries) return this.refusals.at(-1) as Reply;
        const reply = await this.exchange(route, body, signal);
        if (reply.status !== BUSY.status) {
          this.refusals = [];
          this.places = Math.min(IN_FLIGHT, this.places + 1 / this.places);
          return reply;
        }
        this.places = Math.max(1, this.taken - 1);
        if (this.taken > 1 || this.refusals.push(reply) > BUSY.retries) continue;
        await new Promise((resolve) => setTimeout(resolve, BUSY.waitMs));
      } finally {
        this.taken--;
        for (const resume of this.waiting.splice(0)) resume();
      }
    }
  }

  failure(problem: string): KevError {
    return new KevError('server_failed', `the server at ${this.base} ${problem}`);
  }

  close(): void {
    clearTimeout(this.silence);
    this.agent.destroy();
  }

  private async exchange(route: string, body: string | undefined, signal: AbortSignal | undefined): Promise<Reply> {
    const headers = {
      ...this.headers,
      'content-type': 'application/json',
      ...(this.key && { authorization: `Bearer ${this.key}` }),
    };
    const method = body === undefined ? 'GET' : 'POST';
    const request = this.http.request(this.base + route, { method, headers, agent: this.agent });
    if (this.underWay.add(request).size === 1) this.watchForSilence();
    const stopListening = onAbort(signal, () => request.destroy());
    try {
      return await this.replyTo(request.end(body));
    } catch (error) {
      throwIfAborted(signal);
      if (error instanceof KevError) throw error;
      const code = systemCodeOf(error);
      // The server may close an idle connection just as it is used again.
      if (request.reusedSocket && (code === 'ECONNRESET' || code === 'EPIPE'))
        return this.exchange(route, body, signal);
      throw this.failure(
        `gave no answer (${code ?? messageOf(error)}); check the URL, and that "kev-serve serve" runs`,
      );
    } finally {
      stopListening();
      this.underWay.delete(request);
      this.watchForSilence();
    }
  }

  private replyTo(request: Http.ClientRequest): Promise<Reply> {
    return new Promise((resolve, reject) => {
      request.on('error', reject).on('response', (response) => {
        let body = '';
        response.setEncoding('utf8').on('data', (text) => {
          body += text;
          if (body.length > REPLY_CHARACTERS) request.destroy(this.failure('sent over 64 MiB; check the URL'));
        });
        response
          .on('error', reject)
          .on('end', () => resolve({ status: response.statusCode ?? 0, headers: response.headers, body }));
      });
    });
  }

  /** Any reply counts, since a request may wait long behind the others. */
  private watchForSilence(): void {
    clearTimeout(this.silence);
    if (this.underWay.size === 0) return;
    this.silence = setTimeout(() => {
      const error = this.failure(`was silent for ${this.timeoutSeconds} s; check it, or raise --timeout`);
      for (const request of this.underWay) request.destroy(error);
    }, 1000 * this.timeoutSeconds);
  }
}

/** The scheme may be left out, and the route left on. */
function baseOf(server: string): string {
  const text = server.includes('://') ? server : `http://${server}`;
  // It is not quoted, as it may hold a password.
  if (/^[^/]*\/\/[^/]*@/.test(text)) {
    throw new KevError('invalid_option', "the server's URL holds a user or a password; put the key in KEV_API_KEY");
  }
  // A bare number would be taken for an address.
  const url = URL.canParse(text) && !/^\d+$/.test(server) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.search === '') {
    return url.origin + url.pathname.replace(/(\/v1(\/systemone)?)?\/*$/, '');
  }
  throw new KevError(
    'invalid_option',
    `the server ${quote(server)} is not a base URL; give one such as http://127.0.0.1:8008`,
  );
}

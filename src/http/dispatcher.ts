import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Access } from './access.js';
import { discardUpload } from './body/upload.js';
import { Exchange, REQUEST_ID } from './exchange.js';
import { CLIENT_LEFT, type Failure, failureOf } from './failure.js';
import type { Log } from './log.js';
import type { Protocol, Reply, Route } from './protocol.js';
import { finish, sendStream, sendWhole } from './replies.js';
import type { Service } from './service.js';

/** What answers a request. `path` labels it in logs and metrics. */
export type Target = Pick<Route, 'path' | 'isOpen' | 'handle'>;

export interface Call {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly params: Readonly<Record<string, string>>;
}

const EXPOSED =
  `${REQUEST_ID}, server-timing, retry-after, x-kev-model, x-kev-engine, x-kev-assumed-encoding, x-kev-taught-file, ` +
  'x-kev-passes, x-kev-truncated-rows, x-kev-review-rows, x-kev-taught, x-kev-warnings, inference-header-content-length';
/** How long the rest of a refused upload is still taken, so that its sender gets to read the refusal. */
const LINGER_MS = 2000;

/** The path of every request, whatever its protocol: checks, handler, reply, metrics and log. */
export class Dispatcher {
  private unfinished = 0;
  private onIdle: (() => void) | undefined;
  private readonly endings = new WeakMap<Socket, Set<() => void>>();

  constructor(
    private readonly service: Service,
    private readonly access: Access,
    private readonly log: Log,
  ) {}

  async dispatch(protocol: Protocol, target: Target, call: Call): Promise<void> {
    const { request, response } = call;
    const exchange = new Exchange(this.service, request, call.params);
    let failure: Failure | undefined;
    const ended = new Promise<void>((resolve) => {
      this.whenEnded(call, () => {
        exchange.end(response.writableEnded);
        this.record(target, exchange, response.writableEnded ? response.statusCode : CLIENT_LEFT, failure);
        resolve();
      });
    });
    try {
      const reply = await this.replyTo(protocol, target, exchange);
      if ('stream' in reply) await sendStream(response, exchange, reply);
      else sendWhole(response, exchange, reply);
    } catch (error) {
      failure = failureOf(error);
      await refuse(protocol, failure, exchange, response);
    } finally {
      void ended.then(() => exchange.release());
    }
    if (!request.complete) setTimeout(() => request.complete || request.destroy(), LINGER_MS).unref();
  }

  /** Resolves when no request is under way. For one caller. */
  async idle(): Promise<void> {
    if (this.unfinished === 0) return;
    await new Promise<void>((resolve) => {
      this.onIdle = resolve;
    });
  }

  private async replyTo(protocol: Protocol, target: Target, exchange: Exchange): Promise<Reply> {
    const { headers, replyHeaders } = exchange;
    const origin = this.access.checkSender(headers);
    if (origin) {
      const cors = { 'access-control-allow-origin': origin, 'access-control-expose-headers': EXPOSED, vary: 'origin' };
      Object.assign(replyHeaders, cors);
      if (exchange.raw.method === 'OPTIONS') return preflight(headers['access-control-request-headers']);
    }
    if (!target.isOpen) {
      this.access.checkKey(headers, protocol.keySchemes);
      await this.service.admit();
    }
    return target.handle(exchange);
  }

  /** A pipelined reply that is still waiting its turn hears nothing when the client leaves, so the socket is watched. */
  private whenEnded({ request: { socket }, response }: Call, listener: () => void): void {
    const endings = this.endings.get(socket) ?? new Set();
    if (!this.endings.has(socket)) {
      this.endings.set(socket, endings);
      socket.once('close', () => {
        for (const each of endings) each();
      });
    }
    const end = (): void => {
      if (!endings.delete(end)) return;
      listener();
      if (--this.unfinished === 0) this.onIdle?.();
    };
    this.unfinished++;
    endings.add(end);
    response.once('close', end);
  }

  /** URLs and the messages of refusals can quote the user's text, so the route and the code stand for them. */
  private record({ path, isOpen }: Target, exchange: Exchange, status: number, failure: Failure | undefined): void {
    const ms = performance.now() - exchange.startedAt;
    this.service.metrics.countRequest(path, status, ms);
    if (isOpen && !failure) return;
    const isFault = failure?.status === 500;
    const level = isFault ? 'error' : failure && status !== CLIENT_LEFT ? 'warn' : 'info';
    this.log(level, 'request', {
      request_id: exchange.id,
      method: exchange.raw.method,
      route: path,
      status,
      duration_ms: Math.round(ms * 10) / 10,
      code: failure?.code,
      limit: failure?.details.limit,
      error: isFault ? failure.message : undefined,
    });
  }
}

async function refuse(
  protocol: Protocol,
  failure: Failure,
  exchange: Exchange,
  response: ServerResponse,
): Promise<void> {
  if (failure.status === 408) exchange.replyHeaders.connection = 'close';
  else if (!response.headersSent) await discardUpload(exchange.raw, exchange.signal);
  if (exchange.signal.aborted) return;
  const reply = protocol.errorReply(failure, exchange);
  if (response.headersSent) return finish(response, `${reply.body}\n`);
  sendWhole(response, exchange, {
    status: failure.status,
    ...reply,
    headers: { ...failure.headers, ...reply.headers },
  });
}

function preflight(requestedHeaders = ''): Reply {
  const headers = {
    'access-control-allow-methods': 'GET, POST',
    'access-control-allow-headers': requestedHeaders,
    'access-control-allow-private-network': 'true',
    'access-control-max-age': '600',
  };
  return { status: 204, type: '', body: '', headers };
}

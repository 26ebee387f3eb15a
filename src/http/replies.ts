import { once } from 'node:events';
import { type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { systemCodeOf } from '../core/errors.js';
import { type Exchange, newRequestId, REQUEST_ID } from './exchange.js';
import { failureOf, httpError, overLimit } from './failure.js';
import { HTTP_LIMITS, seconds } from './limits.js';
import type { Protocol, Send, StreamedReply, WholeReply } from './protocol.js';

const NO_CONTENT = 204;

export function sendWhole(response: ServerResponse, exchange: Exchange, reply: WholeReply): void {
  const { status = 200, type, body } = reply;
  const content = status === NO_CONTENT ? {} : { 'content-type': type, 'content-length': Buffer.byteLength(body) };
  response.writeHead(status, { ...commonHeaders(exchange), ...reply.headers, ...content });
  finish(response, body);
}

export async function sendStream(response: ServerResponse, exchange: Exchange, reply: StreamedReply): Promise<void> {
  let draining: Promise<void> | undefined;
  const drain = async (): Promise<void> => {
    const timer = setTimeout(() => response.destroy(), HTTP_LIMITS.unreadMs);
    // If the client leaves instead, the exchange's signal stops the work.
    await once(response, 'drain', { signal: exchange.signal }).catch(() => undefined);
    clearTimeout(timer);
    draining = undefined;
  };
  const send: Send = async (text) => {
    if (!response.headersSent) {
      response.writeHead(200, { ...commonHeaders(exchange), 'content-type': reply.type, 'x-accel-buffering': 'no' });
      response.flushHeaders();
    }
    if (text === '' || response.writableEnded || response.write(text)) return;
    draining ??= drain();
    await draining;
  };
  await reply.stream(send);
  await send('');
  finish(response, '');
}

/** A client that never reads its reply must not hold it in memory, or hold up a stop. */
export function finish(response: ServerResponse, last: string | Buffer): void {
  response.setTimeout(HTTP_LIMITS.unreadMs, () => response.destroy());
  response.end(last);
}

function commonHeaders({ service, headers, replyHeaders, startedAt }: Exchange): Record<string, string> {
  const servedBy = service.loaded?.info.served_by;
  // A client asks in this way whether the server holds the same taught file as it does.
  const held = service.loaded?.decider.taught?.files.find(({ checksum }) => checksum === headers['x-kev-taught-file']);
  return {
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    'server-timing': `app;dur=${(performance.now() - startedAt).toFixed(1)}`,
    ...(servedBy && { 'x-kev-model': headerText(servedBy.model), 'x-kev-engine': servedBy.engine }),
    ...(held && { 'x-kev-taught-file': held.checksum }),
    ...(service.phase === 'stopping' && { connection: 'close' }),
    ...replyHeaders,
  };
}

/** A model's name comes from a file or a folder, and may hold anything. */
function headerText(text: string): string {
  return encodeURI(Buffer.from(text.slice(0, 200)).toString());
}

/** Answers bytes that never became a request, in the given protocol's shape. */
export function refuseConnection(error: Error, socket: Duplex, protocol: Protocol): void {
  const failure = failureOf(connectionFault(systemCodeOf(error)));
  const { type, body } = protocol.errorReply(failure);
  const head = [
    `HTTP/1.1 ${failure.status} ${STATUS_CODES[failure.status]}`,
    `content-type: ${type}`,
    `content-length: ${Buffer.byteLength(body)}`,
    `${REQUEST_ID}: ${newRequestId()}`,
    'connection: close',
  ];
  if (socket.writable) socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroy();
}

function connectionFault(code: string | undefined): Error {
  const { headersMs, headerBytes } = HTTP_LIMITS;
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT') {
    const message = `the headers took over the limit of ${seconds(headersMs)}; send the request again`;
    return overLimit(408, 'headersMs', headersMs, message);
  }
  if (code === 'HPE_HEADER_OVERFLOW') {
    const message = `the headers are over the ${headerBytes / 1024} KiB limit; send fewer, or clear this host's cookies`;
    return overLimit(431, 'headerBytes', headerBytes, message);
  }
  return httpError(400, 'invalid_request', 'the request is not valid HTTP/1.1; use http://, and check its length');
}

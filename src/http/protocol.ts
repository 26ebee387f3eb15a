import type { z } from 'zod';
import type { JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import type { Exchange } from './exchange.js';
import type { Failure } from './failure.js';

/**
 * A wire format. It only translates: the server gives each of its routes the body reader, the limits, the key, Host
 * and Origin checks, metrics and logging.
 */
export interface Protocol {
  readonly name: string;
  readonly routes: readonly Route[];
  /** A path that starts with one of these and has no route needs the key, and is refused in this protocol's shape. */
  readonly prefixes?: readonly string[];
  /** Authorization schemes that may carry the key, beside Bearer. */
  readonly keySchemes?: readonly string[];
  /** What `GET /` gives a client that does not ask for a page. */
  readonly rootReply?: WholeReply;
  /** The reply's status is the failure's, unless it gives its own. */
  errorReply(failure: Failure, exchange?: Exchange): WholeReply;
}

export interface Route {
  readonly method: 'GET' | 'POST';
  /** In fastify's syntax. */
  readonly path: string;
  /** Needs no key, and answers while the model loads and while the server stops. */
  readonly isOpen?: boolean;
  /** Puts the route in /openapi.json. */
  readonly doc?: RouteDoc;
  handle(exchange: Exchange): Reply | Promise<Reply>;
}

export interface RouteDoc {
  readonly id: string;
  readonly summary: string;
  /** Media type to schema. An NDJSON schema describes one line. */
  readonly request?: Readonly<Record<string, z.ZodType>>;
  readonly response: Readonly<Record<string, z.ZodType>>;
  /** The body of an error. */
  readonly error: z.ZodType;
}

export interface WholeReply {
  readonly status?: number;
  readonly type: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body: string | Buffer;
}

/** Resolves once the client has room for more. The first call sends the headers, even with no text. */
export type Send = (text: string) => Promise<void>;

/** An error before the first `send` is an ordinary error reply. After it, the error's body is the last line. */
export interface StreamedReply {
  readonly type: string;
  stream(send: Send): Promise<void>;
}

export type Reply = WholeReply | StreamedReply;

export const JSON_TYPE = 'application/json';

export function jsonReply(value: JsonValue): WholeReply {
  return { type: JSON_TYPE, body: writeJson(value) };
}

/** For data that has none of the user's keys, whose order an object could change. */
export function plainReply(value: object, status = 200): WholeReply {
  return { status, type: JSON_TYPE, body: JSON.stringify(value) };
}

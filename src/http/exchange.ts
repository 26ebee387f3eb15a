import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { workEnded } from '../core/abort.js';
import { decodeText } from '../core/decode-text.js';
import type { Overflow } from '../core/options.js';
import { checkDecideOptions } from '../runtime/options.js';
import type { BodyShare } from './body/budget.js';
import { readUpload, type UploadLimit } from './body/upload.js';
import type { ServedModel } from './served-model.js';
import type { Service } from './service.js';

export const REQUEST_ID = 'x-typesafe-request-id';

export function newRequestId(): string {
  return randomUUID().replaceAll('-', '');
}

/** One request, as a protocol sees it. */
export class Exchange {
  readonly id: string;
  readonly startedAt = performance.now();
  /** Sent with the reply, or with the error. */
  readonly replyHeaders: Record<string, string>;
  readonly share: BodyShare;
  private readonly leaving = new AbortController();
  /** Aborts when the client leaves. */
  readonly signal: AbortSignal = this.leaving.signal;
  /** What `text()` gave. */
  textRead: string | undefined;
  private reading: Promise<Buffer> | undefined;

  constructor(
    readonly service: Service,
    readonly raw: IncomingMessage,
    /** The named parts of the route's path. */
    readonly params: Readonly<Record<string, string>>,
  ) {
    const given = raw.headers[REQUEST_ID];
    this.id = typeof given === 'string' && /^[ -~]{1,256}$/.test(given) ? given : newRequestId();
    this.replyHeaders = { [REQUEST_ID]: this.id };
    this.share = service.budget.openShare();
  }

  get headers(): IncomingHttpHeaders {
    return this.raw.headers;
  }

  /** The Content-Type in lower case without its parameters, or '' if none was sent. */
  get mediaType(): string {
    return (this.headers['content-type'] ?? '').replace(/;.*/, '').trim().toLowerCase();
  }

  /** The Content-Encoding, if the body is compressed. */
  get encoding(): string | undefined {
    const encoding = this.headers['content-encoding']?.toLowerCase();
    return encoding && encoding !== 'identity' ? encoding : undefined;
  }

  /** The URL's, with its question mark, or '' if it has none. */
  get query(): string {
    return this.raw.url?.replace(/^[^?]*/, '') ?? '';
  }

  /** With any `overflow` and `temperature` of the URL's query. */
  get model(): ServedModel {
    const { loaded } = this.service;
    if (!loaded) throw this.service.unavailable();
    if (this.query === '') return loaded;
    const { overflow, temperature } = Object.fromEntries(new URLSearchParams(this.query));
    const options = {
      overflow: overflow as Overflow,
      temperature: temperature === undefined ? undefined : Number(temperature),
    };
    checkDecideOptions(options);
    return loaded.withDefaults(options);
  }

  /** The whole body, of any content type, decompressed and within the limits. */
  body(): Promise<Buffer> {
    this.reading ??= this.read();
    return this.reading;
  }

  /** In place of `body()`, for a route with a higher limit. A Content-Encoding still unpacks only to the usual one. */
  largeBody(limit: UploadLimit): Promise<Buffer> {
    return this.read(limit);
  }

  /** The body as text, in place of `body()`, which would keep the bytes too. A guess at its encoding is reported in a header. */
  async text(): Promise<string> {
    const { text, assumed } = decodeText(await this.read());
    if (assumed) this.replyHeaders['x-kev-assumed-encoding'] = assumed;
    this.textRead = text;
    return text;
  }

  /** For the server: the reply has been sent, or the client has left. */
  end(isAnswered: boolean): void {
    if (!isAnswered) this.leaving.abort();
  }

  /** For the server, once the handler is done too. A body counts against the budget for as long as anything holds it. */
  async release(): Promise<void> {
    await workEnded(this.signal);
    this.share.close();
  }

  private async read(limit?: UploadLimit): Promise<Buffer> {
    const { encoding, share, signal } = this;
    const bytes = await readUpload(this.raw, share, signal, limit);
    if (!encoding) return bytes;
    const plain = await this.service.decoding.call('decompress', { bytes, encoding }, signal);
    share.release(bytes.length);
    share.hold(plain.length);
    return Buffer.from(plain.buffer, plain.byteOffset, plain.length);
  }
}

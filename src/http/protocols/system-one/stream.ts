import { isUtf8 } from 'node:buffer';
import { setTimeout as sleep } from 'node:timers/promises';
import { onAbort, throwIfAborted } from '../../../core/abort.js';
import { KevError } from '../../../core/errors.js';
import { writeJson } from '../../../core/json/write.js';
import { requestTooLarge } from '../../../core/limits.js';
import { type ByteLine, LineSplitter } from '../../../core/lines.js';
import { type Decision, integer } from '../../../core/response.js';
import { withWarnings } from '../../../core/warnings.js';
import { nextChunk } from '../../body/upload.js';
import type { Exchange } from '../../exchange.js';
import { failureOf, httpError } from '../../failure.js';
import { HTTP_LIMITS } from '../../limits.js';
import type { Send } from '../../protocol.js';
import { isFailure } from '../../rows/decide-rows.js';
import { decisionBody, fields } from './bodies.js';
import { errorFields } from './errors.js';

const BLANKS = [0x09, 0x0d, 0x20];
const BUSY_WAIT_MS = 25;
/** Where the time that one state may wait for room ends. */
const BUSY_TRIES = HTTP_LIMITS.unreadMs / BUSY_WAIT_MS;

/** Questions on the first line, then states in and results out, in order. It reads only as fast as it is read. */
export class StateStream {
  /** The start of every state's request. */
  private opening: string | undefined;
  /** About the first line. Every result has them. */
  private warnings: readonly string[] = [];
  private states = 0;
  /** Oldest first. Each resolves when its line has been sent. */
  private readonly underWay: { readonly sent: Promise<void>; readonly bytes: number }[] = [];

  constructor(
    private readonly exchange: Exchange,
    private readonly send: Send,
  ) {}

  async run(): Promise<void> {
    const { service, signal, encoding } = this.exchange;
    if (encoding) throw httpError(415, 'invalid_encoding', 'a stream cannot be compressed; send its lines as they are');
    // A stream need never end, so a stopping server reads no more of it.
    const reading = new AbortController();
    const stops = [signal, service.stopping].map((cause) => onAbort(cause, () => reading.abort()));
    try {
      await this.readLines(reading.signal);
    } catch (error) {
      throw reading.signal.aborted && !signal.aborted ? service.unavailable() : error;
    } finally {
      for (const stop of stops) stop();
      await this.underWay.at(-1)?.sent;
    }
    if (this.opening === undefined) {
      throw new KevError(
        'invalid_request',
        'the stream is empty; send a first line with "questions", then a line for each text',
      );
    }
  }

  private async readLines(signal: AbortSignal): Promise<void> {
    const { raw, share } = this.exchange;
    const splitter = new LineSplitter(HTTP_LIMITS.bodyBytes);
    let chunk: Buffer | undefined;
    do {
      const isOpen = this.opening !== undefined;
      chunk = await nextChunk(raw, isOpen ? HTTP_LIMITS.streamIdleMs : HTTP_LIMITS.uploadStallMs, signal);
      share.release(splitter.keptBytes);
      for (const line of chunk ? splitter.push(chunk) : splitter.end()) {
        if (line.bytes?.every((byte) => BLANKS.includes(byte))) continue;
        throwIfAborted(signal);
        await (this.opening === undefined ? this.open(line) : this.start(line, this.opening));
      }
      await this.patiently(() => share.hold(splitter.keptBytes));
    } while (chunk);
  }

  /** Faulty questions are refused here with a status, and not again for every state. */
  private async open(line: ByteLine): Promise<void> {
    const { service, model, share, signal } = this.exchange;
    share.hold(line.bytes?.length ?? 0);
    const { json: opening, warnings } = await service.decoding.call('readStreamOpening', textOf(line), signal);
    await model.withEncoded(`${opening}""}`, { signal }, (request) => model.decider.checkQuestionsFit(request));
    this.opening = opening;
    this.warnings = warnings;
    await this.send('');
  }

  private async start(line: ByteLine, opening: string): Promise<void> {
    const { underWay, exchange } = this;
    const bytes = opening.length + (line.bytes?.length ?? 0);
    const isFull = (): boolean =>
      underWay.length >= HTTP_LIMITS.streamStates ||
      underWay.reduce((total, state) => total + state.bytes, bytes) > HTTP_LIMITS.bodyBytes;
    while (underWay.length > 0 && isFull()) await underWay.shift()?.sent;
    await this.patiently(() => exchange.share.hold(bytes));
    const result = this.resultOf(line, this.states++, opening);
    const sent = Promise.all([result, underWay.at(-1)?.sent]).then(async ([text]) => {
      await this.send(`${text}\n`);
      exchange.share.release(bytes);
    });
    underWay.push({ sent, bytes });
  }

  private async resultOf(line: ByteLine, index: number, opening: string): Promise<string> {
    const { service, model, signal, id } = this.exchange;
    let request: string | undefined;
    const decide = async (): Promise<Decision> => {
      const state = textOf(line);
      await service.decoding.call('checkState', state, signal);
      const json = `${opening}${state}}`;
      request = json;
      return withWarnings(await this.patiently(() => model.decide(json, { signal })), this.warnings);
    };
    const outcome = await decide().catch(failureOf);
    await service.requestLog?.addRequest(id, index, request, outcome);
    if (isFailure(outcome)) return JSON.stringify({ index, line: line.number, ...errorFields(outcome) });
    const place = fields({ index: integer(index), line: integer(line.number) });
    return writeJson(new Map([...place, ...decisionBody(outcome, model)]));
  }

  /** A client cannot retry one state of a stream, so a full server slows the stream down instead. */
  private async patiently<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    for (let tries = 1; ; tries++) {
      try {
        return await work();
      } catch (error) {
        if (failureOf(error).code !== 'busy' || tries >= BUSY_TRIES) throw error;
      }
      await sleep(BUSY_WAIT_MS);
      throwIfAborted(this.exchange.signal);
    }
  }
}

function textOf({ bytes, number }: ByteLine): string {
  if (!bytes) throw requestTooLarge();
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw new KevError('invalid_encoding', `line ${number} is not UTF-8; send the stream as UTF-8`);
}

import { isUtf8 } from 'node:buffer';
import type { Readable } from 'node:stream';
import {
  type JSONRPCMessage,
  ProtocolErrorCode,
  parseJSONRPCMessage,
  type RequestId,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/server';
import { parseJson } from '../core/json/parse.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { mebibytes } from '../core/wording.js';
import { MCP_LIMITS } from './limits.js';

// The SDK's own stdio transport hangs up on a long message, leaves a broken one unanswered, and keeps only what
// JSON.parse makes of the rest. That loses the order of keys like "10", and 1.0 against 1, which the model reads.

const LINE_FEED = 0x0a;
/** What is kept of each end of a message that is too long, to find its id. */
const END_BYTES = 1024;

const ID = String.raw`"id"\s*:\s*(-?(?:0|[1-9]\d*)|"[ !#-[\]-~]*")\s*`;
const PLAIN_FIELD = String.raw`\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*`;
const ID_FIRST = new RegExp(String.raw`^\s*\{(?:${PLAIN_FIELD},)*\s*${ID},`);
const ID_LAST = new RegExp(String.raw`,\s*${ID}(?:,${PLAIN_FIELD})*\}\s*$`);

/** The arguments of a tool call as the host spelt them, from those that the SDK hands to its handler. */
export function exactArguments(handed: Record<string, unknown> | undefined): JsonValue {
  const message = parseJson(handed?.line as string) as JsonObject;
  return (message.get('params') as JsonObject).get('arguments') ?? new Map();
}

/** One JSON-RPC message a line. */
export class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  private parts: Buffer[] = [];
  private size = 0;

  constructor(
    private readonly input: Readable,
    private readonly write: (line: string) => Promise<unknown>,
  ) {}

  async start(): Promise<void> {
    this.input.on('data', (chunk: Buffer) => this.take(chunk));
    this.input.on('end', () => this.take(Buffer.of(LINE_FEED)));
    this.input.on('error', (error) => this.onerror?.(error));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await this.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.input.destroy();
    this.onclose?.();
  }

  private take(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      this.keep(chunk.subarray(start, end));
      const [bytes, size] = [Buffer.concat(this.parts), this.size];
      [this.parts, this.size, start] = [[], 0, end + 1];
      this.receive(bytes, size);
    }
    this.keep(chunk.subarray(start));
  }

  private keep(part: Buffer): void {
    this.parts.push(part);
    this.size += part.length;
    if (this.size <= MCP_LIMITS.messageBytes) return;
    const kept = Buffer.concat(this.parts);
    this.parts = [Buffer.concat([kept.subarray(0, END_BYTES), kept.subarray(-END_BYTES)])];
  }

  private receive(bytes: Buffer, size: number): void {
    const line = bytes.toString().trim();
    if (size > MCP_LIMITS.messageBytes) {
      const problem = `is over the ${mebibytes(MCP_LIMITS.messageBytes)} limit; send shorter or fewer states`;
      this.refuse(line, ProtocolErrorCode.InvalidRequest, problem);
    } else if (!isUtf8(bytes)) this.refuse(line, ProtocolErrorCode.ParseError, 'is not UTF-8; send it as that');
    else if (line !== '') this.deliver(line);
  }

  private deliver(line: string): void {
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(JSON.parse(line));
    } catch (error) {
      const code = error instanceof SyntaxError ? ProtocolErrorCode.ParseError : ProtocolErrorCode.InvalidRequest;
      this.refuse(line, code, 'is not JSON-RPC 2.0; send one JSON object a line');
      return;
    }
    if ('method' in message && message.method === 'tools/call' && message.params) message.params.arguments = { line };
    this.onmessage?.(message);
  }

  /** With no id in the reply, the host would wait for one until its timeout. */
  private refuse(line: string, code: ProtocolErrorCode, problem: string): void {
    const found = ID_FIRST.exec(line.slice(0, END_BYTES)) ?? ID_LAST.exec(line.slice(-END_BYTES));
    const id: RequestId | undefined = found ? JSON.parse(found[1] as string) : undefined;
    const message = `the message ${problem}`;
    this.onerror?.(new Error(message));
    this.send({ jsonrpc: '2.0', id, error: { code, message } }).catch((error) => this.onerror?.(error));
  }
}

// The SDK reads messages with JSON.parse. That reorders options such as "10" and "2", rounds long numbers, and turns
// 1.0 into 1, all of which the model reads. So a tool call passes through the SDK with its own text as its only argument.
import { isUtf8 } from 'node:buffer';
import { PassThrough, type Readable } from 'node:stream';
import {
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  ProtocolErrorCode,
  parseJSONRPCMessage,
} from '@modelcontextprotocol/server';
import { orUndefined } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { type ByteLine, LineSplitter } from '../core/lines.js';
import { mebibytes } from '../core/wording.js';
import { MCP_LIMITS } from './limits.js';

const { InvalidRequest, ParseError } = ProtocolErrorCode;

/**
 * The input for the SDK's transport. It never ends, as the SDK would then drop the replies that are still due.
 * The SDK does not answer a line that it cannot read, so `refuse` gets the reply to such a line.
 */
export function withExactArguments(input: Readable, refuse: (reply: JSONRPCErrorResponse) => void): Readable {
  const output = new PassThrough();
  const splitter = new LineSplitter(MCP_LIMITS.messageBytes);
  function pass({ bytes }: ByteLine): void {
    const line = bytes?.toString().trim() ?? '';
    const sent = orUndefined(() => JSON.parse(line));
    const id = ['string', 'number'].includes(typeof sent?.id) ? sent.id : undefined;
    const fail = (code: number, problem: string): void =>
      refuse({ jsonrpc: '2.0', id, error: { code, message: `the message ${problem}` } });
    if (!bytes) fail(InvalidRequest, `is over ${mebibytes(MCP_LIMITS.messageBytes)}; send shorter or fewer texts`);
    else if (line === '') return;
    else if (!isUtf8(bytes)) fail(ParseError, 'is not UTF-8; send it as UTF-8');
    else if (sent === undefined) fail(ParseError, 'is not JSON; send one JSON object on each line');
    else {
      const passed = orUndefined(() => wrapped(parseJSONRPCMessage(sent), line));
      if (passed) output.write(`${passed}\n`);
      else fail(InvalidRequest, 'is not JSON-RPC 2.0; check its fields');
    }
  }
  input.on('data', (chunk) => [...splitter.push(chunk)].forEach(pass));
  input.on('end', () => [...splitter.end()].forEach(pass));
  return output;
}

function wrapped(message: JSONRPCMessage, line: string): string {
  if (!('method' in message) || message.method !== 'tools/call') return line;
  return JSON.stringify({ ...message, params: { ...message.params, arguments: { line } } });
}

/** The arguments of a tool call as the host spelt them, from those that the SDK hands to its handler. */
export function exactArguments(handed: Record<string, unknown> | undefined): JsonValue {
  const message = parseJson(handed?.line as string) as JsonObject;
  return (message.get('params') as JsonObject).get('arguments') ?? new Map();
}

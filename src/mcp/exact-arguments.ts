// The SDK reads messages with JSON.parse. That reorders options such as "10" and "2", rounds long numbers, and turns
// 1.0 into 1, all of which the model reads. So a tool call passes through the SDK with its own text as its only argument.
import { PassThrough, type Readable } from 'node:stream';
import { parseJson } from '../core/json/parse.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { mebibytes } from '../core/wording.js';
import { MCP_LIMITS } from './limits.js';

/** The input for the SDK's transport. It never ends, as the SDK would then drop the replies that are still due. */
export function withExactArguments(input: Readable, notify: (message: string) => void): Readable {
  const output = new PassThrough();
  let [line, bytes] = ['', 0];
  function endLine(): void {
    if (bytes <= MCP_LIMITS.messageBytes) output.write(`${wrapped(line.trim())}\n`);
    else notify(`a message over ${mebibytes(MCP_LIMITS.messageBytes)} was dropped; send shorter or fewer states`);
    [line, bytes] = ['', 0];
  }
  input.setEncoding('utf8').on('end', endLine);
  input.on('error', (error) => notify(error.message));
  input.on('data', (text: string) => {
    for (const [index, part] of text.split('\n').entries()) {
      if (index > 0) endLine();
      bytes += Buffer.byteLength(part);
      if (bytes <= MCP_LIMITS.messageBytes) line += part;
    }
  });
  return output;
}

function wrapped(line: string): string {
  try {
    const message = JSON.parse(line);
    if (message.method !== 'tools/call') return line;
    return JSON.stringify({ ...message, params: { ...message.params, arguments: { line } } });
  } catch {
    return line;
  }
}

/** The arguments of a tool call as the host spelt them, from those that the SDK hands to its handler. */
export function exactArguments(handed: Record<string, unknown> | undefined): JsonValue {
  const message = parseJson(handed?.line as string) as JsonObject;
  return (message.get('params') as JsonObject).get('arguments') ?? new Map();
}

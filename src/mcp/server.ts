import { type Readable, Writable } from 'node:stream';
import {
  type CallToolResult,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { asKevError } from '../core/errors.js';
import { toPlain } from '../core/json/value.js';
import type { Sets } from '../core/named-sets.js';
import type { LoadOptions } from '../core/options.js';
import { listed, quote } from '../core/wording.js';
import { PRODUCT } from '../files/product.js';
import { checkResultSize } from './answering.js';
import { Arguments } from './arguments.js';
import { INSTRUCTIONS } from './definitions.js';
import { exactArguments, withExactArguments } from './exact-arguments.js';
import { type LoadHooks, LoadingModel } from './loading-model.js';
import { type DecisionTool, toolsFor } from './tools.js';

const PROGRESS_EVERY_MS = 200;

export interface McpOptions extends LoadHooks {
  readonly model: LoadOptions;
  readonly sets: Sets;
  readonly input: Readable;
  write(line: string): Promise<unknown>;
}

/** Answers at once, and loads the model meanwhile. `close` cancels the calls under way, and frees the model. */
export function startMcp({ model: options, sets, input, write, ...hooks }: McpOptions): { close(): Promise<void> } {
  const tools = toolsFor(sets, options.overflow ?? 'scan');
  const model = new LoadingModel(options, hooks);
  const notify = (message: string): void => options.onNotice?.(message);
  // `write` keeps the lines in order by itself.
  const output = new Writable({ decodeStrings: false, write: (line, _, done) => done(void write(line)) });
  const messages = withExactArguments(input, (reply) => {
    notify(reply.error.message);
    output.write(`${JSON.stringify(reply)}\n`);
  });
  input.on('error', (error) => notify(error.message));
  // The limit is on a message as it came, which `withExactArguments` sees.
  const transport = new StdioServerTransport(messages, output, { maxBufferSize: Infinity });
  const connection = serveStdio(() => createServer(tools, model), {
    transport,
    onerror: (error) => notify(error.message),
  });
  return { close: () => connection.close().then(() => model.close()) };
}

/** `registerTool` would check the arguments in the SDK's own words. */
function createServer(tools: ReadonlyMap<string, DecisionTool>, model: LoadingModel): McpServer {
  const mcp = new McpServer(PRODUCT, { instructions: INSTRUCTIONS });
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler('tools/list', () => ({ tools: Array.from(tools.values(), (tool) => tool.definition) }));
  mcp.server.setRequestHandler('tools/call', ({ params }, context) => {
    const tool = tools.get(params.name);
    if (tool) return call(tool, params.arguments, model, context);
    const message = `there is no tool ${quote(params.name)}; use ${listed(tools.keys())}`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  });
  return mcp;
}

async function call(
  { definition, prepare }: DecisionTool,
  handed: Record<string, unknown> | undefined,
  model: LoadingModel,
  context: ServerContext,
): Promise<CallToolResult> {
  const { signal } = context.mcpReq;
  let given: Arguments | undefined;
  try {
    given = new Arguments(exactArguments(handed), Object.keys(definition.inputSchema.properties ?? {}));
    const work = prepare(given, signal);
    const result = toPlain(await work(await model.ready(signal), progressReporter(context)));
    const text = JSON.stringify(result);
    checkResultSize(Buffer.byteLength(text));
    return { content: [{ type: 'text', text }], structuredContent: result };
  } catch (failure) {
    const { code, message } = asKevError(failure);
    // A misspelt argument is often why another is missing.
    const lines = [`error [${code}]: ${message}`, ...(given?.warnings ?? []).map((each) => `warning: ${each}`)];
    return { content: [{ type: 'text', text: lines.join('\n') }], isError: true };
  }
}

function progressReporter({ mcpReq }: ServerContext): (done: number, total: number) => void {
  const progressToken = mcpReq._meta?.progressToken;
  let dueAt = 0;
  return (progress, total) => {
    // The result itself tells of the end.
    if (progressToken === undefined || progress === total || performance.now() < dueAt) return;
    dueAt = performance.now() + PROGRESS_EVERY_MS;
    const params = { progressToken, progress, total };
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => undefined);
  };
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'vitest';
import { CLI } from './cli.js';
import { scratchDir } from './fixtures.js';

/** The SDK's client, on `kev-serve mcp`. Listing the tools makes it check results against their schemas. */
export async function connectMcp(flags = [], { env = {}, ...options } = {}) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const args = [CLI, 'mcp', ...flags];
  const variables = { ...process.env, ...env };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: variables, stderr: 'ignore' }));
  const { tools } = await client.listTools();
  const call = (name, given, how) => client.callTool({ name, arguments: given }, how);
  return { client, tools, call };
}

export function expectToolError(result, code, words) {
  expect(result).toMatchObject({ isError: true, content: [{ type: 'text' }] });
  expect(result.content[0].text).toMatch(new RegExp(`^error \\[${code}\\]: `));
  expect(result.content[0].text).toMatch(words);
}

export function setsFolder(sets) {
  const folder = scratchDir();
  for (const [name, set] of Object.entries(sets)) {
    writeFileSync(join(folder, `${name}.json`), typeof set === 'string' ? set : JSON.stringify(set));
  }
  return folder;
}

export const INITIALIZE = JSON.stringify({
  jsonrpc: '2.0',
  id: 0,
  method: 'initialize',
  params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
});

export const callLine = (id, name, argumentsJson) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"${name}","arguments":${argumentsJson}}}`;

/** For bytes that the SDK's client would not send. `next` fails on a line of output that is not JSON. */
export async function spawnMcp(flags = [], env = {}) {
  const child = spawn(process.execPath, [CLI, 'mcp', ...flags], { env: { ...process.env, ...env } });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const stderr = child.stderr.toArray().then((chunks) => Buffer.concat(chunks).toString());
  const exited = once(child, 'exit');
  const send = (line) => child.stdin.write(Buffer.concat([Buffer.from(line), Buffer.from('\n')]));
  const next = async () => {
    const { value, done } = await lines.next();
    return done ? undefined : JSON.parse(value);
  };
  const ask = (line) => {
    send(line);
    return next();
  };
  expect((await ask(INITIALIZE)).result.serverInfo.name).toBe('kev-serve');
  return { child, send, next, ask, stderr, exited };
}

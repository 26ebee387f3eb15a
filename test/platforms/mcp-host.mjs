// Starts the command that it is given as an agent's host would, and prints the answer to the request on standard input.
import { readFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: 'test', version: '1' });
const patient = { timeout: 900_000 };
await client.connect(new StdioClientTransport({ command, args, env: process.env, stderr: 'ignore' }), patient);
const result = await client.callTool({ name: 'decide', arguments: JSON.parse(readFileSync(0, 'utf8')) }, patient);
console.log(JSON.stringify(result.structuredContent));
await client.close();

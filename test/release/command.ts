import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { CLI, runCli } from '../support/cli.js';

export const PORTABLE = ['--engine', 'portable'];

export async function jsonFrom(args, options = {}) {
  const { status, stdout, stderr } = await runCli(args, options);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** A server that ends with the test. The one in support/http.ts would bring internal modules with it. */
export async function serve(flags, env = {}) {
  const args = [CLI, 'serve', '--port', '0', '--log-level', 'error', ...PORTABLE, ...flags];
  const child = spawn(process.execPath, args, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), once(child, 'close').then(() => [])]);
  if (!url) throw new Error('The server did not start');
  await expect.poll(async () => (await fetch(`${url}/readyz`)).status, { timeout: 60_000 }).toBe(200);
  return (method, path, body = undefined, headers = {}) =>
    fetch(url + path, {
      method,
      headers: { 'content-type': 'application/json', ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
}

/** What a command's help offers: each argument and flag, with its choices and any one-word default. */
export async function offeredBy(command) {
  const { stdout } = await runCli([...command.split(' ').slice(1), '--help']);
  const entries = stdout.replace(/\n {3,}/g, ' ').matchAll(/^ {2}(?:(-\w), )?(\S+)(?: ([<[])\S+)?(.*)$/gm);
  return Object.fromEntries(
    [...entries].map(([, short, name, bracket, text]) => [
      name,
      {
        short,
        value: name.startsWith('-') ? ({ '<': 'required', '[': 'optional' }[bracket] ?? 'none') : undefined,
        choices: /choices: ((?:"[^"]+"(?:, )?)+)/.exec(text)?.[1].match(/[^", ]+/g),
        default: /(?:default|preset): "?([\w.-]+)"?\)/.exec(text)?.[1],
      },
    ]),
  );
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { ROOT } from '../../support/fixtures.js';

export const REQUEST = JSON.stringify({
  state: 'You billed our card twice. Please refund the second payment.',
  questions: {
    team: { type: 'choice', criteria: { billing: null, technical: null } },
    refund: { type: 'noul', instructions: 'Is the customer asking for a refund?' },
  },
});

/** The code block of a page that starts with this line. */
export function blockOf(page, firstLine) {
  const blocks = readFileSync(join(ROOT, page), 'utf8').split(/^```.*\n/m);
  const block = blocks.find((text) => text.startsWith(`${firstLine}\n`));
  if (!block) throw new Error(`${page} has no block that starts with ${firstLine}`);
  return block;
}

/** Runs a server until the test ends. Gives the loopback address that it prints. */
export async function listening(args, options = {}) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'ignore'], ...options });
  const ended = once(child, 'exit');
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  for await (const line of createInterface(child.stdout)) {
    const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
    if (url) return { url, child };
  }
  throw new Error(`the server ended with ${await ended}`);
}

export async function teamFrom(url) {
  const reply = await fetch(url, { method: 'POST', body: REQUEST, headers: { 'content-type': 'application/json' } });
  if (!reply.ok) throw new Error(`${url} answered ${reply.status}: ${await reply.text()}`);
  return (await reply.json()).answers.team.choice;
}

// The manual's blocks that need files, a server or a client around them.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../support/fixtures.js';
import { serveHere } from '../../support/http.js';
import { shellWith } from '../../support/shell.js';
import { blocksOf } from './blocks.js';

const codeWith = (page, words) =>
  blocksOf(page)
    .find(({ code }) => code.includes(words))
    .code.replaceAll('npx ', '');

test('the spam script moves only what is surely spam', async () => {
  const { run, cwd } = shellWith({
    'mail/a prize.txt': 'WIN a FREE prize! Click now to claim it.',
    'mail/preis.txt': 'FREE! Sie haben einen Preis gewonnen. Klicken Sie jetzt hier, um ihn abzuholen.',
    'mail/lunch.txt': 'Shall we have lunch on Tuesday? Anna',
  });
  expect(await run(codeWith('docs/command.md', 'mkdir -p spam'))).toMatchObject({ status: 0 });
  expect(['spam', 'mail'].map((folder) => readdirSync(join(cwd, folder)))).toEqual([
    ['a prize.txt'],
    ['lunch.txt', 'preis.txt'],
  ]);
});

test('the hook adds the notes to a bug report, and never blocks a prompt', async () => {
  const server = await serveHere({ model: { modelDir: undefined, model: 'starter' } });
  onTestFinished(server.close);
  const [{ type, command }] = JSON.parse(codeWith('docs/agents.md', '"hooks"')).hooks.UserPromptSubmit[0].hooks;
  expect([type, command]).toEqual(['command', expect.stringContaining('127.0.0.1:8008')]);
  const { run, cwd } = shellWith({ 'DEBUGGING.md': 'Reproduce it first.\n' });
  const submit = (prompt) =>
    run(
      `CLAUDE_PROJECT_DIR=${cwd}; ${command.replace('127.0.0.1:8008', new URL(server.url).host)}`,
      JSON.stringify({ session_id: 'a1', cwd, hook_event_name: 'UserPromptSubmit', prompt }),
    );
  const bug = 'The build crashes with a TypeError';
  expect(await submit(bug)).toMatchObject({ status: 0, stdout: 'Reproduce it first.\n', stderr: '' });
  expect(await submit('Rename this function')).toMatchObject({ status: 0, stdout: '', stderr: '' });
  await server.close();
  expect(await submit(bug)).toMatchObject({ status: 0, stdout: '', stderr: expect.stringMatching(/server_failed/) });
});

test('the printed settings start the tools from another folder', async () => {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  const { cwd, run } = shellWith();
  const { stdout } = await run(`cd "${ROOT}"\n${codeWith('docs/agents.md', '--print-config')}`);
  await client.connect(new StdioClientTransport({ ...JSON.parse(stdout).mcpServers.kev, cwd, stderr: 'ignore' }));
  const result = await client.callTool({ name: 'triage', arguments: { state: 'I was charged twice.' } });
  expect(result.structuredContent.answers.team.choice).toBe('billing');
});

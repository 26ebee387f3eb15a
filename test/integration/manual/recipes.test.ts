// Runs each recipe as docs/recipes.md prints it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parse } from 'csv-parse/sync';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, twinModelDir } from '../../support/fixtures.js';
import { serveHere } from '../../support/http.js';
import { shellWith } from '../../support/shell.js';
import { blocksOf, linesNotPrinted } from './blocks.js';

const PAGE = 'docs/recipes.md';
const read = (...path) => readFileSync(join(...path), 'utf8');
const LINES = read(ROOT, PAGE).split('\n');
const titleOf = ({ line }) =>
  LINES.slice(0, line)
    .findLast((text) => text.startsWith('## '))
    .slice('## '.length);

/** The real name would reach beyond the test. */
function replaced(code, real, standIn) {
  expect(code).toContain(real);
  return code.replaceAll(real, standIn);
}

async function runBlock({ code, shown = '' }, files = {}) {
  const { run, cwd } = shellWith(files, { HF_HUB_OFFLINE: '1' });
  const { status, stdout, stderr } = await run(`set -eo pipefail\n${code}`);
  expect(status, stderr).toBe(0);
  expect(linesNotPrinted(shown, stdout), stdout).toEqual([]);
  return { stdout, cwd };
}

const RECIPES = {
  async 'A shell `if`'(block) {
    const { cwd } = await runBlock(block, {
      'mail/a prize.txt': 'WIN a FREE prize! Click now to claim it.',
      'mail/preis.txt': 'FREE! Sie haben einen Preis gewonnen. Klicken Sie jetzt hier, um ihn abzuholen.',
      'mail/lunch.txt': 'Shall we have lunch on Tuesday? Anna',
    });
    expect(['spam', 'mail'].map((folder) => readdirSync(join(cwd, folder)))).toEqual([
      ['a prize.txt'],
      ['lunch.txt', 'preis.txt'],
    ]);
  },

  async "A coding agent's hook"({ code }) {
    const server = await serveHere({ model: { modelDir: undefined, model: 'starter' } });
    onTestFinished(server.close);
    const [{ type, command }] = JSON.parse(code).hooks.UserPromptSubmit[0].hooks;
    expect(type).toBe('command');
    const { run, cwd } = shellWith({ 'DEBUGGING.md': 'Reproduce it first.\n' });
    const submit = (prompt) =>
      run(
        `CLAUDE_PROJECT_DIR=${cwd}; ${replaced(command, '127.0.0.1:8008', new URL(server.url).host)}`,
        JSON.stringify({ session_id: 'a1', cwd, hook_event_name: 'UserPromptSubmit', prompt }),
      );
    const bug = 'The build crashes with a TypeError';
    expect(await submit(bug)).toMatchObject({ status: 0, stdout: 'Reproduce it first.\n', stderr: '' });
    expect(await submit('Rename this function')).toMatchObject({ status: 0, stdout: '', stderr: '' });
    await server.close();
    expect(await submit(bug)).toMatchObject({ status: 0, stdout: '', stderr: expect.stringMatching(/server_failed/) });
  },

  async 'MCP set-up'(block) {
    const client = new Client({ name: 'test', version: '1' });
    onTestFinished(() => client.close());
    const { kev } = JSON.parse((await runBlock(block)).stdout).mcpServers;
    await client.connect(new StdioClientTransport({ ...kev, stderr: 'ignore' }));
    const questions = { team: { type: 'choice', criteria: { technical: null, billing: null } } };
    const result = await client.callTool({ name: 'decide', arguments: { state: 'I was charged twice.', questions } });
    expect(result.structuredContent.answers.team.choice).toBe('billing');
  },

  async Tagging(block) {
    expect((await runBlock(block)).stdout).not.toContain('login');
  },

  async 'Ranking passages'(block) {
    const faq = [
      'Orders ship within two days.',
      'Refunds reach your card in five working days.',
      'You can reset your password on the login page.',
      'Returned items get your money back in full.',
      'We are open on Sundays.',
    ];
    expect((await runBlock(block, { 'faq.txt': faq.join('\n') })).stdout).toBe(block.shown);
  },

  async 'A long thread'(block) {
    const chat = Array.from({ length: 250 }, (_, n) => `On day ${n} we talked about the roses in the garden.\n`);
    const { stdout } = await runBlock(block, { 'thread.txt': `${chat.join('')}I demand a full refund.\n` });
    expect(stdout).toMatch(/^yes \S+\n {2}> .*I demand a full refund\.\n$/);
  },

  async 'Sending unsure rows to a larger model'({ code }) {
    const files = ['examples/tickets.csv', 'examples/triage.json'].map((name) => [name, read(ROOT, name)]);
    const tiny = `--model-dir ${twinModelDir('qwen2-e8')} --engine portable`;
    const { cwd } = await runBlock({ code: replaced(code, '--model kev-0.8b', tiny) }, Object.fromEntries(files));
    const first = parse(read(cwd, 'answers.tsv'), { columns: true, delimiter: '\t' });
    const second = parse(read(cwd, 'second.csv'), { columns: true });
    expect([first.length, second.length]).toEqual([120, 20]);
    const sentOn = (row) => second.some(({ id, text }) => id === row.id && text === row.text);
    const sureness = (row) => Number(row['team.probability']);
    const mean = (rows) => rows.reduce((sum, row) => sum + sureness(row), 0) / rows.length;
    expect(first.filter(sentOn)).toHaveLength(20);
    expect(mean(first.filter(sentOn))).toBeLessThan(mean(first) - 0.1);
    expect(second.filter((row) => row['team.answer'] === '' || row['kev.error'] !== '')).toEqual([]);
  },
};

test('each recipe has one block, and one test', () => {
  expect(blocksOf(PAGE).map(titleOf)).toEqual(Object.keys(RECIPES));
});

test.each(blocksOf(PAGE).map((block) => [titleOf(block), block]))('%s', (title, block) => RECIPES[title](block));

// A stderr that takes nothing, or is no terminal.
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, test } from 'vitest';
import { run } from '../../native/support/tools.js';
import { CLI } from '../../support/cli.js';
import { ROOT, readJsonLines, scratchDir } from '../../support/fixtures.js';
import { listening, REQUEST, teamFrom } from './guest-support.js';
import { write } from './support.js';

const SERVE = [CLI, 'serve', '--port', '0'];

describe.each(['2>/dev/full', '2>&-', '2>&1 | true', '2>&1 | head -1'])('with %s', (redirection) => {
  const ROWS = 200;
  const node = (...args) =>
    run('bash', ['-o', 'pipefail', '-c', `"$@" ${redirection}`, 'bash', process.execPath, ...args], { cwd: ROOT });

  test('batch writes every row', async () => {
    const [input, questions, out] = ['in.jsonl', 'questions.json', 'out.jsonl'].map((name) => join(scratchDir(), name));
    // The foreign row brings a late warning.
    const text = (row) =>
      row === 50 ? 'Sie haben unsere Karte zweimal belastet, bitte erstatten Sie die Zahlung.' : `Bill ${row}`;
    write(input, Array.from({ length: ROWS }, (_, row) => `${JSON.stringify({ text: text(row) })}\n`).join(''));
    write(questions, JSON.stringify({ team: JSON.parse(REQUEST).questions.team }));
    const { status } = await node(CLI, 'batch', input, '--questions', questions, '--column', 'text', '--out', out);
    expect([status, readJsonLines(out).length]).toEqual([0, ROWS]);
  });

  test('a fault keeps its exit code', async () => {
    expect((await node(CLI, '--no-such-flag')).status).toBe(2);
  });

  test("the library's host goes on", async () => {
    const script = "import { Kev } from 'kev-serve'; await (await Kev.load()).close(); process.exitCode = 7;";
    expect((await node('--input-type=module', '-e', script)).status).toBe(7);
  });
});

test('the server answers with a full stderr', async () => {
  const full = openSync('/dev/full', 'w');
  const { url } = await listening(SERVE, { stdio: ['ignore', 'pipe', full] }).finally(() => closeSync(full));
  expect(await teamFrom(`${url}/v1/systemone`)).toBe('billing');
});

test("a slow load is a record in the server's log", async () => {
  // The engine's thread waits, as it would for a slow disk.
  const preload = join(scratchDir(), 'slow.cjs');
  write(
    preload,
    `const { Worker } = require('node:worker_threads');
    const { postMessage } = Worker.prototype;
    let delay = 6000;
    Worker.prototype.postMessage = function (call) {
      if (!call.argument?.weights) return postMessage.call(this, call);
      setTimeout(() => postMessage.call(this, call), delay);
      delay = 0;
    };`,
  );
  const { child } = await listening(['--require', preload, ...SERVE], { stdio: ['ignore', 'pipe', 'pipe'] });
  const records = [];
  for await (const line of createInterface(child.stderr)) {
    records.push(JSON.parse(line));
    if (records.at(-1).msg === 'ready') break;
  }
  expect(records).toContainEqual(
    expect.objectContaining({ level: 'info', msg: 'loading the model…', phase: 'loading' }),
  );
});

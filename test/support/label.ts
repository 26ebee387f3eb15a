import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parse } from 'csv-parse/sync';
import { onTestFinished } from 'vitest';
import { CLI } from './cli.js';
import { scratchDir, twinModelDir } from './fixtures.js';
import { send } from './http.js';
import { testEnvironment } from './in-process.js';
import { CODES, examples } from './teaching.js';

export const DESK_FLAGS = ['Which desk?', '--choice', 'north,south,west'];
export const twinFlags = () => ['--engine', 'portable', '--model-dir', twinModelDir('qwen2-e8')];

export const deskOf = (text) => Object.keys(CODES).find((desk) => text.includes(CODES[desk]));
export const tableIn = (text) => parse(text, { bom: true, columns: true });
export const tableAt = (...path) => tableIn(readFileSync(join(...path)));

export const inboxCsv = (count, first = 0) =>
  `id,text\n${examples(count, first)
    .map(({ state }, at) => `${first + at},"${state}"\n`)
    .join('')}`;

/** A folder that holds inbox.csv. */
export function inboxFolder(csv) {
  const folder = scratchDir();
  writeFileSync(join(folder, 'inbox.csv'), csv);
  return folder;
}

/** Calls to a sitting, as the page makes them. */
export function sittingAt(url, id, headers = {}) {
  const post = (action, body = {}) => send(`${url}/playground/sittings/${id}/${action}`, { body, headers });
  async function act(action, body = {}) {
    const { status, json, text } = await post(action, body);
    if (status !== 200) throw new Error(text);
    return json ?? text;
  }
  /** Gives the next rows their right desks, and returns their texts. */
  async function labelNext(count) {
    const done = [];
    while (done.length < count) {
      const { upcoming, fields } = await act('view');
      const cards = upcoming.slice(0, count - done.length);
      const changes = cards.map(({ texts }) => ({ texts, labels: [[fields[0].title, [deskOf(texts.join())]]] }));
      await act('labels', { changes });
      done.push(...cards.map(({ texts }) => texts[0][1]));
    }
    return done;
  }
  async function settled() {
    let view = await act('view');
    while (view.isLearning) view = await act('view', { after: view.version });
    return view;
  }
  return { post, act, labelNext, settled };
}

/** `kev-serve label inbox.csv` in a process of its own. With `blocks`, no file can grow past that size. */
export async function labelCommand(cwd, args, { port = 0, blocks = undefined } = {}) {
  const words = [process.execPath, CLI, 'label', 'inbox.csv', ...args, '--port', String(port), ...twinFlags()];
  const [program, ...rest] = blocks ? ['sh', '-c', `ulimit -f ${blocks}; exec "$@"`, 'sh', ...words] : words;
  const child = spawn(program, rest, { cwd, env: testEnvironment() });
  const stderr = child.stderr.toArray().then((chunks) => chunks.join(''));
  const exited = once(child, 'close').then(async ([status]) => ({ status, stderr: await stderr }));
  const stop = (signal = 'SIGINT') => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(() => stop('SIGKILL'));
  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), exited.then(() => [])]);
  if (!url) throw new Error(`The command did not start: ${await stderr}`);
  const { sitting } = (await send(`${url}/playground/start`)).json;
  return { url, stop, ...sittingAt(url, sitting) };
}

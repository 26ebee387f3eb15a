// ask and grep on real models, in their own process and through a real server.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Kev } from '../../dist/index.js';
import { expectFailure } from '../support/cli.js';
import { scratchFile } from '../support/files.js';
import { serveHere } from '../support/http.js';
import { shellWith } from '../support/shell.js';
import { examples, QUESTIONS } from '../support/teaching.js';

const DISK = 'Is this about a disk error?';
const LOG = [
  'INFO server started on port 8080',
  'ERROR I/O error on /dev/sda1, sector 48211: unrecoverable read error',
  'INFO user alice logged in',
  'CRIT SMART: hard drive failure imminent',
];
const MANY = Array.from({ length: 100 }, (_, n) => `${LOG[n % 4]} (request ${n})`);
const FILES = {
  'mail/1.txt': 'I was charged twice this month.\n',
  'mail/2.txt': 'The app crashes when I log in.\n',
  'ticket.txt': 'Production is down and we are losing money. Fix it now!\n',
  'app.log': `${LOG.join('\n')}\n`,
  'many.log': `${MANY.join('\n')}\n`,
  'thread.txt': `${'The garden club met on Tuesday to talk about roses. '.repeat(160)}I demand a full refund.\n`,
  'flagged.txt': examples(1, 200)[0].state,
};
const STARTER = { modelDir: undefined, model: 'starter' };

let kev: Kev;
let server: { url: string; close(): Promise<void> };
let taught: string;

beforeAll(async () => {
  kev = await Kev.load({ model: 'starter' });
  taught = scratchFile('desk.taught.json', '');
  await (await kev.teach(QUESTIONS, examples(60))).save(taught);
  server = await serveHere({ model: { ...STARTER, taught, maxQueue: 4 }, apiKey: 'secret' });
});
afterAll(() => Promise.all([kev.close(), server.close()]));

const shellFor = (where) =>
  shellWith(FILES, where === 'here' ? {} : { KEV_SERVER: server.url, KEV_API_KEY: 'secret\n' });
const PLACES = ['here', 'in a server'];

test.each(PLACES)('the examples of the help, %s', async (where) => {
  const { run } = shellFor(where);
  for (const [script, stdout] of [
    ['echo "WIN a prize" | kev-serve ask "Is this spam?"', /^yes (0\.9\d|1\.00)\n$/],
    [
      'kev-serve ask "Which team?" --choice billing,technical mail/*.txt',
      /^billing \S+\tmail\/1.txt\ntechnical \S+\tmail\/2.txt\n$/,
    ],
    [
      'kev-serve ask "How urgent?" --scale low,medium,high --json < ticket.txt',
      /^\{"answer": "high", .*"score".*\}\n$/,
    ],
    [`kev-serve grep -n "${DISK}" app.log`, /^2:ERROR I.*\n4:CRIT.*\n$/],
  ]) {
    expect(await run(script)).toMatchObject({ status: 0, stdout: expect.stringMatching(stdout), stderr: '' });
  }
});

test.each(PLACES)("grep's probabilities are the library's, %s, whatever the queue", async (where) => {
  const { stdout, status } = await shellFor(where).run(`kev-serve grep -p --threshold 0 "${DISK}" many.log`);
  const lines = stdout.trimEnd().split('\n');
  expect([status, lines.map((line) => line.slice('0.0000:'.length))]).toEqual([0, MANY]);
  for await (const { answers } of kev.stream(MANY, { q: { type: 'noul', instructions: DISK } })) {
    expect(Number.parseFloat(lines.shift())).toBeCloseTo(answers.q.noul, 2);
  }
});

test.each(PLACES)('a long state is refused, or scanned for its evidence, %s', async (where) => {
  const { run } = shellFor(where);
  const ask = 'kev-serve ask "Does the customer ask for a refund?" thread.txt';
  expectFailure(await run(`${ask} --overflow refuse`), 'state_too_long', /thread.txt: state is .*overflow/);
  const stdout = expect.stringMatching(/^yes \S+\n {2}> .*I demand a full refund\.\n$/);
  expect(await run(`${ask} --overflow scan`)).toMatchObject({ status: 0, stdout, stderr: '' });
});

test.each(PLACES)('a taught file gives taught answers, %s', async (where) => {
  const { run } = shellFor(where);
  const stdout = expect.stringMatching(/^west \S+\tdesk\nyes \S+\tflagged\n$/);
  expect(await run(`kev-serve ask --questions ${taught} flagged.txt`)).toMatchObject({ status: 0, stdout, stderr: '' });
  const lines = examples(4, 200).map(({ state }) => `${state}\n`);
  expect((await run(`kev-serve grep --questions ${taught}`, lines.join(''))).stdout).toBe(lines[0] + lines[2]);
});

test('--taught serves as the set, and warns of other words', async () => {
  const { run } = shellFor('here');
  expect(
    JSON.parse((await run(`kev-serve ask --taught ${taught} --json flagged.txt`)).stdout).answers.desk.taught,
  ).toBe(true);
  expect((await run(`kev-serve ask --taught ${taught} "Is it marked?" flagged.txt`)).stderr).toMatch(
    /^.*untaught.*\n$/,
  );
});

test('a server without the key or the taught file is trouble', async () => {
  const plain = await serveHere();
  onTestFinished(plain.close);
  const { run } = shellWith(FILES);
  for (const [flags, code, words] of [
    [`--server ${plain.url}/v1/ --questions ${taught}`, 'server_failed', /does not hold .*desk.taught.json/],
    [`--server ${new URL(server.url).host} Why?`, 'forbidden', /KEV_API_KEY/],
  ]) {
    const outcome = await run(`kev-serve ask ${flags} mail/*`);
    expectFailure(outcome, code, words);
  }
});

test('a server that holds the same questions with other labels is trouble, though a saved copy is the same file', async () => {
  const swapped = examples(60).map(({ state, labels }) => ({ state, labels: { ...labels, flagged: !labels.flagged } }));
  const copy = `\ufeff${JSON.stringify(JSON.parse(readFileSync(taught, 'utf8')), null, '\t').replaceAll('\n', '\r\n')}`;
  const files = { ...FILES, 'other.json': (await kev.teach(QUESTIONS, swapped)).json, 'copy.json': copy };
  const { run } = shellWith(files, { KEV_SERVER: server.url, KEV_API_KEY: 'secret' });
  for (const command of ['ask --questions other.json flagged.txt', 'grep --questions other.json < /dev/null']) {
    expectFailure(
      await run(`kev-serve ${command}`),
      'server_failed',
      /does not hold other.json, but another taught file/,
    );
  }
  expect((await run('kev-serve ask --questions copy.json flagged.txt')).status).toBe(0);
});

test.each([
  ['ask Why? --model-dir mail ticket.txt', 'model_not_found'],
  ['grep Why? --model-dir mail < /dev/null', 'model_not_found'],
  ['ask "Is this too long a question?" --max-tokens 4 mail/*', 'branch_too_long'],
  ['ask --questions app.log mail/*', 'invalid_question_set'],
])('%s is trouble, once', async (command, code) => {
  const outcome = await shellFor('here').run(`kev-serve ${command}`);
  expectFailure(outcome, code);
});

test('a model here stops at the first match of an endless pipe', async () => {
  const script = `yes "${LOG[1]}" | kev-serve grep -q "${DISK}"`;
  expect(await shellFor('here').run(script)).toMatchObject({ status: 0, stdout: '', stderr: '' });
});

test.runIf(process.platform === 'linux').each(['ask', 'grep'])(
  'on a terminal, %s says what it expects',
  async (name) => {
    const { status, stdout } = await shellFor('here').run(`script -qec "kev-serve ${name} Why?" /dev/null`);
    expect([status, stdout]).toEqual([2, expect.stringMatching(/pipe it in, name a file/)]);
  },
);

// What ask and grep do with flags, files and a server's replies. ask.slow.test.ts runs them on models.
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { listedOptions } from '../../dist/cli/option-list.js';
import { rawLines } from '../../dist/formats/raw-lines.js';
import { Replay } from '../../dist/formats/replay.js';
import { expectFailure } from '../support/cli.js';
import { until } from '../support/http.js';
import { shellWith } from '../support/shell.js';
import { wordServer } from '../support/word-server.js';

const FILES = { 'a.txt': 'a disk\n', 'b.txt': 'a net\n', log: 'disk 1\nnet 2\n\ndisk 4\n' };

async function served(files = {}, intercept = undefined) {
  const server = await wordServer(intercept);
  return { ...server, ...shellWith({ ...FILES, ...files }, { KEV_SERVER: server.url }) };
}

test.each([
  ['ask disk? < a.txt', 0, 'yes 0.90\n'],
  ['ask disk? b.txt', 1, 'no 0.90\n'],
  ['ask disk? --threshold 0.95 a.txt', 1, 'no 0.10\n'],
  ['ask disk? b.txt - < a.txt', 0, 'no 0.90\tb.txt\nyes 0.90\t(standard input)\n'],
  ['ask -q disk? nope.txt a.txt', 0, ''],
  ['ask disk? b.txt . a.txt', 2, 'no 0.90\tb.txt\nyes 0.90\ta.txt\n'],
  ['ask --choice x,y a.txt', 0, 'y 0.70\n'],
  ['ask How? --scale "low,high=very, very" a.txt', 0, 'high 0.70\n'],
  ['ask --tags net,disk,a a.txt', 0, 'disk 0.90\na 0.90\n'],
  ['ask --tags cpu a.txt', 1, ''],
  ['grep disk? log', 0, 'disk 1\ndisk 4\n'],
  ['grep -vn disk? log', 0, '2:net 2\n3:\n'],
  ['grep -vc disk? log a.txt', 0, 'log:2\na.txt:0\n'],
  ['grep -n disk? log nope.txt a.txt', 2, 'log:1:disk 1\nlog:4:disk 4\na.txt:1:a disk\n'],
  ['grep -hp disk? b.txt a.txt', 0, '0.9000:a disk\n'],
  ['grep -c disk? < /dev/null', 1, '0\n'],
  ['grep -nq cpu? log', 1, ''],
])('%s exits with %i', async (command, status, stdout) => {
  const outcome = await (await served()).run(`kev-serve ${command}`);
  expect(outcome).toMatchObject({ status, stdout });
  expect(outcome.stderr).toMatch(/nope| \. /.test(command) ? /^[^\n]+file_unreadable[^\n]+\n$/ : /^$/);
});

test.each([
  ['ask', 'invalid_option', /no question/],
  ['ask a.txt', 'invalid_option', /is a file, not a question/],
  ['ask --tags x,y mail/*.txt', 'file_unreadable', /mail\/\*\.txt/],
  ['ask disk? "some text"', 'file_unreadable', /pipe in any text/],
  ['ask disk? <<< " "', 'invalid_request', /empty/],
  ['ask disk? --model kev-0.8b a.txt', 'invalid_option', /--model cannot be sent .* KEV_SERVER/],
  ['ask disk? a.txt 1< b.txt', 'file_unwritable', /standard output/],
  ['ask disk? --server "$UNSET" a.txt', 'invalid_option', /must be a URL/],
  ['grep disk? < .', 'file_unreadable', /folder/],
  ['grep disk? log >> log', 'file_unreadable', /also the output/],
  ['grep disk? wide', 'invalid_encoding', /--encoding utf-16le/],
  ['ask disk? wide', 'invalid_encoding', /--encoding utf-16le/],
  ['grep -i disk? log', 'invalid_option', /unknown option/],
])('%s is trouble', async (command, code, words) => {
  const outcome = await (await served({ wide: Buffer.from('Посылка', 'utf16le') })).run(`kev-serve ${command}`);
  expectFailure(outcome, code, words);
});

test.each([
  [['a, b,c'], ['a', 'b', 'c']],
  [['100,200,>=300'], ['100', '200', '>=300']],
  [['a=One, or 1,000,b, c=Three'], ['a: One, or 1,000', 'b', 'c: Three']],
  [
    ['Yes, please', 'no,maybe'],
    ['Yes, please', 'no', 'maybe'],
  ],
  [['a\\,b,x\\=1'], ['a,b', 'x=1']],
])('the list %j is %j', (values, wanted) => {
  const options = listedOptions('--choice', values, 2);
  expect(options.map(({ name, description }) => (description ? `${name}: ${description}` : name))).toEqual(wanted);
});

test.each(['a', 'a,,b', 'a,b,a'])('the list %s is refused', (value) => {
  expect(() => listedOptions('--choice', [value], 2)).toThrow(/^--choice has/);
});

test('a file is sent as its clean text, or as its JSON', async () => {
  const json = '{"b": 1.0, "2": "disk"}';
  const files = { wide: Buffer.from('\ufeffé\r\nb\r\n', 'utf16le'), json, almost: '[1] x', 'bad.json': '{"a": ' };
  const { run, seen } = await served({ ...files, 'x\x1b[2J': 'x' });
  const { stdout, stderr } = await run('kev-serve ask disk? wide json almost bad.json x*');
  expect(seen.map(({ text }) => /"state":(.*),"questions"/.exec(text)[1]).sort()).toEqual(
    ['"é\\nb"', json, '"[1] x"', '"x"'].sort(),
  );
  expect(stdout).toMatch(/\tx\\u001b\[2J\n$/);
  expect(stderr).toMatch(/^kev-serve: error \[invalid_json\]: bad.json: [^\n]+--text\n$/);
  const line = JSON.parse((await run('kev-serve ask disk? --column 2 --json json')).stdout);
  expect(line).toMatchObject({ answer: 'yes', probability: 0.9, file: 'json', answers: { q: { noul: 0.9 } } });
  expect(seen.at(-1).state).toBe('disk');
});

test('grep gives the bytes that it was given, and the model their text', async () => {
  const lines = [
    '\xef\xbb\xbfdisk 1\r\n',
    'disk caf\xe9\n',
    '\0\0disk\0 3\n',
    '\x1b[31mdisk\x1b[0m \xc3\xa9\n',
    'disk',
  ];
  const wide = Buffer.from('\ufeffnet\r\ndisk \u0a0a\u0100\r\n', 'utf16le');
  const { run, seen } = await served({ odd: Buffer.from(lines.join(''), 'latin1'), wide });
  const { bytes, stderr } = await run('kev-serve grep disk? odd');
  expect(bytes.toString('latin1')).toBe(`${lines.join('')}\n`);
  expect(seen.map(({ state }) => state).sort()).toEqual(['disk 1', 'disk café', 'disk  3', 'disk é', 'disk'].sort());
  expect(stderr).toMatch(/^[^\n]+not UTF-8[^\n]+odd:2\)\n$/);
  expect((await run('kev-serve grep -n disk? wide')).bytes.toString('utf16le')).toBe('\ufeff2:disk \u0a0a\u0100\r\n');
});

test.each(['utf8', 'utf16le', 'utf16be'])('lines of %s are the same wherever the chunks end', async (name) => {
  const encoded = (text) => (name === 'utf16be' ? Buffer.from(text, 'utf16le').swap16() : Buffer.from(text, name));
  const lines = ['\ufeffa\u0a00\u000b\u0100\u0a05\r\n', '\n', 'é😀\n'].map(encoded);
  const all = Buffer.concat(lines);
  for (let size = 1; size <= 7; size++) {
    const chunks = Array.from({ length: Math.ceil(all.length / size) }, (_, n) =>
      all.subarray(n * size, (n + 1) * size),
    );
    const read = [];
    for await (const { bytes } of rawLines({ chunks: new Replay(chunks.values()) })) read.push(bytes);
    expect(read.map((line) => Buffer.concat([line, encoded('\n')]))).toEqual(lines);
  }
});

test('a line over the limit is trouble, and the rest go on', async () => {
  const { run } = await served({ huge: `${'disk '.repeat(2 ** 20)}\nnet\n` });
  const outcome = await run('kev-serve grep -vn disk? huge');
  expect(outcome).toMatchObject({ status: 2, stdout: '2:net\n', stderr: expect.stringMatching(/huge:1: .* 4 MiB/) });
});

test('--top ranks, and keeps equals in their order', async () => {
  const { run } = await served({ ranks: 'p=0.2\np=0.4 a\n\np=0.1\np=0.3\np=0.4 b\np=0.45\np=0.4 c\n' });
  expect(await run('kev-serve grep --top 3 x? ranks')).toMatchObject({
    status: 0,
    stdout: 'p=0.45\np=0.4 a\np=0.4 b\n',
  });
  expect((await run('kev-serve grep -v --top 2 x? ranks')).stdout).toBe('p=0.1\np=0.2\n');
  expect(await run('kev-serve grep --top 3 --threshold 0.5 x? ranks')).toMatchObject({ status: 1, stdout: '' });
});

test('lines are answered as they arrive, and a signal is not a no', async () => {
  const { child, printed, ended } = (await served()).start('exec kev-serve grep disk?');
  child.stdin.write('net\ndisk\ndi');
  await until(() => printed() === 'disk\n');
  child.stdin.write('sk 2\n');
  await until(() => printed() === 'disk\ndisk 2\n');
  child.kill('SIGINT');
  expect((await ended).status).toBe('SIGINT');
});

test.each([
  'echo disk > pipe & exec 3<> pipe; kev-serve grep -q disk? pipe',
  'kev-serve grep -q disk? a.txt -',
  'yes disk | kev-serve grep disk? | head -1 > /dev/null; exit "$((PIPESTATUS[1]))"',
])('it does not wait for the end of the input: %s', async (script) => {
  const { ended } = (await served()).start(`mkfifo pipe; ${script}`);
  expect(await ended).toMatchObject({ status: 0, stdout: '', stderr: '' });
});

test('a no that nobody read is trouble', async () => {
  const { child, ended } = (await served()).start('kev-serve ask disk? - a.txt');
  child.stdout.destroy().on('close', () => child.stdin.end('net'));
  expect(await ended).toMatchObject({ status: 2, stderr: '' });
});

const reply = (status, body) => (_, response) => response.writeHead(status).end(JSON.stringify(body));

test.each([
  ['hangs up', (request) => request.socket.destroy(), /gave no answer/],
  ['is silent', () => true, /silent for 0.2 s/],
  ['is another program', reply(404, '<html>'), /status 404/],
  ['gives no number', reply(200, { answers: { q: { type: 'noul', noul: null } } }), /no answers/],
  ['fails', reply(500, { code: 'prediction_failed', error: 'a pass failed' }), /a pass failed/],
])('a server that %s is trouble, once', async (what, intercept, words) => {
  const { run } = await served({}, intercept);
  const outcome = await run(`kev-serve grep disk? log --timeout ${what === 'is silent' ? 0.2 : 60}`);
  expectFailure(outcome, 'server_failed', words);
});

test('a server that stays full is given up on for all files at once', async () => {
  const { run, seen } = await served({}, reply(503, { code: 'busy', error: 'the queue is full' }));
  expectFailure(await run(`kev-serve ask disk? ${'a.txt '.repeat(20)}`), 'server_failed', /queue is full/);
  // Three tries for each would make 60.
  expect(seen.length).toBeLessThan(60);
});

test('a server that is down fails at once, even before a line comes', async () => {
  const { start, close } = await served();
  close();
  const outcome = await start('kev-serve grep disk?').ended;
  expectFailure(outcome, 'server_failed', /ECONNREFUSED/);
});

test("a server's cuts and warnings come once, and it is told what the command would do here", async () => {
  const body = { answers: { q: { type: 'noul', noul: 0 } }, truncated: true, warnings: ['beware'] };
  const set = '{"temperature": 3, "questions": {"q": {"type": "noul"}}}';
  const { run, seen } = await served({ set }, reply(200, body));
  await run('kev-serve ask --questions set a.txt');
  expect(seen.at(-1).url).toBe('/v1/systemone?overflow=scan&temperature=3');
  const { status, stderr } = await run('kev-serve grep --overflow truncate --temperature 2 --questions set log');
  expect(seen.at(-1).url).toBe('/v1/systemone?overflow=truncate&temperature=2');
  expect(status).toBe(1);
  expect(stderr).toMatch(/^.*beware.*log:1.*\n.*log:1 was truncated.*\n.*3 were truncated in all\n$/);
});

/** A server that is unsure of every state that holds a question mark. */
const unsure = (_, response, { state, questions } = {}) => {
  const answerTo = (id) => [id, { type: 'noul', noul: state.includes('disk') ? 0.6 : 0.4, review: true }];
  return (
    state?.includes('?') &&
    response.end(JSON.stringify({ answers: Object.fromEntries(Object.keys(questions).map(answerTo)) }))
  );
};
const SUMMARY = '2 of 3 texts should be checked by a person';

test.each([
  ['grep disk? log', ['log:2: check the answer yes', 'log:3: check the answer no', SUMMARY]],
  ['grep -v disk? log', ['log:2: check the answer yes', 'log:3: check the answer no', SUMMARY]],
  ['grep -c disk? log', ['log:2: check the answer yes', 'log:3: check the answer no', SUMMARY]],
  ['grep --top 2 disk? log', ['log:2: check the answer yes', SUMMARY]],
  ['grep -q disk? one', ['one:1: check the answer no']],
  ['ask -q disk? one', ['one: check the answer no']],
  ['ask --tags disk one', ['one: check the answer no to "disk"']],
  ['ask disk? one', []],
])('%s says the review marks that it does not print', async (command, lines) => {
  const { run } = await served({ log: 'disk\ndisk?\nnet?\n', one: 'net?\n' }, unsure);
  const { stderr } = await run(`kev-serve ${command}`);
  expect(stderr).toBe(lines.map((line) => `kev-serve: review: ${line}\n`).join(''));
});

test('grep names every marked line that it prints, and only the first ten others', async () => {
  const { run } = await served({ log: 'disk?\nnet?\n'.repeat(15) }, unsure);
  const { stderr } = await run('kev-serve grep disk? log');
  expect([/yes$/gm, /no$/gm, /30 of 30/g].map((words) => stderr.match(words).length)).toEqual([15, 10, 1]);
});

test('ask and grep expand patterns, and read gzip, code pages and saved messages as batch does', async () => {
  const russian = 'Здравствуйте. Посылка не пришла, прошу вернуть деньги за заказ.';
  const files = {
    'a.gz': gzipSync('disk 1\n'),
    // Windows-1251 holds the Russian letters in Unicode's order, from 0xC0.
    legacy: Buffer.from(
      [...russian].map((letter) => (letter > 'z' ? letter.charCodeAt(0) - 0x350 : letter.charCodeAt(0))),
    ),
    mail: `From: a@x.test\nSubject: Hi\nContent-Transfer-Encoding: base64\n\n${btoa('disk 2')}\n`,
  };
  const { run, seen } = await served(files);
  const statesOf = async (command) => {
    await run(`kev-serve ${command} disk? '*.gz' legacy mail`);
    return seen.splice(0).map(({ state }) => state);
  };
  expect(new Set(await statesOf('ask'))).toEqual(new Set(['disk 1', russian, { subject: 'Hi', body: 'disk 2' }]));
  expect(await statesOf('grep')).toEqual(expect.arrayContaining(['disk 1', russian, 'Hi', 'disk 2']));
});

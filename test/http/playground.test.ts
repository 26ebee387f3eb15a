import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { exported } from '../formats/support.js';
import { holdModel, jsonLines, rawConnection, SHORT, send, serveHere, until } from '../support/http.js';
import { examples, QUESTIONS } from '../support/teaching.js';

const KEY = { authorization: 'Bearer sesame' };
let server: Awaited<ReturnType<typeof serveHere>>;
beforeAll(async () => {
  server = await serveHere({ apiKey: 'sesame', model: { maxTokens: 200 } });
});
afterAll(() => server.close());

const post = (path, body, options = {}) => send(`${server.url}/playground/${path}`, { body, headers: KEY, ...options });
const read = async (query, body) => (await post(`rows?${query}`, body)).json;
const lesson = (count) => ({
  questions: QUESTIONS,
  examples: examples(count).map(({ state, labels }) => [state, labels.desk, null]),
});

test('the page has a strict policy, and its script carries the licence of what it bundles', async () => {
  const [page, script] = await Promise.all(['/', '/playground/main.js'].map((path) => server.get(path)));
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'self';/);
  expect(script.text).toMatch(/^\/\*! This file includes Preact[\s\S]+Permission is hereby granted/);
});

test.each(['rows', 'teach'])('/playground/%s has the key, Origin and Host checks, and a limit', async (path) => {
  const statusWith = async (headers) => (await post(path, '{}', { headers })).status;
  expect(await statusWith({})).toBe(401);
  expect(await statusWith({ ...KEY, origin: 'https://elsewhere.example' })).toBe(403);
  expect(await statusWith({ ...KEY, host: 'elsewhere.example' })).toBe(403);
  const head = `POST /playground/${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer sesame\r\nConnection: close`;
  const { reply } = rawConnection(server.url, `${head}\r\nContent-Length: ${32 * 2 ** 20 + 1}\r\n\r\n`);
  expect(await reply).toMatch(/^HTTP\/1.1 413[\s\S]+32 MiB limit/);
});

describe('reading a file', () => {
  test('takes a packed UTF-16 table with semicolons, a title and a broken row', async () => {
    const text =
      '\ufeffTickets of May\r\n\r\nid;Text\r\n1;"Größe; falsch"\r\n2;Late again\r\n3;a;b\r\n4;Thanks\r\n5;Bye\r\n';
    expect(await read('name=may.csv.gz', gzipSync(Buffer.from(text, 'utf16le')))).toEqual({
      columns: ['id', 'Text'],
      hasNames: true,
      isCut: false,
      notices: [expect.stringContaining('Tickets of May')],
      rows: [
        { line: 4, cells: ['1', 'Größe; falsch'] },
        { line: 5, cells: ['2', 'Late again'] },
        { line: 6, cells: ['3', 'a'], error: expect.stringContaining('this row has 3') },
        { line: 7, cells: ['4', 'Thanks'] },
        { line: 8, cells: ['5', 'Bye'] },
      ],
    });
  });

  test('makes columns of the fields of JSON', async () => {
    const { columns, rows } = await read('name=a.json', '[{"body": "One", "10": 1.5}, {"2": null, "body": "Two"}]');
    expect(columns).toEqual(['body', '10', '2']);
    expect(rows.map(({ cells }) => cells)).toEqual([
      ['One', '1.5'],
      ['Two', '', ''],
    ]);
  });

  test('asks for a sheet, and takes one', async () => {
    const { status, json } = await post('rows?name=b.xlsx', exported('xlsxwriter.xlsx'));
    expect([status, json.error]).toEqual([422, expect.stringMatching(/^b.xlsx has the sheets .*--sheet/)]);
    const { columns, rows } = await read('name=b.xlsx&sheet=Survey', exported('xlsxwriter.xlsx'));
    expect(rows.map(({ cells }) => cells[columns.indexOf('Q1')])).toEqual(['Charged twice.']);
  });

  test('says that it stopped at 20,000 rows, in a file over the usual limit of a body', async () => {
    const { rows, isCut, hasNames } = await read('input-format=lines', `${'word '.repeat(50)}\n`.repeat(20_001));
    expect([rows.length, isCut, hasNames]).toEqual([20_000, true, false]);
    await until(() => server.service.budget.heldBytes === 0);
  });
});

describe('teaching', () => {
  test('learns only what has labels, reads a long text too, and leaves the server as it was', async () => {
    const body = lesson(24);
    body.examples.push([`the zorbik ${'form '.repeat(400)}`, 'north', null], ['no label', null, null]);
    const { questions, file, left_out } = jsonLines((await post('teach', body)).text).at(-1);
    expect(questions.desk).toMatchObject({ taught: true, rows: 25, truncated: 1 });
    expect(questions.desk.after).toBeGreaterThan(questions.desk.before + 0.3);
    expect(questions.flagged).toMatchObject({ taught: false, rows: 0 });
    expect([JSON.parse(file).questions, left_out]).toEqual([QUESTIONS, undefined]);

    const asked = await server.post('', { state: 'the zorbik form', questions: QUESTIONS }, { headers: KEY });
    expect(Object.keys(asked.json.answers.desk)).not.toContain('taught');
    expect(server.logs).toContainEqual(expect.objectContaining({ route: '/playground/teach', status: 200 }));
    expect(JSON.stringify(server.logs)).not.toContain('zorbik');
  });

  test.each([
    ['a label that is no option', { ...lesson(0), examples: [['x', 'east', null]] }, /"east" of "desk" is not one/],
    ['too many rows', { ...lesson(0), examples: new Array(20_001).fill(['x', 'north', null]) }, /over 20,000/],
  ])('refuses %s', async (_, body, words) => {
    expect(await post('teach', body)).toMatchObject({ status: 422, json: { error: expect.stringMatching(words) } });
  });

  test('runs one at a time, lets ordinary requests by, and stops when its client leaves', async () => {
    const gate = holdModel(server);
    const leaving = new AbortController();
    const teaching = post('teach', lesson(200), { signal: leaving.signal }).catch(() => 'left');
    // The question alone comes first, and then the rows.
    await gate.step();
    await gate.reached();
    expect(await post('rows', 'a\n')).toMatchObject({ status: 503, json: { code: 'busy' } });

    let isAnswered = false;
    const ordinary = server.post('', SHORT.request_text, { headers: KEY }).finally(() => {
      isAnswered = true;
    });
    await until(() => server.service.loaded.decider.queued === 2);
    while (!isAnswered) await gate.step();
    expect((await ordinary).status).toBe(200);

    leaving.abort();
    expect(await teaching).toBe('left');
    await until(() => server.logs.some(({ status }) => status === 499));
    gate.open();
    await until(() => server.service.budget.heldBytes === 0);
    // The command would have had 64 rows under way.
    expect(gate.rowsRun).toBeLessThan(32);
    expect((await read('name=a.txt', 'One text\n')).rows).toHaveLength(1);
  });

  test('does not hold up a server that is stopping', async () => {
    const gate = holdModel(server);
    const teaching = post('teach', lesson(200));
    await gate.reached();
    const closing = server.close();
    gate.open();
    expect(await teaching).toMatchObject({ status: 503, json: { code: 'closed' } });
    await closing;
  });
});

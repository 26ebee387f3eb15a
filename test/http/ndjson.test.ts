import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import * as schemas from '../../dist/http/protocols/system-one/schemas.js';
import { expectAnswers, holdModel, jsonLines, manyQuestions, SHORT, serveHere, until } from '../support/http.js';

let server: Awaited<ReturnType<typeof serveHere>>;
beforeAll(async () => {
  server = await serveHere({ model: { maxQueue: 20 } });
});
afterAll(() => server.close());
afterEach(() => until(() => queued() === 0 && server.service.budget.heldBytes === 0));

const queued = () => server.service.loaded.decider.queued;
const { state, questions } = JSON.parse(SHORT.request_text);
const [OPENING, STATE] = [{ questions }, state].map((value) => `${JSON.stringify(value)}\n`);

/** Sends `first`, and keeps both directions open. */
async function duplex(url, route, first, isAll = false) {
  const upload = request(`${url}/v1/systemone${route}`, { method: 'POST', agent: false }).on('error', () => undefined);
  upload[isAll ? 'end' : 'write'](first);
  const [response] = await once(upload, 'response');
  let lines: AsyncIterator<string>;
  async function next() {
    lines ??= createInterface(response)
      .on('error', () => undefined)
      [Symbol.asyncIterator]();
    const { value } = await lines.next();
    return value && JSON.parse(value);
  }
  return { upload, response, next };
}

describe('/generate', () => {
  test("sends a decision's answers, then its usage", async () => {
    const body = manyQuestions(3);
    const { text, headers } = await server.post('/generate', body);
    const { answers, usage } = (await server.post('', body)).json;
    expect(headers['content-type']).toBe('application/x-ndjson');
    expect(jsonLines(text).map((line) => schemas.generatedLine.parse(line))).toEqual([
      ...Object.entries(answers).map(([id, answer]) => ({ id, answer })),
      { done: true, model: 'kev-latest', usage, latency_ms: expect.any(Number) },
    ]);
  });

  test('sends the first answer before the last is computed, and stops when the client leaves', async () => {
    const gate = holdModel(server);
    const opening = duplex(server.url, '/generate', JSON.stringify(manyQuestions(500)), true);
    await gate.step();
    const { upload, next } = await opening;
    expect((await next()).id).toBe('q0');
    upload.destroy();
    await until(() => queued() === 0);
    expect(gate.rowsRun).toBeLessThan(500);
  });

  test('a fault has a status before the first line, and is the last line after it', async () => {
    expect((await server.post('/generate', { state })).status).toBe(422);
    const { runner } = server.service.loaded.decider.model;
    const { run } = runner;
    vi.spyOn(runner, 'run').mockImplementationOnce(run).mockRejectedValueOnce(new Error('broken'));
    const lines = jsonLines((await server.post('/generate', manyQuestions(500))).text);
    vi.restoreAllMocks();
    expect([lines[0].id, lines.at(-1).code]).toEqual(['q0', 'internal']);
  });
});

describe('/stream', () => {
  test('gives one line for each state, in order, and goes on after bad ones', async () => {
    const states = [
      STATE,
      '\n',
      'plain text\n',
      '1, "model": "x"\n',
      `"${'a '.repeat(3e6)}"\n`,
      '"\xe9"\n',
      `"${'a b '.repeat(33_000)}"\n`,
      STATE.trim(),
    ];
    const body = Buffer.from(`\xef\xbb\xbf${OPENING}${states.join('')}`.replaceAll('\n', '\r\n'), 'latin1');
    const lines = jsonLines((await server.post('/stream', body)).text).map((line) => schemas.streamedLine.parse(line));
    expect(lines.map(({ index, line, code }) => [index, line, code])).toEqual([
      [0, 2, undefined],
      [1, 4, 'invalid_json'],
      [2, 5, 'invalid_json'],
      [3, 6, 'limit_exceeded'],
      [4, 7, 'invalid_encoding'],
      [5, 8, 'state_too_long'],
      [6, 9, undefined],
    ]);
    for (const { answers } of [lines[0], lines[6]]) expectAnswers(answers, SHORT);
  });

  test.each([
    ['', /empty/],
    [STATE, /first line/],
    [SHORT.request_text, /no "state"/],
    ['{"questions": {}}\n', /questions is empty/],
    [Buffer.from(OPENING, 'utf16le'), /not UTF-8/],
  ])('refuses bad opening %# with a status', async (body, words) => {
    expect(await server.post('/stream', body)).toMatchObject({
      status: 422,
      json: { error: expect.stringMatching(words) },
    });
  });

  test('answers each state before the next is sent', async () => {
    const { upload, next } = await duplex(server.url, '/stream', OPENING);
    for (let count = 0; count < 3; count++) {
      upload.write(STATE);
      expectAnswers((await next()).answers, SHORT);
    }
    upload.end();
    expect(await next()).toBeUndefined();
  });

  test('takes 16 states at a time, and waits when the queue is full', async () => {
    const gate = holdModel(server);
    const first = server.post('/stream', OPENING + STATE.repeat(100));
    await until(() => queued() === 16);
    const second = server.post('/stream', OPENING + STATE.repeat(100));
    await until(() => queued() === 20);
    gate.open();
    for (const { text } of await Promise.all([first, second])) {
      expect(jsonLines(text).map(({ index, answers }) => answers && index)).toEqual([...Array(100).keys()]);
    }
  });

  test('stops working for a client that does not read', async () => {
    const gate = holdModel(server);
    gate.open();
    // The model's name is echoed, so 200 results are far more than the sockets hold.
    const opening = `${JSON.stringify({ questions, model: 'm'.repeat(200_000) })}\n`;
    const { next } = await duplex(server.url, '/stream', opening + STATE.repeat(200), true);
    await until(() => gate.rowsRun > 0 && queued() === 0);
    await new Promise((resolve) => setTimeout(resolve, 1000));
    expect(gate.rowsRun).toBeLessThan(150);
    for (let index = 0; index < 200; index++) expect((await next()).index).toBe(index);
  });

  test('a stopping server answers the states that it took, then says that it is stopping', async () => {
    const stopping = await serveHere();
    const gate = holdModel(stopping);
    const { next } = await duplex(stopping.url, '/stream', OPENING + STATE);
    await gate.reached();
    const closed = stopping.close();
    gate.open();
    expectAnswers((await next()).answers, SHORT);
    expect((await next()).code).toBe('closed');
    await closed;
  });
});

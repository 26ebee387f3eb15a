import { readFileSync, renameSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { HostedKev, KevError } from '../../dist/electron/index.js';
import { Kev } from '../../dist/index.js';
import { scratchFile } from '../support/files.js';
import { twinModelDir } from '../support/fixtures.js';
import { listen, REPO, startHub } from '../support/mock-hub.js';
import { DESK, examples } from '../support/teaching.js';
import { app, children, session } from './double/index.mjs';
import { beMainProcess, crashHost, ended, REQUEST } from './support.js';

beMainProcess();

const modelDir = twinModelDir('qwen2-e8');
const options = { modelDir, engine: 'portable' };
const codeOf = (call) => call.then(String, (error) => error instanceof KevError && error.code);

describe('a hosted model', () => {
  const [phases, notices] = [[], []];
  let hosted: HostedKev;
  let local: Kev;
  beforeAll(async () => {
    local = await Kev.load(options);
    hosted = await HostedKev.load({
      ...options,
      units: 'cpu-ne',
      onProgress: ({ phase }) => phases.push(phase),
      onNotice: (notice) => notices.push(notice),
    });
  });
  afterAll(() => Promise.all([hosted.close(), local.close()]));

  test('reports progress and notices', () => {
    expect(phases).toEqual(['reading', 'loading', 'ready']);
    expect(notices).toEqual([expect.stringContaining('Neural Engine')]);
  });

  test('gives warnings in the result and as notices', async () => {
    const { warnings } = await hosted.decide(
      '{"state": "x", "questions": {"q": {"type": "noul", "question": "Spam?"}}}',
    );
    expect(warnings).toEqual([expect.stringContaining('did you mean "instructions"')]);
    expect(notices.at(-1)).toBe(`warning: ${warnings[0]}`);
  });

  test('answers as the library does', async () => {
    const criteria = new Map(['10', '2', '__proto__'].map((key) => [key, null]));
    const awkward = { state: { id: 2n ** 70n }, questions: { pick: { type: 'choice', criteria } } };
    expect(hosted.info).toEqual(local.info);
    for (const request of [REQUEST, JSON.stringify(REQUEST), awkward]) {
      const [got, expected] = await Promise.all([hosted, local].map((kev) => kev.decide(request, { temperature: 3 })));
      expect(JSON.stringify(got)).toBe(JSON.stringify(expected));
      expect(await hosted.countTokens(request)).toEqual(await local.countTokens(request));
    }
  });

  test.each([
    ['invalid_json', '{', {}],
    ['invalid_request', { state: 'x', questions: { a: { type: 'other' } } }, {}],
    ['invalid_option', REQUEST, { modelDir: 'elsewhere' }],
    ['limit_exceeded', 'x'.repeat(5_000_000), {}],
    ['state_too_long', { ...REQUEST, state: 'late '.repeat(200) }, { maxTokens: 100, overflow: 'refuse' }],
  ])('fails with %s as the library does', async (code, request, given) => {
    const [got, expected] = await Promise.all([hosted, local].map((kev) => kev.decide(request, given).catch((e) => e)));
    expect(got).toBeInstanceOf(KevError);
    expect(got).toMatchObject({ code, message: expected.message, details: expected.details });
  });

  test('answers many requests and streams as the library does, past one that fails', async () => {
    const states = ['It is late.', Number.NaN, { body: 'Charged twice' }];
    const [got, expected] = await Promise.all(
      [hosted, local].map(async (kev) => {
        const outcomes = await kev.decideMany([REQUEST, '{']);
        for await (const outcome of kev.stream(states, REQUEST.questions)) outcomes.push(outcome);
        return outcomes.map(({ answers, error }) => error?.code ?? answers.late.noul);
      }),
    );
    expect(got.filter((each) => typeof each === 'string')).toEqual(['invalid_json', 'invalid_request']);
    expect(got).toEqual(expected.map((each) => (typeof each === 'string' ? each : expect.closeTo(each, 3))));
  });

  test('tells the host of an abort, and goes on answering', async () => {
    const replies = [];
    children.at(-1).on('message', (reply) => replies.push(reply));
    const controller = new AbortController();
    const call = hosted.decide({ ...REQUEST, state: 'late '.repeat(4000) }, { signal: controller.signal });
    controller.abort();
    expect(await codeOf(call)).toBe('aborted');
    expect(await codeOf(hosted.decide(REQUEST, { signal: controller.signal }))).toBe('aborted');
    await vi.waitUntil(() => replies.length > 0, { timeout: 60_000 });
    expect(replies).toMatchObject([{ error: { code: 'aborted' } }]);
    expect(await hosted.decide(REQUEST)).toEqual(await local.decide(REQUEST));
  });

  test('fails every call in flight at a crash, then starts one new host', async () => {
    const before = children.length;
    const calls = [hosted.decide(REQUEST), hosted.decide(REQUEST), hosted.countTokens(REQUEST)].map(codeOf);
    await crashHost();
    expect(await Promise.all(calls)).toEqual(Array(3).fill('host_crashed'));
    phases.length = 0;
    const expected = await local.decide(REQUEST);
    expect(await Promise.all([hosted.decide(REQUEST), hosted.decide(REQUEST)])).toEqual([expected, expected]);
    expect(children).toHaveLength(before + 1);
    expect(phases.at(-1)).toBe('ready');
  });

  test('explains a restart that fails, and recovers when it can', async () => {
    await crashHost();
    renameSync(modelDir, `${modelDir}-moved`);
    expect(await codeOf(hosted.decide(REQUEST))).toBe('model_not_found');
    await ended(children.at(-1));
    renameSync(`${modelDir}-moved`, modelDir);
    expect(await hosted.decide(REQUEST)).toEqual(await local.decide(REQUEST));
  });

  test('finishes admitted calls on close, refuses later ones, and ends the host', async () => {
    const admitted = hosted.decide(REQUEST);
    const closing = hosted.close();
    expect(await codeOf(hosted.decide(REQUEST))).toBe('closed');
    await Promise.all([closing, hosted.close(), ended(children.at(-1))]);
    expect(await admitted).toEqual(await local.decide(REQUEST));
    // Electron would report any other end as a crash.
    expect(children.at(-1)).toMatchObject({ exitCode: 0, killed: false });
  });
});

describe('a load that does not finish', () => {
  test('fails when the host crashes', async () => {
    const onProgress = () => void crashHost();
    expect(await codeOf(HostedKev.load({ ...options, onProgress }))).toBe('host_crashed');
  });

  test('can be aborted, and leaves no process', async () => {
    const controller = new AbortController();
    const loading = HostedKev.load({ ...options, signal: controller.signal, onProgress: () => controller.abort() });
    expect(await codeOf(loading)).toBe('aborted');
    await ended(children.at(-1));
  });

  test('is refused before the app is ready, outside Electron, and with a wrong option', async () => {
    const before = children.length;
    expect(await codeOf(HostedKev.load({ units: 'tpu' }))).toBe('invalid_option');
    vi.spyOn(app, 'isReady').mockReturnValueOnce(false);
    await expect(HostedKev.load(options)).rejects.toThrow(/whenReady/);
    process.type = undefined;
    onTestFinished(() => void Object.assign(process, { type: 'browser' }));
    await expect(HostedKev.load(options)).rejects.toThrow(/only in Electron's main process/);
    expect(children).toHaveLength(before);
  });
});

test('it teaches, and a labelling session keeps its labels through a crash', async () => {
  await using hosted = await HostedKev.load(options);
  const [inbox, heard, path] = [examples(30), new Set(), scratchFile('desk.json', '')];
  const taught = await hosted.teach(
    { desk: DESK },
    inbox.map(({ state, labels: { desk } }) => ({ state, labels: { desk } })),
    { onLearning: (question) => heard.add(question) },
  );
  await taught.save(path);
  expect([taught.questions.desk.rows, [...heard], readFileSync(path, 'utf8')]).toEqual([30, ['desk'], taught.json]);
  expect(await codeOf(hosted.label({ desk: DESK }, [() => 'no data']))).toBe('invalid_request');

  const rows = inbox.slice(0, 5).map(({ state }) => state);
  const session = await hosted.label({ desk: DESK }, rows);
  await session.label(0, { desk: 'north' });
  await session.label(1, { desk: 'west' });
  await session.undo();
  await session.correct('Another text', { desk: 'south' });
  expect(await codeOf(session.label(2, { desk: 'east' }))).toBe('invalid_label');
  rows.reverse();
  await crashHost();
  expect(await session.labelled()).toMatchObject([
    { state: inbox[0].state, labels: { desk: 'north' } },
    { state: 'Another text', labels: { desk: 'south' } },
  ]);
  await session.close();
  expect(await codeOf(session.next())).toBe('closed');
});

test("a download follows the system's proxy", async () => {
  const hub = await startHub({});
  const asked = [];
  const proxy = await listen((request, response) => asked.push(request.url) && response.writeHead(403).end());
  for (const [name, value] of Object.entries(hub.env)) vi.stubEnv(name, value);
  const resolveProxy = vi.spyOn(session.defaultSession, 'resolveProxy');
  resolveProxy.mockResolvedValueOnce(`PROXY ${new URL(proxy.url).host};DIRECT`);
  expect(await codeOf(HostedKev.load({ model: REPO, download: true }))).toBe('hub_unauthorized');
  expect(resolveProxy.mock.calls).toEqual([[`${hub.url}/`]]);
  expect([asked, hub.calls]).toEqual([[expect.stringContaining(`${hub.url}/api/models/${REPO}`)], []]);
});

// It comes last, as an app quits only once.
test('when the app quits, calls are closed and not crashed, and no host starts again', async () => {
  const hosted = await HostedKev.load(options);
  const before = children.length;
  const call = codeOf(hosted.decide(REQUEST));
  app.emit('quit');
  await crashHost();
  expect([await call, await codeOf(hosted.decide(REQUEST)), children.length]).toEqual(['closed', 'closed', before]);
});

import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { HostedKev, PRELOAD_PATH, serveRenderers } from '../../dist/electron/index.js';
import { connect, KevError } from '../../dist/electron/renderer.js';
import { twinModelDir } from '../support/fixtures.js';
import { BrowserWindow, ipcMain } from './double/index.mjs';
import { beMainProcess, REQUEST } from './support.js';

beMainProcess();

const PAGE = 'app://main/index.html';
const NEVER = new Promise(() => undefined);
const json = JSON.stringify(REQUEST);
let hosted: HostedKev;
let server: ReturnType<typeof serveRenderers>;

beforeAll(async () => {
  hosted = await HostedKev.load({ modelDir: twinModelDir('qwen2-e8'), engine: 'portable' });
});
afterAll(() => hosted.close());
afterEach(() => server?.close());

function openPage(url = PAGE) {
  const window = new BrowserWindow({ webPreferences: { preload: PRELOAD_PATH } });
  window.loadURL(url);
  vi.stubGlobal('kevBridge', window.globals.kevBridge);
  const raw = async (message) => JSON.parse(await window.globals.kevBridge.call(message));
  return { window, kev: connect(), raw };
}

function serve(model = hosted) {
  server = serveRenderers(ipcMain, model, { pages: [PAGE] });
  return openPage();
}

/** A model that never answers, and shows the signal of each call. */
function slowModel() {
  const signals = [];
  const decide = (_json, { signal }) => {
    signals.push(signal);
    return NEVER;
  };
  return { signals, decide };
}

describe('a page', () => {
  test('gets what the main process gets', async () => {
    const { kev } = serve();
    expect(await kev.decide(REQUEST, { temperature: 3 })).toEqual(await hosted.decide(REQUEST, { temperature: 3 }));
    expect(await kev.countTokens(json)).toEqual(await hosted.countTokens(REQUEST));
    expect(await kev.info()).toEqual(hosted.info);
  });

  test('gets errors with their codes and details', async () => {
    const request = { state: 'x', questions: { a: { type: 'other' } } };
    const [got, expected] = await Promise.all([serve().kev, hosted].map((kev) => kev.decide(request).catch((e) => e)));
    expect(got).toBeInstanceOf(KevError);
    expect(got).toMatchObject({ code: 'invalid_request', message: expected.message, details: expected.details });
  });

  test('waits for a model that is loading, and hears its progress until it stops listening', async () => {
    let finish: (model: HostedKev) => void;
    const { kev } = serve(new Promise((resolve) => (finish = resolve)));
    const listener = vi.fn();
    server.reportProgress({ phase: 'reading' });
    const stop = kev.onProgress(listener);
    const call = kev.decide(REQUEST);
    await vi.waitUntil(() => listener.mock.calls.length === 1);
    server.reportProgress({ phase: 'loading' });
    finish(hosted);
    expect(await call).toEqual(await hosted.decide(REQUEST));
    stop();
    server.reportProgress({ phase: 'ready' });
    await kev.info();
    expect(listener.mock.calls).toEqual([[{ phase: 'reading' }], [{ phase: 'loading' }]]);
  });

  test('gets the error of a load that failed', async () => {
    const { kev } = serve(HostedKev.load({ modelDir: 'no such folder' }));
    await expect(kev.decide(REQUEST)).rejects.toMatchObject({ code: 'model_not_found' });
  });

  test('may correct answers only in a session that the main process shares', async () => {
    const { state, questions } = REQUEST;
    await expect(serve().kev.correct(state, { late: true })).rejects.toMatchObject({ code: 'forbidden' });
    server.close();
    await using labelling = await hosted.label(questions, [state]);
    const onCorrect = vi.fn();
    server = serveRenderers(ipcMain, hosted, { pages: [PAGE], labelling, onCorrect });
    const { kev } = openPage();
    await expect(kev.correct(state, { team: 'other' })).rejects.toMatchObject({ code: 'invalid_label' });
    await expect(kev.correct('x'.repeat(5_000_000), {})).rejects.toMatchObject({ code: 'limit_exceeded' });
    await expect(kev.correct(state, null)).rejects.toMatchObject({ code: expect.stringMatching(/^invalid_/) });
    await kev.correct(state, { team: 'billing' });
    expect(onCorrect).toHaveBeenCalledOnce();
    expect(await kev.answers()).toMatchObject([{ answers: { team: { answer: 'billing', labelled: true } } }]);
  });

  test('is told what is missing with no server, or no preload', async () => {
    const message = expect.stringContaining('serveRenderers');
    await expect(openPage().kev.info()).rejects.toMatchObject({ code: 'closed', message });
    vi.stubGlobal('kevBridge', undefined);
    expect(connect).toThrow(/PRELOAD_PATH/);
  });
});

describe('cancellation', () => {
  test("reaches that call only, and never another page's", async () => {
    const model = slowModel();
    const { kev, raw } = serve(model);
    const controller = new AbortController();
    raw({ method: 'decide', id: 'mine', json, options: {} });
    const call = kev.decide(REQUEST, { signal: controller.signal });
    controller.abort();
    await expect(call).rejects.toMatchObject({ code: 'aborted' });
    await openPage().raw({ method: 'cancel', id: 'mine' });
    await kev.info();
    expect(model.signals.map(({ aborted }) => aborted)).toEqual([false, true]);
  });

  test.each(['did-navigate', 'render-process-gone', 'destroyed'])('follows %s, leaving no listener', async (event) => {
    const model = slowModel();
    const { kev, window } = serve(model);
    kev.decide(REQUEST);
    await vi.waitUntil(() => model.signals.length === 1);
    window.webContents.emit(event);
    expect(model.signals[0].aborted).toBe(true);
    expect(window.webContents.eventNames()).toEqual([]);
  });
});

describe('the main process refuses', () => {
  test('another page, a subframe and a frame that is gone', async () => {
    const { kev, window } = serve();
    const stranger = openPage('app://main/other.html').kev;
    const listener = vi.fn();
    stranger.onProgress(listener);
    await expect(stranger.decide(REQUEST)).rejects.toMatchObject({ code: 'forbidden' });
    server.reportProgress({ phase: 'ready' });
    await expect(stranger.info()).rejects.toMatchObject({ code: 'forbidden' });
    expect(listener).not.toHaveBeenCalled();
    for (const frame of [{ url: PAGE, parent: {} }, null]) {
      window.frame = frame;
      await expect(kev.info()).rejects.toMatchObject({ code: 'forbidden' });
    }
  });

  test.each(['modelDir', 'model', 'package', 'cacheDir', 'calibration', 'download', 'engine', 'signal', '__proto__'])(
    'the option %s',
    async (name) => {
      const reply = await serve().raw({ method: 'decide', id: '1', json, options: { [name]: 'x' } });
      expect(reply.error.code).toBe('invalid_option');
    },
  );

  test.each([
    [null, 'invalid_request'],
    ['decide', 'invalid_request'],
    [{ method: 'close', id: '1' }, 'invalid_request'],
    [{ method: 'load', id: '1', json, options: {} }, 'invalid_request'],
    [{ method: 'constructor', id: '1', json, options: {} }, 'invalid_request'],
    [{ method: 'decide', id: 1, json, options: {} }, 'invalid_request'],
    [{ method: 'decide', id: '1', json: REQUEST, options: {} }, 'invalid_request'],
    [{ method: 'decide', id: '1', json }, 'invalid_option'],
    [{ method: 'decide', id: '1', json, options: { temperature: { toString: 1 } } }, 'invalid_option'],
    [{ method: 'decide', id: '1', json: ' '.repeat(5_000_000), options: {} }, 'limit_exceeded'],
  ])('malformed message %#', async (message, code) => {
    expect((await serve().raw(message)).error.code).toBe(code);
  });

  test.each([
    [10_000, '{}'],
    [16, ' '.repeat(4_000_000)],
  ])('more than %i such unanswered calls from one page, until it cancels them', async (count, request) => {
    const { kev } = serve(NEVER);
    const controller = new AbortController();
    const calls = Array.from({ length: count }, () => kev.decide(request, { signal: controller.signal }));
    await expect(kev.decide('{}')).rejects.toMatchObject({ code: 'busy' });
    controller.abort();
    await Promise.allSettled(calls);
    await expect(kev.decide('{}', { modelDir: 'x' })).rejects.toMatchObject({ code: 'invalid_option' });
    const admitted = kev.decide('{}').catch((error) => error.code);
    await kev.decide('{}', { modelDir: 'x' }).catch(() => undefined);
    server.close();
    expect(await admitted).toBe('aborted');
  });
});

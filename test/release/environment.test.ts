import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, expectFailure, runCli, runNode } from '../support/cli.js';
import { scratchFile } from '../support/files.js';
import { scratchDir, twinModelDir } from '../support/fixtures.js';
import { filesOf, REPO, startHub } from '../support/mock-hub.js';
import { casesOf, expectReleased, flagsOf, MODELS } from './cases.js';
import { jsonFrom, serve } from './command.js';

const FILES = filesOf(twinModelDir('qwen2-l64'));
const DECIDE = ['--request-json', 'examples/ticket.json'];

test("the server's variables", async () => {
  const { request, options, reply } = casesOf('qwen3-twin').find(({ name }) => name === 'a cut state');
  const send = await serve(flagsOf({ ...MODELS['qwen3-twin'](), maxTokens: options.maxTokens }), {
    KEV_API_KEY: 'key',
    KEV_TRUNCATE_STATES: '1',
    KEV_DATE_FACTS: '1',
    KEV_TEMPERATURE: String(options.temperature),
  });
  expect((await send('POST', '/v1/systemone', request)).status).toBe(401);
  expectReleased(await (await send('POST', '/v1/systemone', request, { authorization: 'Bearer key' })).json(), reply);
});

test('KEV_MODEL and HF_HUB_OFFLINE', async () => {
  const env = { ...(await startHub(FILES)).env, KEV_MODEL: REPO, HF_HUB_OFFLINE: '1' };
  expectFailure(await runCli(DECIDE, { env }), 'model_not_found', /acme\/tiny-kev.*HF_HUB_OFFLINE/);
});

test('KEV_COREML_ADDON', async () => {
  const env = { KEV_COREML_ADDON: join(scratchDir(), 'absent.node') };
  const args = [...DECIDE, '--engine', 'coreml', '--model-dir', twinModelDir('qwen2-l64')];
  expectFailure(await runCli(args, { env }), 'engine_unavailable', /absent\.node/);
});

test('KEV_CACHE_DIR, else the system cache', async () => {
  const dir = scratchDir();
  const pathWith = async (env) => (await jsonFrom(['cache', '--json'], { env })).path;
  expect(await pathWith({ KEV_CACHE_DIR: dir })).toBe(dir);
  const variable = { linux: 'XDG_CACHE_HOME', win32: 'LOCALAPPDATA' }[process.platform];
  if (variable) expect(await pathWith({ KEV_CACHE_DIR: undefined, [variable]: dir })).toBe(join(dir, 'kev-serve'));
});

test.each([
  ['HF_HUB_CACHE', ''],
  ['HUGGINGFACE_HUB_CACHE', ''],
  ['HF_HOME', 'hub'],
  ['XDG_CACHE_HOME', 'huggingface/hub'],
])('%s places the Hub cache', async (name, below) => {
  const dir = scratchDir();
  const env = { HF_HUB_CACHE: undefined, HUGGINGFACE_HUB_CACHE: undefined, HF_HOME: undefined, [name]: dir };
  expect((await jsonFrom(['models', '--json'], { env })).hub_cache).toBe(join(dir, below));
});

test.each([
  ['HF_TOKEN', { HF_TOKEN: 'abc' }, 'Bearer abc'],
  ['HUGGING_FACE_HUB_TOKEN', { HUGGING_FACE_HUB_TOKEN: 'abc' }, 'Bearer abc'],
  ['HF_TOKEN_PATH', { HF_TOKEN_PATH: scratchFile('token', 'abc') }, 'Bearer abc'],
  ['HF_HUB_DISABLE_IMPLICIT_TOKEN', { HF_TOKEN: 'abc', HF_HUB_DISABLE_IMPLICIT_TOKEN: '1' }, undefined],
])('%s decides the token that HF_ENDPOINT gets', async (_name, env, authorization) => {
  const hub = await startHub({});
  await runCli(['pull', REPO], { env: { ...hub.env, ...env } });
  expect(hub.calls[0].headers.authorization).toBe(authorization);
});

// A refused value shows that the variable is read, with no waiting and no proxy.
test.each(['HF_HUB_ETAG_TIMEOUT', 'HF_HUB_DOWNLOAD_TIMEOUT', 'HTTPS_PROXY', 'HTTP_PROXY', 'http_proxy', 'ALL_PROXY'])(
  '%s is read',
  async (name) => {
    const hub = await startHub(FILES);
    const endpoint = name === 'HTTPS_PROXY' ? hub.url.replace('http', 'https') : hub.url;
    const env = { ...hub.env, HF_ENDPOINT: endpoint, [name]: hub.url.replace('http', 'socks5') };
    expectFailure(await runCli(['pull', REPO], { env }), 'invalid_option', new RegExp(name, 'i'));
  },
);

test('NO_PROXY and HF_HUB_DISABLE_PROGRESS_BARS', async () => {
  const onTerminal = ['--import', 'data:text/javascript,process.stderr.isTTY=true', CLI, 'pull', REPO];
  for (const hidden of ['0', '1']) {
    const hub = await startHub(FILES);
    const proxy = { HTTP_PROXY: hub.url.replace('http', 'socks5'), NO_PROXY: '127.0.0.1' };
    const env = { ...hub.env, ...proxy, TERM: 'xterm', HF_HUB_DISABLE_PROGRESS_BARS: hidden };
    const { status, stderr } = await runNode(onTerminal, { env });
    expect([status, stderr.includes('100%')], stderr).toEqual([0, hidden === '0']);
  }
});

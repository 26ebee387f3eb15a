import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { proxyFor } from '../../dist/store/hub/proxy.js';
import { isWeights, listen, REPO } from '../support/mock-hub.js';
import { failure, pull, setEnv, useHub } from './hub-support.js';

const tokensAt = (hub, server) => [
  ...new Set(hub.calls.filter((call) => call.server === server).map(({ headers }) => headers.authorization)),
];

describe('refusals', () => {
  it.each([
    [401, {}, 'hub_unauthorized', /401.*private or gated, set HF_TOKEN/, 1],
    [403, {}, 'hub_unauthorized', /403/, 1],
    [404, {}, 'model_not_found', /acme\/tiny-kev@main \(404\)/, 1],
    [429, { 'retry-after': '120' }, 'hub_rate_limited', /try again in 120 s, or set HF_TOKEN/, 1],
    [429, { ratelimit: '"api";r=0;t=55' }, 'hub_rate_limited', /in 55 s/, 1],
    [429, {}, 'hub_rate_limited', /try again later/, 6],
    [503, {}, 'download_failed', /answered 503/, 6],
    [200, {}, 'download_failed', /no list of the files.*sign-in page/, 1],
    [302, { location: '/again' }, 'download_failed', /more than 10 times/, 11],
    [302, {}, 'download_failed', /redirects to an address that is invalid/, 1],
  ])('explain %i %j', async (status, headers, code, words, tries) => {
    const hub = await useHub();
    hub.fault = (_, response) => response.writeHead(status, headers).end('<html>');
    await expect(pull()).rejects.toMatchObject(failure(code, words));
    expect(hub.calls).toHaveLength(tries);
  });

  it('are outlasted when they pass', async () => {
    const hub = await useHub();
    const statuses = [429, 502];
    hub.fault = (call, response) =>
      isWeights(call) && statuses.length > 0 && response.writeHead(statuses.shift()).end();
    await pull();
    expect(hub.downloads('weight.bin')).toHaveLength(3);
  });

  it("are waited out for the 23 seconds of the Hub's own client", async () => {
    const hub = await useHub();
    hub.fault = (_, response) => hub.calls.length <= 5 && response.writeHead(503).end();
    await pull();
    expect(hub.waits).toEqual([1000, 2000, 4000, 8000, 8000]);
  });

  it('name a wrong revision', async () => {
    await useHub();
    await expect(pull({ model: `${REPO}@v9` })).rejects.toMatchObject(failure('model_not_found', /after the @/));
  });

  it('include silence, and a Hub that is down', async () => {
    const hub = await useHub();
    hub.fault = () => true;
    setEnv({ HF_HUB_ETAG_TIMEOUT: '0.05' });
    await expect(pull()).rejects.toMatchObject(failure('download_failed', /no answer in 0.05 s/));
    await hub.stop();
    setEnv({ HF_HUB_ETAG_TIMEOUT: '1500000000' });
    await expect(pull()).rejects.toMatchObject(failure('download_failed', /ECONNREFUSED/));
  });
});

describe('the token', () => {
  it('goes to the Hub, through its own redirects, and never to another origin', async () => {
    const hub = await useHub();
    writeFileSync(join(hub.env.HF_HOME, 'token'), 'hf_stored');
    setEnv({ HF_TOKEN: 'hf_given' });
    await pull();
    expect([tokensAt(hub, 'hub'), tokensAt(hub, 'storage')]).toEqual([['Bearer hf_given'], [undefined]]);
  });

  it('does not come back once a redirect has left the Hub', async () => {
    const hub = await useHub();
    const other = await listen((asked, response) => response.writeHead(302, { location: hub.url + asked.url }).end());
    const elsewhere = { location: `${other.url}/api/models/${REPO}/revision/main` };
    hub.fault = (_, response) => hub.calls.length === 1 && response.writeHead(302, elsewhere).end();
    setEnv({ HF_TOKEN: 'hf_given' });
    await pull();
    expect(hub.calls.slice(0, 2).map(({ headers }) => headers.authorization)).toEqual(['Bearer hf_given', undefined]);
  });

  it.each([
    ['token', {}, 'Bearer hf_stored'],
    ['elsewhere', { HF_TOKEN_PATH: 'elsewhere' }, 'Bearer hf_stored'],
    ['token', { HF_HUB_DISABLE_IMPLICIT_TOKEN: '1' }, undefined],
  ])('is read from the file %s with %j', async (name, variables, expected) => {
    const hub = await useHub();
    const path = join(hub.env.HF_HOME, name);
    writeFileSync(path, '\ufeffhf_stored\r\n', 'utf16le');
    setEnv({ ...variables, HF_TOKEN_PATH: variables.HF_TOKEN_PATH && path });
    await pull();
    expect(tokensAt(hub, 'hub')).toEqual([expected]);
  });

  it('is left out once the Hub has refused it, so an expired login does not stop a public download', async () => {
    const [hub, notices] = [await useHub(), []];
    const path = join(hub.env.HF_HOME, 'token');
    writeFileSync(path, 'hf_expired');
    hub.fault = ({ headers }, response) => headers.authorization && response.writeHead(401).end();
    await pull({ notify: (notice) => notices.push(notice) });
    expect(hub.downloads('weight.bin')).toHaveLength(1);
    expect(hub.calls.filter(({ headers }) => headers.authorization)).toHaveLength(1);
    expect(notices).toEqual([expect.stringContaining(`refused the token in ${path}`)]);
  });

  it('is named by its place when the Hub refuses with it and without', async () => {
    const hub = await useHub();
    const path = join(hub.env.HF_HOME, 'token');
    writeFileSync(path, 'hf_expired');
    hub.fault = (_, response) => response.writeHead(401).end();
    await expect(pull()).rejects.toMatchObject({ code: 'hub_unauthorized', message: expect.stringContaining(path) });
    expect(hub.calls.map(({ headers }) => headers.authorization)).toEqual(['Bearer hf_expired', undefined]);
    setEnv({ HF_TOKEN: 'hf_given' });
    await expect(pull()).rejects.toMatchObject(failure('hub_unauthorized', /token \(in HF_TOKEN\)/));
  });

  it('stays out of messages, as do signed addresses and passwords', async () => {
    const hub = await useHub();
    hub.fault = (call, response) => isWeights(call) && response.writeHead(403).end();
    const withPassword = hub.url.replace('//', '//me:secret@');
    for (const variables of [
      { HF_TOKEN: 'secret word' },
      { HF_TOKEN: 'secret' },
      { HF_ENDPOINT: `${withPassword}/` },
    ]) {
      setEnv(variables);
      await expect(pull()).rejects.toMatchObject({ message: expect.not.stringContaining('secret') });
    }
    expect(tokensAt(hub, 'hub')).toEqual(['Bearer secret', `Basic ${btoa('me:secret')}`]);
  });
});

describe('a proxy', () => {
  it('carries every request, with its own password', async () => {
    const hub = await useHub();
    const passwords = [];
    const proxy = await listen((asked, response) => {
      const { 'proxy-authorization': password, ...headers } = asked.headers;
      passwords.push(password);
      request(asked.url, { method: asked.method, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      }).end();
    });
    setEnv({ HTTP_PROXY: proxy.url.replace('//', '//me:p%40ss@') });
    await pull();
    expect(passwords).toEqual(hub.calls.map(() => `Basic ${btoa('me:p@ss')}`));
  });

  it('is asked for a tunnel to an HTTPS Hub, without the token, and its refusal is explained', async () => {
    const hub = await useHub();
    const proxy = await listen();
    const tunnels = new Set();
    proxy.server.on('connect', ({ url, headers }, socket) => {
      tunnels.add(`${url} ${headers.authorization}`);
      socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    });
    setEnv({ HF_ENDPOINT: hub.url.replace('http', 'https'), https_proxy: proxy.url, HF_TOKEN: 'hf_given' });
    await expect(pull()).rejects.toMatchObject(failure('download_failed', /through the proxy 127.0.0.1.*407/));
    expect([...tunnels]).toEqual([`${new URL(hub.url).host} undefined`]);
  });

  it('that hangs up is not flooded with tries', async () => {
    const hub = await useHub();
    const proxy = await listen();
    let tries = 0;
    proxy.server.on('connect', (_, socket) => {
      tries++;
      socket.destroy();
    });
    setEnv({ HF_ENDPOINT: hub.url.replace('http', 'https'), https_proxy: proxy.url });
    await expect(pull()).rejects.toMatchObject(failure('download_failed', /through the proxy/));
    expect(tries).toBe(6);
  });

  // Only the choice is tested here; nothing is sent.
  it.each([
    [{ HTTPS_PROXY: 'a.test:1' }, 'a.test:1'],
    [{ HTTPS_PROXY: 'http://a.test', ALL_PROXY: 'http://b.test' }, 'a.test'],
    [{ HTTP_PROXY: 'http://a.test' }, undefined],
    [{ ALL_PROXY: 'http://b.test' }, 'b.test'],
    [{ HTTPS_PROXY: 'a.test', NO_PROXY: 'localhost, hub.test' }, undefined],
    [{ HTTPS_PROXY: 'a.test', no_proxy: '.HUB.test:443' }, undefined],
    [{ HTTPS_PROXY: 'a.test', NO_PROXY: '*' }, undefined],
    [{ HTTPS_PROXY: 'a.test', NO_PROXY: 'ub.test,hub.test:80' }, 'a.test'],
  ])('is chosen from %j', async (variables, host) => {
    await useHub();
    setEnv(variables);
    expect(proxyFor(new URL('https://files.hub.test/x'))?.host).toBe(host);
  });
});

it.each([
  ['HF_ENDPOINT', 'hub'],
  ['HF_HUB_ETAG_TIMEOUT', 'soon'],
  ['http_proxy', 'socks5://127.0.0.1'],
])('an unusable %s is named', async (name, value) => {
  await useHub();
  setEnv({ [name]: value });
  await expect(pull()).rejects.toMatchObject(failure('invalid_option', new RegExp(name, 'i')));
});

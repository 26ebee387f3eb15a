import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { syncBuiltinESMExports } from 'node:module';
import { join, sep } from 'node:path';
import timers from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { scratchDir } from './fixtures.js';

export const REPO = 'acme/tiny-kev';

const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy'];
const USERS_SETTINGS = [
  ...Object.keys(process.env).filter((name) => /^(HF_|HUGGING_?FACE_)/.test(name)),
  ...PROXY_VARIABLES.flatMap((name) => [name, name.toUpperCase()]),
  'KEV_MODEL',
];

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const gitSha1 = (bytes) => createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
const isLarge = (path) => /\.(bin|mlmodel|safetensors)$/.test(path);

/** Path to bytes, for every file below `folder`. */
export function filesOf(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(paths.map((path) => [path.replaceAll(sep, '/'), readFileSync(join(folder, path))]));
}

/** A loopback server that ends with the test. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(stop);
  return { server, stop, url: `http://127.0.0.1:${server.address().port}` };
}

/**
 * A Hub with one repository. Like the real one, it sends large files on to storage on another origin, and small ones
 * to another path. `hub.fault(call, response)` may answer a request in its place, by returning true.
 */
export async function startHub(files, { repo = REPO, commit = undefined } = {}) {
  const commits = new Map();
  const refs = new Map();
  const hub = {
    calls: [],
    fault: (_call, _response) => false,
    publish(newFiles, ref = 'main', id = gitSha1(Buffer.from(String(commits.size)))) {
      commits.set(id, newFiles);
      refs.set(ref, id);
      return id;
    },
    /** The requests that fetched content, for paths that end so. */
    downloads: (ending = '') =>
      hub.calls.filter(({ step, method, path }) => step === 'content' && method === 'GET' && path.endsWith(ending)),
  };

  async function answer(server, request, response) {
    const { pathname } = new URL(request.url, 'http://hub');
    const listing = /^\/api\/models\/(.+)\/revision\/([^/]+)$/.exec(pathname);
    const file = /^(\/content)?\/(.+?)\/resolve\/([^/]+)\/(.+)$/.exec(pathname);
    const [askedRepo, revision = '', path = ''] = (listing?.slice(1) ?? file?.slice(2) ?? []).map(decodeURIComponent);
    const id = refs.get(revision) ?? revision;
    const bytes = commits.get(id)?.[path];
    const step = listing ? 'listing' : file?.[1] ? 'content' : 'resolve';
    const call = { server, step, path, bytes, method: request.method, headers: request.headers };
    hub.calls.push(call);
    if (await hub.fault(call, response)) return;

    const missing = (code) => response.writeHead(404, { 'x-error-code': code, 'x-repo-commit': id }).end();
    if (askedRepo !== repo) return missing('RepoNotFound');
    if (!commits.has(id)) return missing('RevisionNotFound');
    if (listing) {
      const siblings = Object.keys(commits.get(id)).map((rfilename) => ({ rfilename }));
      return response.end(JSON.stringify({ id: repo, sha: id, siblings }));
    }
    if (!bytes) return missing('EntryNotFound');
    response.setHeader('x-repo-commit', id);
    if (step === 'content') return sendContent(call, response);
    if (!isLarge(path)) return response.writeHead(307, { location: `/content${pathname}` }).end();
    const linked = { 'x-linked-etag': `"${sha256(bytes)}"`, 'x-linked-size': bytes.length };
    response.writeHead(302, { ...linked, location: `${storage.url}/content${pathname}?signature=secret` }).end();
  }

  const storage = await listen((request, response) => answer('storage', request, response));
  const front = await listen((request, response) => answer('hub', request, response));
  const home = scratchDir();
  return Object.assign(hub, {
    waits: skipLongWaits(),
    url: front.url,
    commit: hub.publish(files, 'main', commit),
    folder: join(home, 'hub', `models--${repo.replace('/', '--')}`),
    /** Points a process at this Hub and at an empty cache, and hides the user's own settings. */
    env: {
      ...Object.fromEntries(USERS_SETTINGS.map((name) => [name, undefined])),
      HF_HOME: home,
      HF_ENDPOINT: front.url,
    },
    stop: () => Promise.all([front.stop(), storage.stop()]),
  });
}

/** With `upTo`, the connection breaks once the file has been sent up to that byte. */
export function sendContent({ path, bytes, headers }, response, upTo = undefined) {
  const start = Number(/^bytes=(\d+)-$/.exec(headers.range ?? '')?.[1] ?? 0);
  response.writeHead(headers.range ? 206 : 200, {
    // Storage has ETags of its own, which look like digests of the file but are not.
    etag: `"${isLarge(path) ? sha256(path) : gitSha1(bytes)}"`,
    'content-length': bytes.length - start,
    ...(headers.range && { 'content-range': `bytes ${start}-${bytes.length - 1}/${bytes.length}` }),
  });
  if (upTo === undefined) response.end(bytes.subarray(start));
  else response.write(bytes.subarray(start, upTo), () => response.socket?.end());
  return true;
}

export const isWeights = ({ step, path }) => step === 'content' && path.endsWith('weight.bin');

/** Until the test ends, a download in this process tries again at once. It gives the milliseconds that were skipped. */
function skipLongWaits() {
  const [sleep, waits] = [timers.setTimeout, []];
  const use = (given) => {
    timers.setTimeout = given;
    syncBuiltinESMExports();
  };
  use((ms, ...rest) => sleep(ms >= 1000 && waits.push(ms) ? 1 : ms, ...rest));
  onTestFinished(() => use(sleep));
  return waits;
}

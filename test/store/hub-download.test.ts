import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { modelsIn } from '../../dist/families/index.js';
import { locateModel } from '../../dist/loading/locate-model.js';
import { pull as pullModel } from '../../dist/store/hub/pull.js';
import { filesOf, isWeights, REPO, sendContent, sha256 } from '../support/mock-hub.js';
import { failure, MODEL, packageFiles, pull, setEnv, useHub, WEIGHT_BYTES, WEIGHTS } from './hub-support.js';

vi.mock('node:fs/promises', { spy: true });

const HALF = WEIGHT_BYTES / 2;
const DIGEST = sha256(MODEL[WEIGHTS]);
const ranges = (hub) => hub.downloads('weight.bin').map(({ headers }) => headers.range);
const flipped = (bytes) => Buffer.from(bytes.map((byte, index) => (index === 1 ? byte ^ 1 : byte)));

function partialOf(hub) {
  mkdirSync(join(hub.folder, 'blobs'), { recursive: true });
  return join(hub.folder, 'blobs', `${DIGEST}.kev-serve.incomplete`);
}

async function expectPulled(choice = {}, files = MODEL) {
  const found = filesOf((await pull(choice)).modelDir);
  const digests = (some) => Object.fromEntries(Object.entries(some).map(([path, bytes]) => [path, sha256(bytes)]));
  expect(digests(found)).toEqual(digests(files));
}

describe('a pull', () => {
  it('fetches only what the model needs, into the standard layout', async () => {
    const hub = await useHub({ ...MODEL, 'README.md': Buffer.from('hi'), 'model.safetensors': Buffer.alloc(9) });
    const progress = [];
    await expectPulled({ onDownload: (...counts) => progress.push(counts) });
    expect(readFileSync(join(hub.folder, 'refs/main'), 'utf8')).toBe(hub.commit);
    expect(readlinkSync(join(hub.folder, 'snapshots', hub.commit, WEIGHTS))).toBe(`../../../../../../blobs/${DIGEST}`);
    // Git's well-known name for an empty file.
    expect(readdirSync(join(hub.folder, 'blobs'))).toContain('e69de29bb2d1d6434b8b29ae775ad8c2e48c5391');
    expect(readdirSync(join(hub.folder, 'blobs'))).toHaveLength(Object.keys(MODEL).length);
    const total = Buffer.concat(Object.values(MODEL)).length;
    expect([progress[0], progress.at(-1)]).toEqual([
      [0, total],
      [total, total],
    ]);
  });

  it('follows a branch only when asked, and downloads only what changed', async () => {
    const hub = await useHub();
    const first = await pull();
    const newer = { ...MODEL, 'kev-serve.json': Buffer.from('{}') };
    hub.publish(newer);
    expect(await pull({ refresh: false })).toEqual(first);
    await expectPulled({}, newer);
    expect(hub.downloads('weight.bin')).toHaveLength(1);
    expect((await pull({ model: `${REPO}@${hub.commit.toUpperCase()}`, refresh: false })).modelDir).toBe(
      first.modelDir,
    );
  });

  it('takes a revision with slashes, and file names that need escaping', async () => {
    const hub = await useHub();
    const files = { 'tokenizer/tokenizer.json': Buffer.from('{}'), ...packageFiles('é #1 100%.mlpackage') };
    const commit = hub.publish(files, 'refs/pr/1');
    await expectPulled({ model: `${REPO}@refs/pr/1` }, files);
    expect(readFileSync(join(hub.folder, 'refs/refs/pr/1'), 'utf8')).toBe(commit);
  });

  it('keeps the older snapshot in use when an update fails', async () => {
    const hub = await useHub();
    const first = await pull();
    hub.publish({ ...MODEL, ...packageFiles('a.mlpackage') });
    hub.fault = (call, response) => isWeights(call) && response.writeHead(403).end();
    await expect(pull()).rejects.toMatchObject(failure('hub_unauthorized'));
    expect(await pull({ refresh: false })).toEqual(first);
  });

  it('repairs a file that was damaged in the cache', async () => {
    const hub = await useHub();
    await pull();
    writeFileSync(join(hub.folder, 'blobs', DIGEST), flipped(MODEL[WEIGHTS]));
    await expectPulled();
    expect(hub.downloads()).toHaveLength(Object.keys(MODEL).length);
  });

  it('works where symbolic links are not allowed', async () => {
    const hub = await useHub();
    vi.mocked(symlink).mockRejectedValue(Object.assign(new Error('not permitted'), { code: 'EPERM' }));
    onTestFinished(() => vi.mocked(symlink).mockRestore());
    await expectPulled();
    expect(() => readlinkSync(join(hub.folder, 'snapshots', hub.commit, WEIGHTS))).toThrow(/EINVAL/);
  });

  it('asks which of several packages is meant, and then fetches only that one', async () => {
    await useHub({ ...MODEL, ...packageFiles('b.mlpackage') });
    await expect(pull()).rejects.toMatchObject(failure('model_ambiguous', /a.mlpackage, b.mlpackage/));
    await expect(pull({ package: 'c.mlpackage' })).rejects.toMatchObject(failure('model_not_found', /b.mlpackage/));
    await expectPulled({ package: 'a.mlpackage' });
  });

  it.each([
    ['model_unsupported', { 'model.safetensors': Buffer.alloc(9) }],
    ['model_unsupported', packageFiles('a.mlpackage')],
    ['package_path_escape', { ...MODEL, 'a.mlpackage/../../x': Buffer.alloc(9) }],
  ])('refuses an unusable repository before writing anything (%s)', async (code, files) => {
    const hub = await useHub(files);
    await expect(pull()).rejects.toMatchObject(failure(code));
    expect(existsSync(hub.folder)).toBe(false);
  });
});

describe('resuming', () => {
  it('goes on from a cut at 50%', async () => {
    const hub = await useHub();
    hub.fault = (call, response) => isWeights(call) && !call.headers.range && sendContent(call, response, HALF);
    await expectPulled();
    expect(ranges(hub)).toEqual([undefined, `bytes=${HALF}-`]);
  });

  it('outlasts any number of cuts while each try gets further', async () => {
    const hub = await useHub();
    hub.fault = (call, response) => isWeights(call) && sendContent(call, response, ranges(hub).length * 70_000);
    await expectPulled();
    expect(ranges(hub).length).toBeGreaterThanOrEqual(6);
  });

  it('goes on after a stall, and in a later run after an abort', async () => {
    const hub = await useHub();
    const stop = new AbortController();
    hub.fault = (call, response) => {
      if (!isWeights(call)) return false;
      if (call.headers.range) stop.abort();
      else response.writeHead(200, { 'content-length': WEIGHT_BYTES }).write(call.bytes.subarray(0, HALF));
      return true;
    };
    setEnv({ HF_HUB_DOWNLOAD_TIMEOUT: '1' });
    await expect(pull({ signal: stop.signal })).rejects.toMatchObject(failure('aborted'));
    await expect(locateModel({ model: `${REPO}@${hub.commit}` })).rejects.toMatchObject(failure('model_not_found'));
    hub.fault = () => false;
    await expectPulled();
    expect(ranges(hub).at(-1)).toBe(`bytes=${HALF}-`);
  });

  it('starts over when the server ignores the range', async () => {
    const hub = await useHub();
    writeFileSync(partialOf(hub), MODEL[WEIGHTS].subarray(0, HALF));
    hub.fault = (call, response) => isWeights(call) && response.end(call.bytes);
    await expectPulled();
    expect(ranges(hub)).toEqual([`bytes=${HALF}-`]);
  });

  it.each([
    ['damaged', flipped(MODEL[WEIGHTS]).subarray(0, HALF), [`bytes=${HALF}-`, undefined]],
    ['too long', Buffer.alloc(WEIGHT_BYTES + 1), [undefined]],
    ['already whole', MODEL[WEIGHTS], []],
  ])('copes with a partial file that is %s', async (_, bytes, expected) => {
    const hub = await useHub();
    writeFileSync(partialOf(hub), bytes);
    await expectPulled();
    expect(ranges(hub)).toEqual(expected);
  });
});

describe('checksums', () => {
  it.each([
    ['a flipped bit in a large file', WEIGHTS, flipped],
    ['a flipped bit in a small file', 'kev-serve.json', flipped],
    ['extra bytes', WEIGHTS, (bytes) => Buffer.concat([bytes, bytes])],
  ])('reject %s, and keep none of it', async (_, path, spoil) => {
    const hub = await useHub();
    hub.fault = (call, response) =>
      call.step === 'content' && call.method === 'GET' && call.path === path && response.end(spoil(call.bytes));
    await expect(pull()).rejects.toMatchObject(failure('checksum_mismatch', new RegExp(path)));
    const sound = Object.values(MODEL).map(sha256);
    for (const bytes of Object.values(filesOf(join(hub.folder, 'blobs')))) expect(sound).toContain(sha256(bytes));
    await expect(locateModel({ model: REPO })).rejects.toMatchObject(failure('model_not_found'));
  });

  const pinned = (hub) => ({
    ...{ name: 'pinned', repo: REPO, revision: hub.commit, package: 'a.mlpackage' },
    files: Object.entries(MODEL).map(([path, bytes]) => ({ path, size: bytes.length, sha256: sha256(bytes) })),
  });

  it('let a pinned model be checked with the Hub stopped', async () => {
    const hub = await useHub();
    const first = await pullModel(pinned(hub), modelsIn, {});
    await hub.stop();
    expect(await pullModel(pinned(hub), modelsIn, {})).toEqual(first);
  });

  it.each([WEIGHTS, 'kev-serve.json'])("prefer the pin to the Hub's own digest of %s", async (path) => {
    const hub = await useHub({ ...MODEL, [path]: flipped(MODEL[path]) });
    await expect(pullModel(pinned(hub), modelsIn, {})).rejects.toMatchObject(failure('checksum_mismatch'));
    expect(hub.downloads('weight.bin')).toEqual([]);
  });
});

describe('the disk', () => {
  it('is checked for room before a file is fetched', async () => {
    const hub = await useHub();
    const huge = { location: '/', 'x-linked-etag': DIGEST, 'x-linked-size': 2 ** 52 };
    hub.fault = (call, response) => call.path === WEIGHTS && response.writeHead(302, huge).end();
    await expect(pull()).rejects.toMatchObject(failure('disk_full', /free, and .*weight.bin needs .*HF_HUB_CACHE/));
  });

  it.runIf(existsSync('/dev/full'))('may fill up midway', async () => {
    const hub = await useHub();
    symlinkSync('/dev/full', partialOf(hub));
    await expect(pull()).rejects.toMatchObject(failure('disk_full', /is full; free some space/));
    rmSync(partialOf(hub));
    await expectPulled();
  });

  it('may be unwritable', async () => {
    await useHub();
    setEnv({ HF_HUB_CACHE: join(import.meta.filename, 'hub') });
    await expect(pull()).rejects.toMatchObject(failure('cache_unwritable', /set HF_HUB_CACHE/));
  });
});

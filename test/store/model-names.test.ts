import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { modelsIn } from '../../dist/families/index.js';
import { locateModel } from '../../dist/loading/locate-model.js';
import { CATALOGUE } from '../../dist/store/catalogue.js';
import { hubCacheDir } from '../../dist/store/hub/settings.js';
import { listModels } from '../../dist/store/model-list.js';
import { scratchDir } from '../support/fixtures.js';
import { REPO } from '../support/mock-hub.js';
import { failure, MODEL, pull, setEnv, useHub } from './hub-support.js';

const entryOf = (name) => CATALOGUE.find((entry) => entry.name === name);

/** Fills the cache with sparse files of a catalogue model's sizes. */
function pretendDownloaded(name) {
  const { repo, revision, files } = entryOf(name);
  const snapshot = join(hubCacheDir(), `models--${repo.replace('/', '--')}`, 'snapshots', revision);
  for (const { path, size } of files) {
    mkdirSync(dirname(join(snapshot, path)), { recursive: true });
    writeFileSync(join(snapshot, path), '');
    truncateSync(join(snapshot, path), size);
  }
  return snapshot;
}

describe('a model name', () => {
  it.each([
    'kev-9b',
    './model',
    '/models/kev',
    'a/b/c',
    'a--b/c',
    'kev-0.5b@main',
    `${REPO}@`,
    `${REPO}@../x`,
    'a/b\n',
  ])('%j is refused with the choices, and the Hub is not asked', async (model) => {
    const hub = await useHub();
    await expect(pull({ model })).rejects.toMatchObject(failure('model_not_found', /kev-0.6b-w8.*--model-dir/));
    expect(hub.calls).toEqual([]);
  });

  it('that is also a folder here is not sent to the Hub', async () => {
    const hub = await useHub();
    await expect(pull({ model: 'test/fixtures' })).rejects.toMatchObject(failure('model_not_found', /--model-dir/));
    expect(hub.calls).toEqual([]);
  });

  it('is downloaded only when that is allowed', async () => {
    const hub = await useHub();
    await expect(locateModel({ model: REPO })).rejects.toMatchObject(failure('model_not_found', /download: true/));
    setEnv({ HF_HUB_OFFLINE: 'Yes' });
    await expect(pull()).rejects.toMatchObject(failure('model_not_found', /HF_HUB_OFFLINE/));
    expect(hub.calls).toEqual([]);
  });

  it('is pulled offline from a complete cache, with a notice', async () => {
    const hub = await useHub();
    const first = await pull();
    hub.calls.length = 0;
    setEnv({ HF_HUB_OFFLINE: '1' });
    const notices = [];
    expect(await pull({ notify: (message) => notices.push(message) })).toEqual(first);
    expect([notices, hub.calls]).toEqual([[expect.stringMatching(/not checked or updated/)], []]);
  });

  it('comes from KEV_MODEL, unless a model or a folder is given', async () => {
    await useHub();
    const { modelDir } = await pull();
    const snapshot = pretendDownloaded('kev-0.6b-w8');
    setEnv({ KEV_MODEL: 'kev-0.6b-w8' });
    const packagePath = join(snapshot, 'kev_0_6b_w8_L128_options32.mlpackage');
    expect(await locateModel({ notify: expect.unreachable })).toMatchObject({
      modelDir: snapshot,
      packages: [packagePath],
      name: 'kev-0.6b-w8',
    });
    expect(await locateModel({ model: REPO })).toMatchObject({ modelDir, name: REPO });
    expect(await locateModel({ modelDir })).toMatchObject({ modelDir });
  });
});

describe('the catalogue', () => {
  it.each([
    ['kev-0.5b', 'kev-0-5b-coreml', '06b6bad2c1209d96d1f87600ccfcaee01959a788', 989113216, '0e121f9778fd1ddc'],
    ['kev-0.5b-e8', 'kev-0-5b-coreml', '06b6bad2c1209d96d1f87600ccfcaee01959a788', 853434496, '4e8b8bc861774f0b'],
    ['kev-0.6b', 'kev-0.6b-coreml', 'f2a24a115626e2be75f0a8816448ff0f34520c16', 1193346240, 'b34c693854533fa3'],
    ['kev-0.6b-w8', 'kev-0.6b-coreml', 'f2a24a115626e2be75f0a8816448ff0f34520c16', 598001984, '985a18142d4702bd'],
  ])(
    'asks for %s at its published commit, and refuses other files there',
    async (model, repo, commit, size, digest) => {
      const { files } = entryOf(model);
      const impostors = Object.fromEntries(files.map(({ path }) => [path, MODEL['kev-serve.json']]));
      const hub = await useHub(impostors, { repo: `FluidInference/${repo}`, commit });
      for (const name of [model, `FluidInference/${repo}`]) {
        await expect(pull({ model: name })).rejects.toMatchObject(failure('checksum_mismatch', /catalogue pins/));
      }
      expect(hub.downloads()).toEqual([]);
      expect(files.at(-1)).toMatchObject({ size, sha256: expect.stringMatching(`^${digest}[0-9a-f]{48}$`) });
    },
  );

  it('does not take one variant, or a cut file, for another', async () => {
    await useHub();
    const snapshot = pretendDownloaded('kev-0.5b-e8');
    const { repo, revision, files } = entryOf('kev-0.5b-e8');
    const expectMissing = (model) => expect(locateModel({ model })).rejects.toMatchObject(failure('model_not_found'));
    await expectMissing('kev-0.5b');
    await expectMissing(`${repo}@${revision}`);
    truncateSync(join(snapshot, files.at(-1).path), 5);
    await expectMissing('kev-0.5b-e8');
  });

  it('makes fp16 the default of a folder, and no other variant', async () => {
    const modelDir = scratchDir();
    for (const name of [entryOf('kev-0.5b-e8').package, 'own.mlpackage']) mkdirSync(join(modelDir, name));
    await expect(locateModel({ modelDir })).rejects.toMatchObject(failure('model_ambiguous'));
    mkdirSync(join(modelDir, entryOf('kev-0.6b').package));
    expect(basename((await locateModel({ modelDir })).packages[0])).toBe('kev_0_6b_fp16_L128_options32.mlpackage');
  });

  it('is listed with what the cache holds', async () => {
    const hub = await useHub();
    await pull();
    hub.publish(MODEL);
    await pull();
    pretendDownloaded('kev-0.5b-e8');
    truncateSync(join(pretendDownloaded('kev-0.6b'), entryOf('kev-0.6b').files.at(-1).path), 5);
    const statuses = Object.fromEntries((await listModels(modelsIn)).map(({ name, status }) => [name, status]));
    expect(statuses).toMatchObject({
      ...{
        starter: 'bundled',
        'starter-1': 'bundled',
        'e5-small-v2': 'bundled',
        multilingual: 'missing',
        'kev-0.5b': 'missing',
        'kev-0.5b-e8': 'downloaded',
        'kev-0.6b': 'partial',
      },
      ...{ 'kev-0.6b-w8': 'missing', [REPO]: 'downloaded', [`${REPO}@${hub.commit}`]: 'downloaded' },
    });
    expect(Object.keys(statuses)).toHaveLength(CATALOGUE.length + 6);
  });
});

it('the Hub cache is where the first variable that is set says', () => {
  setEnv({ HF_HUB_CACHE: '~/a', HUGGINGFACE_HUB_CACHE: '/b', HF_HOME: '/c', XDG_CACHE_HOME: '/d' });
  const found = ['HF_HUB_CACHE', 'HUGGINGFACE_HUB_CACHE', 'HF_HOME', 'XDG_CACHE_HOME', 'none'].map((name) => {
    const folder = hubCacheDir();
    setEnv({ [name]: '' });
    return folder;
  });
  const expected = [`${homedir()}/a`, '/b', '/c/hub', '/d/huggingface/hub', `${homedir()}/.cache/huggingface/hub`];
  expect(found).toEqual(expected.map((path) => resolve(path)));
});

// A named Kev 0.8B is downloaded only as far as its use needs, and stays the same model throughout.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { modelsIn } from '../../../dist/families/index.js';
import { Kev } from '../../../dist/index.js';
import { FileWatch } from '../../../dist/loading/file-watch.js';
import { graphAskedFor, locateModel } from '../../../dist/loading/locate-model.js';
import { tokenizerFiles } from '../../../dist/loading/tokenizer-files.js';
import { CATALOGUE } from '../../../dist/store/catalogue.js';
import { listModels } from '../../../dist/store/model-list.js';
import { failure, setEnv, useHub } from '../../store/hub-support.js';
import { VERSION_1 } from '../../support/files.js';
import { scratchDir } from '../../support/fixtures.js';
import { FUSED_PACKAGE, KEV_08B_DIR, kev08bCopy, LONG_ROWS, SHORT_ROWS } from '../../support/kev-0.8b.js';
import { filesOf, isWeights, REPO, sha256 } from '../../support/mock-hub.js';

const FILES = Object.fromEntries(Object.entries(filesOf(KEV_08B_DIR)).filter(([path]) => !path.endsWith('.jsonl')));
const CALIBRATION = join(VERSION_1, 'kev-0.8b-tiny/calibration.json');
const RELEASED_FINGERPRINT = JSON.parse(readFileSync(CALIBRATION, 'utf8')).model.fingerprint;
const FAST = { forGraph: 'fast', download: true };

const fingerprintOf = async (choice) => (await locateModel(choice)).fingerprint(scratchDir());
const weightsFetched = (hub) => hub.downloads('weight.bin').map(({ path }) => path.split('/')[0]);
const listed = async (name, forGraph) => (await listModels(modelsIn, { forGraph })).find((each) => each.name === name);

/** The catalogue's entry, pinned to the twin's bytes. */
function useCatalogueHub() {
  const entry = CATALOGUE.find(({ name }) => name === 'kev-0.8b');
  const { files, repo, revision } = entry;
  onTestFinished(() => void Object.assign(entry, { files }));
  entry.files = files.map(({ path }) => ({ path, sha256: sha256(FILES[path]) }));
  return useHub(FILES, { repo, commit: revision });
}

describe.each([
  ['kev-0.8b', useCatalogueHub],
  [REPO, () => useHub(FILES)],
])('%s', (model, startHub) => {
  it('keeps its released fingerprint and its loaded files while it grows', async () => {
    const hub = await startHub();
    const first = await locateModel({ model, ...FAST });
    const watch = await FileWatch.of(first.parts);
    onTestFinished(() => watch.close());
    expect(weightsFetched(hub)).toEqual(['fused']);
    expect(Object.keys(filesOf(first.modelDir)).join()).not.toContain('KevRow');

    hub.calls.length = 0;
    expect(await fingerprintOf({ model, forGraph: 'fast' })).toBe(RELEASED_FINGERPRINT);
    const encoding = await tokenizerFiles({ model });
    expect(hub.calls).toEqual([]);

    const rows = { package: 'L1024_K80', forGraph: 'faithful', download: true };
    expect(await fingerprintOf({ model, ...rows })).toBe(await fingerprintOf({ modelDir: KEV_08B_DIR, ...rows }));
    expect(weightsFetched(hub)).toEqual(['L1024_K80']);
    expect(await fingerprintOf({ model, forGraph: 'fast' })).toBe(RELEASED_FINGERPRINT);

    expect(await fingerprintOf({ model, forGraph: 'faithful', download: true })).toBe(RELEASED_FINGERPRINT);
    expect(weightsFetched(hub)).toEqual(['L1024_K80', 'L512_K16']);
    expect(await fingerprintOf({ modelDir: first.modelDir })).toBe(RELEASED_FINGERPRINT);
    expect(await tokenizerFiles({ model })).toEqual(encoding);
    expect(await first.fingerprint(scratchDir())).toBe(RELEASED_FINGERPRINT);
    expect(() => watch.requireUnchanged()).not.toThrow();
  });

  it('says what it lacks, in errors and in the list', async () => {
    const hub = await startHub();
    const { modelDir } = await locateModel({ model, ...FAST });
    const command = `kev-serve pull ${model === REPO ? `${REPO}@${hub.commit}` : model}`;
    const refusal = failure('model_not_found', new RegExp(`without ${SHORT_ROWS} and ${LONG_ROWS}.*"${command}"`));
    await expect(Kev.load({ model, engine: 'coreml' })).rejects.toMatchObject(refusal);
    await expect(Kev.load({ model, engine: 'portable', graph: 'faithful' })).rejects.toMatchObject(refusal);
    setEnv({ HF_HUB_OFFLINE: '1' });
    await expect(locateModel({ model, download: true })).rejects.toMatchObject(refusal);

    const bytes = Object.values(filesOf(modelDir)).reduce((total, file) => total + file.length, 0);
    const held = { bytes, missing_packages: [SHORT_ROWS, LONG_ROWS] };
    expect(await listed(model, 'fast')).toMatchObject({ ...held, status: 'downloaded', path: modelDir });
    expect(await listed(model, 'faithful')).toMatchObject({ ...held, status: 'partial', path: undefined });
  });

  it('still opens after a download of the rest broke off', async () => {
    const hub = await startHub();
    await locateModel({ model, ...FAST });
    hub.fault = (call, response) => isWeights(call) && response.writeHead(403).end();
    await expect(locateModel({ model, download: true })).rejects.toMatchObject(failure('hub_unauthorized'));
    const folder = await locateModel({ model, forGraph: 'fast' });
    expect(folder.packages).toEqual([join(folder.modelDir, FUSED_PACKAGE)]);
    expect(await folder.fingerprint(scratchDir())).toBe(RELEASED_FINGERPRINT);
  });
});

it('only the portable engine without --graph faithful asks for the fast graph', () => {
  const uses = [{ engine: 'portable' }, { engine: 'portable', graph: 'faithful' }, { engine: 'coreml' }];
  expect(uses.map(graphAskedFor)).toEqual(['fast', 'faithful', 'faithful']);
});

it('the rest comes from the same commit after the branch has moved', async () => {
  const hub = await useHub(FILES);
  await locateModel({ model: REPO, ...FAST });
  hub.publish({ ...FILES, 'L512_K16/embeddings.f16': Buffer.from('other') });
  expect(await fingerprintOf({ model: REPO, download: true })).toBe(RELEASED_FINGERPRINT);
});

it('a cache that is copied elsewhere opens offline, unless its record is damaged', async () => {
  const hub = await useHub(FILES);
  await locateModel({ model: REPO, ...FAST });
  const copy = join(scratchDir(), 'models--acme--tiny-kev');
  cpSync(hub.folder, copy, { recursive: true, verbatimSymlinks: true });
  setEnv({ HF_HUB_CACHE: dirname(copy) });
  expect(await fingerprintOf({ model: REPO, forGraph: 'fast' })).toBe(RELEASED_FINGERPRINT);

  // The stored format: later versions must read it.
  const record = join(copy, '.kev-serve', `${hub.commit}.json`);
  const files = Object.entries(FILES).flatMap(([path, bytes]) =>
    path.includes('.mlpackage/') ? { path, sha256: sha256(bytes) } : [],
  );
  writeFileSync(record, JSON.stringify({ version: 1, files }));
  expect(await fingerprintOf({ model: REPO, forGraph: 'fast' })).toBe(RELEASED_FINGERPRINT);

  writeFileSync(record, '{"version":1,"fi');
  await expect(locateModel({ model: REPO, forGraph: 'fast' })).rejects.toMatchObject(failure('model_not_found'));
  expect(await fingerprintOf({ model: REPO, ...FAST })).toBe(RELEASED_FINGERPRINT);
  expect(weightsFetched(hub)).toEqual(['fused']);
});

it("a package's further files count in the order of a folder", async () => {
  const modelDir = kev08bCopy();
  mkdirSync(join(modelDir, LONG_ROWS, 'notes'));
  for (const name of ['notes/a', 'notes.txt', '.DS_Store']) writeFileSync(join(modelDir, LONG_ROWS, name), name);
  await useHub(filesOf(modelDir));
  expect(await fingerprintOf({ model: REPO, ...FAST })).toBe(await fingerprintOf({ modelDir }));
});

it('everything is downloaded from a mirror that states no SHA-256 for a large file', async () => {
  await useHub({ ...FILES, [`${LONG_ROWS}/extra`]: Buffer.alloc(10 * 2 ** 20 + 1) });
  expect((await locateModel({ model: REPO, ...FAST })).packages).toHaveLength(3);
});

it('an unknown package downloads no more', async () => {
  const hub = await useHub(FILES);
  await locateModel({ model: REPO, ...FAST });
  const refusal = failure('model_not_found', /choose one of fused.*L512_K16.*L1024_K80/);
  await expect(Kev.load({ model: REPO, package: 'rows', download: true })).rejects.toMatchObject(refusal);
  expect(weightsFetched(hub)).toEqual(['fused']);
});

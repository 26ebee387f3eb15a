// d3's layout, as a folder and on the Hub.
import {
  appendFileSync,
  cpSync,
  mkdirSync,
  renameSync,
  rmSync,
  statfsSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { modelsIn } from '../../../dist/families/index.js';
import { Kev } from '../../../dist/index.js';
import { locateModel } from '../../../dist/loading/locate-model.js';
import { tokenizerFiles } from '../../../dist/loading/tokenizer-files.js';
import { CATALOGUE } from '../../../dist/store/catalogue.js';
import { listModels } from '../../../dist/store/model-list.js';
import { failure, packageFiles, useHub } from '../../store/hub-support.js';
import { D3_DIR, d3Copy, expectReference, requestOf } from '../../support/d3.js';
import { FIXTURES, scratchDir, twinModelDir } from '../../support/fixtures.js';
import { filesOf, REPO, sha256 } from '../../support/mock-hub.js';

const SIZES = ['lite', 'nano', 'mini'];
const load = (options) => Kev.load({ engine: 'portable', ...options });
const fingerprintOf = async (choice) => (await locateModel(choice)).fingerprint(scratchDir());

function limitMemory(bytes) {
  const spy = vi.spyOn(process, 'constrainedMemory').mockReturnValue(bytes);
  onTestFinished(() => spy.mockRestore());
}

describe('a folder', () => {
  it("has its config's buckets, in any order, and what is for images is passed over", async () => {
    const modelDir = d3Copy({ text_buckets: [640, 256], vision_buckets: [320], vision: { patch_size: 16 } });
    mkdirSync(join(modelDir, 'vision_P320.mlpackage'));
    mkdirSync(join(modelDir, 'd3_E256.mlmodelc'));
    await using kev = await load({ modelDir });
    expect(kev.info.max_tokens).toBe(640);
    const result = await kev.decide(requestOf('row-256'));
    expectReference(result, 'row-256');
    expect(result.served_by.passes).toEqual(['d3_E256']);
  });

  const tokenizer = join(FIXTURES, 'twins/tokenizer/tokenizer.json');
  it.each([
    [{ text_buckets: [256, 4096] }, undefined, 'model_not_found', /d3_E4096.mlpackage is missing, though text_buckets/],
    [{ text_buckets: [] }, undefined, 'model_config_invalid', /must give text_buckets/],
    [{ rope: null }, undefined, 'model_config_invalid', /must give rope.rotary_dim/],
    [{ codes: ['A', 'A'] }, undefined, 'model_config_invalid', /must give codes/],
    [{ pad_token_id: 1024 }, undefined, 'model_config_invalid', /pad_token_id as a whole number below/],
    [{ hidden_size: 64 }, undefined, 'model_unsupported', /takes float16\[1,256,48\] as hidden/],
    [{}, (at) => truncateSync(at('readout.f32'), 100), 'package_corrupt', /readout.f32 has 100 bytes/],
    [{}, (at) => truncateSync(at('embeddings.f16'), 100), 'package_corrupt', /100 bytes, where its coreml_config/],
    [{}, (at) => rmSync(at('coreml_config.json')), 'model_config_invalid', /coreml_config.json is missing/],
    [{}, (at) => rmSync(at('tokenizer.json')), 'tokenizer_missing', /model.tokenizer.json is missing/],
    [{}, (at) => cpSync(tokenizer, at('tokenizer.json')), 'delimiter_missing', /has no <\|im_start\|> token/],
  ])('with fault %# is refused by name', async (changes, damage, code, words) => {
    const modelDir = d3Copy(changes);
    damage?.((name) => join(modelDir, name));
    await expect(load({ modelDir })).rejects.toMatchObject(failure(code, words));
  });

  it('is refused where its weights cannot fit the memory', async () => {
    limitMemory(100_000);
    const refusal = failure('engine_unavailable', /d3-tiny needs about .* container is limited to 100 kB/);
    await expect(load({ modelDir: D3_DIR })).rejects.toMatchObject(refusal);
  });

  it('answers with a larger size that is loaded, where the memory holds only one', async () => {
    const passesWith = async (bytes) => {
      limitMemory(bytes);
      await using kev = await load({ modelDir: D3_DIR });
      const passes = [];
      for (const name of ['row-256', 'row-257', 'row-256']) {
        const result = await kev.decide(requestOf(name));
        expectReference(result, name);
        passes.push(...result.served_by.passes);
      }
      return passes;
    };
    const [small, large, again] = await passesWith(2 ** 33);
    expect([small, again, large === small]).toEqual(['d3_E256', 'd3_E256', false]);
    // Each size counts as about 8 MB, and they may fill a third of the memory.
    expect(await passesWith(20e6)).toEqual([small, large, large]);
  });

  it('has a fingerprint of all that decides its answers, wherever it lies', async () => {
    const [original, edited] = [await fingerprintOf({ modelDir: D3_DIR }), d3Copy()];
    appendFileSync(join(edited, 'readout.f32'), 'more');
    expect(await fingerprintOf({ modelDir: d3Copy({ model_name: 'other' }) })).toBe(original);
    expect(await fingerprintOf({ modelDir: d3Copy({ temperature: 1 }) })).not.toBe(original);
    expect(await fingerprintOf({ modelDir: edited })).not.toBe(original);
  });

  it('of several sizes gives the one that is chosen', async () => {
    const modelDir = scratchDir();
    for (const size of SIZES) d3Copy({ model_name: `d3-${size}` }, join(modelDir, size));
    writeFileSync(join(modelDir, 'README.md'), '');
    const chosen = async (name) => {
      const { plainName, packages } = await locateModel({ modelDir, package: name });
      return `${plainName}, ${packages.length}`;
    };
    const names = [undefined, 'nano', 'nano/', join(modelDir, 'mini'), 'mini/d3_E640.mlpackage'];
    const expected = ['d3-lite, 3', 'd3-nano, 3', 'd3-nano, 3', 'd3-mini, 3', 'd3-mini, 1'];
    expect(await Promise.all(names.map(chosen))).toEqual(expected);
    const notify = vi.fn();
    for (const name of names.slice(0, 2)) await locateModel({ modelDir, package: name, notify });
    expect(notify.mock.calls).toEqual([[expect.stringContaining(`using the model in ${join(modelDir, 'lite')};`)]]);
    await expect(chosen('huge')).rejects.toMatchObject(failure('model_not_found', /choose one of lite.*mini.*nano/));
    renameSync(join(modelDir, 'lite'), join(modelDir, 'other'));
    await expect(chosen(undefined)).rejects.toMatchObject({ code: 'model_ambiguous' });
  });

  it("inside another model's folder does not take its place", async () => {
    const modelDir = twinModelDir('qwen2-e8');
    d3Copy({}, join(modelDir, 'lite'));
    expect((await locateModel({ modelDir })).plainName).toMatch(/^qwen2/);
  });
});

describe('on the Hub', () => {
  const ofSize = { ...filesOf(D3_DIR), ...packageFiles('vision_P320.mlpackage'), 'pos_embed.f32': Buffer.from('1') };
  const FILES = Object.fromEntries(
    SIZES.flatMap((size) => Object.entries(ofSize).map(([path, bytes]) => [`${size}/${path}`, bytes])),
  );
  const listed = async (name) => (await listModels(modelsIn)).find((each) => each.name === name);
  const here = { download: true, engine: 'portable' };

  /** The catalogue's entries, pinned to the twin's bytes. */
  function useCatalogueHub() {
    const entries = CATALOGUE.filter(({ name }) => name.startsWith('d3-'));
    for (const entry of entries) {
      const { files } = entry;
      onTestFinished(() => void Object.assign(entry, { files }));
      entry.files = files.map(({ path }) => ({ path, sha256: sha256(FILES[path]) }));
    }
    return useHub(FILES, { repo: entries[0].repo, commit: entries[0].revision });
  }

  /** The Hub states this size for every weight file. */
  function inflateWeights(hub, size) {
    hub.fault = ({ path, bytes }, response) => {
      if (!path.endsWith('weight.bin')) return false;
      return response.writeHead(302, { location: '/', 'x-linked-etag': sha256(bytes), 'x-linked-size': size }).end();
    };
  }

  it('a name downloads the text files of its own size, and gives their folder', async () => {
    const hub = await useCatalogueHub();
    const nano = await locateModel({ model: 'd3-nano', download: true, isForPortable: false });
    expect(nano).toMatchObject({ name: 'd3-nano', modelDir: join(hub.folder, 'snapshots', hub.commit, 'nano') });
    expect(hub.calls.filter(({ path }) => !/^nano\/(?!vision|pos_embed)/.test(path))).toEqual([]);
    expect(await listed('d3-nano')).toMatchObject({ status: 'downloaded', path: nano.modelDir });
    expect(await listed('d3-lite')).toMatchObject({ status: 'missing' });
    await expect(locateModel({ model: 'd3-lite' })).rejects.toMatchObject(failure('model_not_found', /pull d3-lite/));

    await locateModel({ model: 'd3-lite', ...here });
    expect((await locateModel({ model: 'd3-nano' })).modelDir).toBe(nano.modelDir);
    expect(await tokenizerFiles({ model: 'd3-nano' })).toHaveProperty(['tokenizer.json']);
    expect(await fingerprintOf({ model: 'd3-nano' })).toBe(await fingerprintOf({ modelDir: D3_DIR }));
  });

  it('an id takes its size from --package', async () => {
    const hub = await useHub(FILES);
    const { modelDir } = await locateModel({ model: REPO, package: 'mini', ...here });
    expect(modelDir).toBe(join(hub.folder, 'snapshots', hub.commit, 'mini'));
    expect(hub.downloads().filter(({ path }) => !/^mini\/(?!vision|pos_embed)/.test(path))).toEqual([]);
    expect(await listed(REPO)).toMatchObject({ status: 'downloaded', path: modelDir });
  });

  it('a name that cannot fit the memory is refused with no request, unless it is for Core ML', async () => {
    const hub = await useCatalogueHub();
    limitMemory(4e9);
    const refusal = failure('engine_unavailable', /^d3-mini needs about [\d.]+ GB of memory on the portable engine/);
    await expect(load({ model: 'd3-mini', download: true })).rejects.toMatchObject(refusal);
    expect(hub.calls).toEqual([]);
    expect(await locateModel({ model: 'd3-mini', download: true, engine: 'coreml' })).toMatchObject({
      name: 'd3-mini',
    });
  });

  it('an id that cannot fit the memory is refused by its sizes', async () => {
    const hub = await useHub(FILES);
    inflateWeights(hub, 1e9);
    limitMemory(2e9);
    await expect(locateModel({ model: REPO, ...here })).rejects.toMatchObject({ code: 'engine_unavailable' });
    expect(hub.downloads()).toEqual([]);
  });

  it('a model whose files fit the disk only one by one is refused before any is fetched', async () => {
    const hub = await useCatalogueHub();
    const { bavail, bsize } = statfsSync(hub.env.HF_HOME);
    inflateWeights(hub, Math.round(0.7 * bavail * bsize));
    const refusal = failure('disk_full', /weight.bin needs .* with the model's other files/);
    await expect(locateModel({ model: 'd3-lite', download: true, engine: 'coreml' })).rejects.toMatchObject(refusal);
    expect(hub.downloads()).toEqual([]);
  });
});

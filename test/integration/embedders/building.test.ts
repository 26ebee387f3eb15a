import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { Embedders } from '../../../dist/embedders/index.js';
import { locateEncoder } from '../../../dist/embedders/locate.js';
import { RepoCache } from '../../../dist/store/hub/layout.js';
import { CLI, runCli } from '../../support/cli.js';
import { leastCosine, REFERENCE } from '../../support/embedders.js';
import { scratchDir } from '../../support/fixtures.js';
import { filesOf, startHub } from '../../support/mock-hub.js';

// Builds packages from all-MiniLM-L6-v2's real weights, which it downloads.

const REPO = 'sentence-transformers/all-MiniLM-L6-v2';
const FROZEN = REFERENCE.models[REPO];
const NAME = `${REPO}@${FROZEN.commit}`;

beforeAll(() => locateEncoder(NAME, { download: true, cacheDir: scratchDir() }));
afterEach(() => vi.unstubAllEnvs());

async function embed(pin, options) {
  const embedders = new Embedders({ engine: 'portable', ...options });
  return (await embedders.get(pin)).embed(REFERENCE.texts).finally(() => embedders.close());
}

/** The cache holds one package and nothing else, and it works with no download. */
async function expectWhole(cacheDir) {
  const embeddings = await embed({ id: REPO, revision: FROZEN.commit }, { cacheDir });
  expect(leastCosine(embeddings, FROZEN.last)).toBeGreaterThan(0.999);
  expect(readdirSync(join(cacheDir, 'encoders/v1'))).toEqual([expect.stringMatching(/^[0-9a-f]{64}$/)]);
}

const pull = (cacheDir) => runCli(['pull', '--embedder', NAME], { env: { KEV_CACHE_DIR: cacheDir }, ownProcess: true });

test('two builds at once give one package, which models and cache then list', async () => {
  const cacheDir = scratchDir();
  const [first, second] = await Promise.all([pull(cacheDir), pull(cacheDir)]);
  expect([first.status, second.status, first.stdout]).toEqual([0, 0, second.stdout]);
  await expectWhole(cacheDir);
  const json = async (command) =>
    JSON.parse((await runCli([command, '--json'], { env: { KEV_CACHE_DIR: cacheDir } })).stdout);
  expect((await json('models')).models).toContainEqual(
    expect.objectContaining({ repo: REPO, path: first.stdout.trim() }),
  );
  expect((await json('cache')).kinds).toContainEqual(expect.objectContaining({ kind: 'encoders', count: 1 }));
});

test('a kill while building, and a package that was cut later, are both built again', async () => {
  const cacheDir = scratchDir();
  const env = { ...process.env, KEV_CACHE_DIR: cacheDir };
  const child = spawn(process.execPath, [CLI, 'pull', '--embedder', NAME], { env, stdio: 'ignore' });
  const files = () => readdirSync(cacheDir, { recursive: true }).join();
  await vi.waitFor(() => expect(files()).toMatch(/\.work-[^,]*embedder\.json/), { timeout: 60_000, interval: 5 });
  child.kill('SIGKILL');
  expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
  await expectWhole(cacheDir);

  const folder = await locateEncoder(NAME, { cacheDir });
  truncateSync(join(folder, 'encoder.mlpackage/Data/com.apple.CoreML/weights/weight.bin'), 1000);
  await expectWhole(cacheDir);
});

test.each(Object.entries(REFERENCE.variants))(
  "it follows a model's own settings: %s",
  async (_name, { changes, last }) => {
    const files = filesOf(new RepoCache(REPO).snapshot(FROZEN.commit));
    for (const [path, change] of Object.entries(changes)) {
      files[path] = Buffer.from(JSON.stringify({ ...JSON.parse(files[path]), ...change }));
    }
    const hub = await startHub(files, { repo: 'acme/variant' });
    for (const [name, value] of Object.entries(hub.env)) vi.stubEnv(name, value);
    const embeddings = await embed({ id: 'acme/variant' }, { download: true, cacheDir: scratchDir() });
    expect(leastCosine(embeddings, last)).toBeGreaterThan(0.999);
    expect(leastCosine(embeddings, FROZEN.last.slice(0, last.length))).toBeLessThan(0.99);
  },
);

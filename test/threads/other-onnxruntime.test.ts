import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { ROOT, scratchDir } from '../support/fixtures.js';

const { argv } = process;
afterEach(() => {
  process.argv = argv;
  vi.restoreAllMocks();
});

function install(path, manifest = {}) {
  const app = realpathSync(scratchDir());
  mkdirSync(join(app, path, 'dist'), { recursive: true });
  writeFileSync(join(app, path, 'dist/binding.js'), '');
  writeFileSync(
    join(app, path, 'package.json'),
    JSON.stringify({ name: 'onnxruntime-node', version: '1.21.0', ...manifest }),
  );
  writeFileSync(join(app, 'main.js'), '');
  return app;
}

async function isFoundFrom(script) {
  process.argv = [process.execPath, script];
  vi.resetModules();
  return (await import('../../dist/threads/other-onnxruntime.js')).hasOtherOnnxruntime();
}

test.each([
  'node_modules/onnxruntime-node',
  'node_modules/an-alias',
  'node_modules/@huggingface/transformers/node_modules/onnxruntime-node',
  'node_modules/a/node_modules/b/node_modules/onnxruntime-node',
  'node_modules/.pnpm/onnxruntime-node@1.21.0/node_modules/onnxruntime-node',
])('another version is found in %s', async (path) => {
  expect(await isFoundFrom(join(install(path), 'main.js'))).toBe(true);
});

test('a linked workspace is searched, though its links make a circle', async () => {
  const app = install('packages/search/node_modules/onnxruntime-node');
  mkdirSync(join(app, 'node_modules'));
  symlinkSync(join(app, 'packages/search'), join(app, 'node_modules/search'), 'junction');
  symlinkSync(app, join(app, 'packages/search/node_modules/app'), 'junction');
  expect(await isFoundFrom(join(app, 'main.js'))).toBe(true);
});

test('one that is loaded is found wherever it lies', async () => {
  const app = install('vendor');
  const { cache } = createRequire(import.meta.url);
  const binding = join(app, 'vendor/bin/napi-v3/linux/x64/onnxruntime_binding.node');
  expect(await isFoundFrom(join(app, 'main.js'))).toBe(false);
  cache[binding] = {};
  expect(await isFoundFrom(join(app, 'main.js')).finally(() => delete cache[binding])).toBe(true);
});

test.each([
  ['a copy of our version', { version: createRequire(import.meta.url)('onnxruntime-node/package.json').version }],
  ['another package with a binding', { name: 'other' }],
])('%s is no conflict', async (_, manifest) => {
  expect(await isFoundFrom(join(install('node_modules/it', manifest), 'main.js'))).toBe(false);
});

test('the command keeps its threads in a project that has another version', async () => {
  process.chdir(install('node_modules/onnxruntime-node'));
  const found = [await isFoundFrom(join(ROOT, 'dist/cli/main.js')), await isFoundFrom('a launcher')];
  process.chdir(ROOT);
  expect(found).toEqual([false, true]);
});

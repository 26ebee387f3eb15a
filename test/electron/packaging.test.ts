import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contentsOf } from '../../dist/electron/packaging/contents.js';
import { scratchDir } from '../support/fixtures.js';

const INSTALLED = {
  'kev-serve': ['zod', 'onnxruntime-node', '@huggingface/transformers'],
  '@huggingface/transformers': ['sharp', 'onnxruntime-node'],
  ...{ sharp: ['color'], color: [], zod: [], 'onnxruntime-node': [], react: [] },
};

function appWith(...own) {
  const app = scratchDir();
  const write = (folder, names) => {
    mkdirSync(folder, { recursive: true });
    const dependencies = Object.fromEntries(names.map((name) => [name, '*']));
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies }));
  };
  write(app, ['kev-serve', ...own]);
  for (const [name, names] of Object.entries(INSTALLED)) write(join(app, 'node_modules', name), names);
  return contentsOf(app);
}

const leftOut = (contents) => contents.unneeded('linux', 'x64').join('\n');

test("a package is left out only if neither kev-serve's utility process nor the app uses it", () => {
  expect([...appWith('react').needed.values()].sort()).toEqual(['kev-serve', 'onnxruntime-node', 'zod']);
  expect(leftOut(appWith('react'))).toMatch(/transformers.*sharp.*color.*libonnxruntime_providers/s);
  expect(leftOut(appWith('react'))).not.toMatch(/react|zod/);
  expect(leftOut(appWith('sharp'))).not.toMatch(/sharp|color/);
  expect(leftOut(appWith('@huggingface/transformers'))).not.toMatch(/transformers|sharp|libonnxruntime/);
});

test('only an app for a Mac needs the addon', () => {
  const { checkAddon } = appWith();
  checkAddon('win32', 'arm64');
  for (const platform of ['darwin', 'mas']) expect(() => checkAddon(platform, 'arm64')).toThrow('build-addon.mjs');
});

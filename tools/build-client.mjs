// Bundles src/cli/client.ts into one script, and compiles it for this Node. src/cli/main.ts runs it. To find, link and
// compile its modules takes Node several times as long as the call to a server that they make.
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';

const BUNDLE = 'dist/cli/client.bundle.js';
/** The bundle never loads a model, nor starts a process, as Commander can. */
const UNUSED = /\/(local|stdout-guard|portable|coreml|precision|catalogue)\.js$|^node:child_process$/;
const withoutUnused = {
  name: 'without-unused',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: UNUSED }, ({ path }) => ({ path, namespace: 'unused' }));
    onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = {}' }));
  },
};
const licence = await readFile('node_modules/commander/LICENSE', 'utf8');

await build({
  entryPoints: ['src/cli/client.ts'],
  outfile: BUNDLE,
  bundle: true,
  minify: true,
  external: ['zod'],
  platform: 'node',
  target: 'node20.19',
  supported: { 'dynamic-import': false },
  plugins: [withoutUnused],
  banner: {
    js: `/*! This file includes Commander, under this licence.\n\n${licence}*/\n(function (module, require) {`,
  },
  footer: { js: 'return module.exports; })' },
  logLevel: 'warning',
});

// V8 tells a changed script only by its length.
for (const name of await readdir('dist/cli')) if (/^client\..+\.bin$/.test(name)) await rm(`dist/cli/${name}`);

// V8 would leave each function until its first call. It takes the result only under the flags that it was saved with.
setFlagsFromString('--no-lazy');
const script = new Script(await readFile(BUNDLE, 'utf8'));
setFlagsFromString('--lazy');
await writeFile(
  `dist/cli/client.${process.version}-${process.platform}-${process.arch}.bin`,
  script.createCachedData(),
);

// Bundles the playground into dist/playground/. It checks no types: `npm run typecheck` does.
import { copyFile, readFile } from 'node:fs/promises';
import { build } from 'esbuild';

const preactLicence = await readFile('node_modules/preact/LICENSE', 'utf8');

await build({
  entryPoints: ['main.tsx', 'style.css', 'index.html', 'icon.svg'].map((name) => `src/playground/${name}`),
  outdir: 'dist/playground',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  banner: { js: `/*! This file includes Preact, under this licence.\n\n${preactLicence}*/` },
  logLevel: 'warning',
});
await copyFile('examples/tickets.csv', 'dist/playground/tickets.csv');

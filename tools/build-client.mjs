// Bundles src/cli/client.ts into dist/cli/client.cjs. Node takes longer to find and link its modules than to run them.
import { build } from 'esbuild';

/** The bundle never loads a model. */
const withoutModels = {
  name: 'without-models',
  setup({ onResolve }) {
    onResolve({ filter: /\/(local|stdout-guard|portable|coreml|precision|catalogue)\.js$/ }, () => ({
      external: true,
      sideEffects: false,
    }));
  },
};

await build({
  entryPoints: ['src/cli/client.ts'],
  outfile: 'dist/cli/client.cjs',
  bundle: true,
  packages: 'external',
  platform: 'node',
  target: 'node20.19',
  // As `require`, which is quicker.
  supported: { 'dynamic-import': false },
  plugins: [withoutModels],
  logLevel: 'warning',
});

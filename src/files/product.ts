import { readFileSync } from 'node:fs';
import { KevError } from '../core/errors.js';

// The entry points import this first, so that a bundled copy fails here, with the remedy.

const BUNDLED =
  'kev-serve cannot run from a bundle, because its workers and models lie beside its own files; mark kev-serve as ' +
  'external (esbuild: --external:kev-serve; Vite: ssr.external; Next.js: serverExternalPackages), and ship it in node_modules';

function ownVersion(): string {
  try {
    if (!import.meta.url.includes('/files/product.js')) throw new Error(`it runs from ${import.meta.url}`);
    return JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version;
  } catch (cause) {
    throw new KevError('engine_unavailable', BUNDLED, { cause });
  }
}

export const PRODUCT = { name: 'kev-serve', version: ownVersion() } as const;

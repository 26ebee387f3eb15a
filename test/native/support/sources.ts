import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratchDir } from '../../support/fixtures.js';

export const NATIVE = join(ROOT, 'native');
export const SDK = join(ROOT, 'test/native/sdk');
export const DOUBLE = join(ROOT, 'test/native/double');
export const ADDON_API = join(ROOT, 'node_modules/node-addon-api');

export function sourcesIn(folder) {
  return readdirSync(folder).filter((name) => /\.(cc|m|mm)$/.test(name));
}

/** A copy of a folder with a fault planted in one file. Each edit is [text, replacement], and must apply. */
export function withFault(folder, file, ...edits) {
  const copy = join(scratchDir(), 'faulty');
  cpSync(folder, copy, { recursive: true });
  let text = readFileSync(join(copy, file), 'utf8');
  for (const [original, replacement] of edits) {
    const edited = text.replace(original, replacement);
    if (edited === text) throw new Error(`${file} no longer contains ${original}`);
    text = edited;
  }
  writeFileSync(join(copy, file), text);
  return copy;
}

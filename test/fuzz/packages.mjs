import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FIXTURES = fileURLToPath(new URL('../fixtures', import.meta.url));

export const MODEL = 'Data/com.apple.CoreML/model.mlmodel';
export const WEIGHTS = 'Data/com.apple.CoreML/weights/weight.bin';

/** Between them they have every operation and every kind of weight. */
export const SMALL_PACKAGES = ['blockwise', 'constants', 'elementwise', 'layers', 'tensors'].map(
  (name) => `ops/${name}.mlpackage`,
);

export const originalOf = (name, file) => readFileSync(join(FIXTURES, name, file));

/** A copy of a fixture, with `bytes` as one of its files. */
export function packageWith(folder, name, file, bytes) {
  const packagePath = join(folder, name);
  if (!existsSync(packagePath)) cpSync(join(FIXTURES, name), packagePath, { recursive: true });
  writeFileSync(join(packagePath, file), bytes);
  return packagePath;
}

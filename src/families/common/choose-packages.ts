import { existsSync, realpathSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { noSuchPackage } from '../../store/model-layout.js';

/** With one `given`, that package alone answers. It is named by its path or its folder's, from here or from the model. */
export function choosePackages<Found extends { readonly path: string }>(
  found: readonly Found[],
  modelDir: string,
  given: string | undefined,
): readonly Found[] {
  if (given === undefined) return found;
  const meant = [resolve(given), resolve(modelDir, given)].map(real);
  const chosen = found.filter(({ path }) => [path, dirname(path)].some((each) => meant.includes(real(each))));
  if (chosen.length > 0) return chosen;
  const packages = found.map(({ path }) => relative(modelDir, path));
  throw noSuchPackage(modelDir, given, packages);
}

function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

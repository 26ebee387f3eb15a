import { KevError } from '../core/errors.js';
import { quote } from '../core/wording.js';

export function corruptPackage(path: string, problem: string): KevError {
  return new KevError('package_corrupt', `${path} ${problem}; download or copy the package again`, {
    details: { path },
  });
}

export function escapesPackage(source: string, reference: string): KevError {
  return new KevError(
    'package_path_escape',
    `${source} points outside its package, to ${quote(reference)}; get the package from a source that you trust`,
    { details: { path: source } },
  );
}

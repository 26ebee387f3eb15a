import { KevError } from '../core/errors.js';
import { CATALOGUE } from './catalogue.js';

export function packagesAmong(names: readonly string[]): string[] {
  // Archives made on a Mac add a hidden "._" twin of every name.
  return [...new Set(names)].filter((name) => name.endsWith('.mlpackage') && !name.startsWith('._')).sort();
}

/** The packages that a repository's files lie in, in the files' order. */
export function packagesHolding(paths: readonly string[]): string[] {
  return [...new Set(paths.flatMap((path) => /^.*?\.mlpackage/.exec(path) ?? []))];
}

/** The package that answers when none is named, or undefined if there is none. `place` is a folder or a Hub id. */
export function defaultPackage(place: string, packages: readonly string[]): string | undefined {
  const listed = CATALOGUE.find((entry) => entry.isDefault && packages.includes(entry.package));
  if (listed) return listed.package;
  if (packages.length <= 1) return packages[0];
  const message = `${place} holds several packages (${packages.join(', ')}); choose one with --package`;
  throw new KevError('model_ambiguous', message, { details: { path: place, packages } });
}

import { type BigIntStats, constants, fstatSync } from 'node:fs';
import { access, stat, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { KevError, unwritable } from '../../../core/errors.js';

/**
 * Refuses, before any work is done, an output that cannot be written or that is one of the inputs under any name:
 * a link, another spelling, or a redirection. `outputs` is by flag.
 */
export async function checkOutputs(
  outputs: Readonly<Record<string, string | undefined>>,
  inputs: readonly (string | undefined)[],
): Promise<void> {
  const read = await Promise.all(inputs.map((path) => (path === '-' ? fstatSync(0, { bigint: true }) : statOf(path))));
  const refuseInput = (name: string, file: BigIntStats | undefined): void => {
    if (!file?.isFile() || !read.some((input) => input?.dev === file.dev && input.ino === file.ino)) return;
    throw new KevError('invalid_option', `${name} would overwrite an input; write to another file`);
  };
  refuseInput('standard output', fstatSync(1, { bigint: true }));
  const taken = new Set<string>();
  for (const [flag, path] of Object.entries(outputs)) {
    if (path === undefined) continue;
    if (path === '' || taken.has(resolve(path))) {
      throw new KevError('invalid_option', `${flag} needs a file of its own; give it another path`);
    }
    taken.add(resolve(path));
    const existing = await statOf(path);
    refuseInput(`${flag} ${path}`, existing);
    if (existing?.isDirectory()) throw unwritable(path, Object.assign(new Error(), { code: 'EISDIR' }));
    await access(existing ? path : dirname(path), constants.W_OK).catch((error) => {
      throw unwritable(path, error);
    });
  }
}

async function statOf(path: string | undefined): Promise<BigIntStats | undefined> {
  return path === undefined ? undefined : stat(path, { bigint: true }).catch(() => undefined);
}

export function checkTableName(flag: string, path: string | undefined): void {
  if (path === undefined || /\.[ct]sv$/i.test(path)) return;
  throw new KevError('invalid_option', `${flag} writes a table; give it a .csv or .tsv file`);
}

export function save(path: string, text: string): Promise<void> {
  return writeFile(path, text).catch((error) => {
    throw unwritable(path, error);
  });
}

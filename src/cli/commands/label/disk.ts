import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { KevError, systemCodeOf, unreadable } from '../../../core/errors.js';
import { claimOutputs, type OutputFile } from '../../../files/outputs.js';
import type { Disk } from '../../../http/playground/sitting.js';
import { readLabelsFile } from '../../../labelling/labels-file.js';

/** Locks the labels file and the taught file for this run. */
export async function claimDisk(
  paths: Disk['paths'],
  inputs: readonly (string | undefined)[],
  notify: (message: string) => void,
): Promise<Disk & { release(): Promise<void> }> {
  const { files, release } = await claimOutputs(
    [
      { flag: '--labels', path: paths.labels, kind: 'kept' },
      { flag: '--out', path: paths.taught, kind: 'taught' },
    ],
    inputs,
    notify,
  );
  if (existsSync(paths.taught) && !existsSync(paths.labels)) {
    await release();
    const problem = `${paths.taught} would be replaced, and the labels that it was taught from are not in ${paths.labels}`;
    throw new KevError('invalid_option', `${problem}; name them with --labels, give another --out, or remove it`);
  }
  let known = Buffer.alloc(0);
  return {
    paths,
    release,
    async readChanged(questions) {
      const bytes = await readFile(paths.labels).catch((error) => {
        if (systemCodeOf(error) === 'ENOENT') return known;
        throw unreadable(paths.labels, error);
      });
      if (bytes.length === 0 || bytes.equals(known)) return undefined;
      const read = await readLabelsFile({ name: paths.labels, bytes }, questions);
      known = bytes;
      return read;
    },
    async saveLabels(text) {
      await (files.get('--labels') as OutputFile).save(text);
      known = Buffer.from(text);
    },
    saveTaught: (json) => (files.get('--out') as OutputFile).save(json),
  };
}

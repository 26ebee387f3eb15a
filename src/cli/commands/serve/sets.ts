import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { KevError, systemCodeOf, unreadable } from '../../../core/errors.js';
import { type Sets, serveSets } from '../../../core/named-sets.js';
import type { LoadOptions, TaughtSource } from '../../../core/options.js';
import { DEFAULT_MODEL } from '../../../core/options.js';
import { listed, quote } from '../../../core/wording.js';
import { readQuestionSet, type SetFile } from '../../read-input.js';

export interface SetFlags {
  readonly sets?: string;
  readonly defaultSet?: string;
}

/** Hidden files are editors' and macOS's, or the insides of a mounted ConfigMap. */
const SET_FILE = /^([^.].*)\.json$/i;

export async function readSets(
  flags: SetFlags,
  model: LoadOptions,
  notify: (message: string) => void,
): Promise<{ sets: Sets; taught: TaughtSource[] }> {
  const sets = new Map<string, SetFile>();
  // As in batch, the command's own temperature beats a set's.
  const overrides =
    model.temperature === undefined && model.calibration === undefined ? {} : { temperature: undefined };
  for (const [name, path] of flags.sets === undefined ? [] : await setFiles(flags.sets)) {
    sets.set(name, { ...(await readSetFile(path, notify)), ...overrides });
  }
  const defaultName = flags.defaultSet?.normalize();
  if (defaultName !== undefined && defaultName !== DEFAULT_MODEL && !sets.has(defaultName)) {
    const remedy = sets.size > 0 ? `choose from ${listed(sets.keys())}` : 'add --sets with the folder that holds it';
    throw new KevError('invalid_option', `--default-set ${quote(defaultName)} names no question set; ${remedy}`);
  }
  return { sets: serveSets(sets, defaultName), taught: [...sets.values()].flatMap((set) => set.taughtSource ?? []) };
}

/** Each set's name, with its file. */
async function setFiles(folder: string): Promise<Map<string, string>> {
  const entries = await readdir(folder).catch((cause) => {
    if (systemCodeOf(cause) !== 'ENOTDIR') throw unreadable(folder, cause);
    throw new KevError('invalid_option', `--sets ${folder} is a file; give the folder that holds it`);
  });
  const files = new Map<string, string>();
  for (const entry of entries.sort()) {
    const [name, path] = [SET_FILE.exec(entry)?.[1]?.normalize(), join(folder, entry)];
    if (name === undefined) continue;
    if (name === DEFAULT_MODEL || files.has(name)) {
      throw new KevError('invalid_question_set', `the model name of ${path} is already taken; rename the file`);
    }
    files.set(name, path);
  }
  if (files.size > 0) return files;
  throw new KevError('invalid_option', `--sets ${folder} holds no .json file; put a question set in it`);
}

/** Faults of encoding and size do not say which file they are in. */
async function readSetFile(path: string, notify: (message: string) => void): Promise<SetFile> {
  try {
    return await readQuestionSet(path, (message) => notify(`${path}: ${message}`));
  } catch (error) {
    if (!(error instanceof KevError) || error.details.path || error.details.source) throw error;
    throw new KevError(error.code, `in the question set ${path}, ${error.message}`, { details: error.details });
  }
}

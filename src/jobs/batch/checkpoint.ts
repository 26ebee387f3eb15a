import { readFile, writeFile } from 'node:fs/promises';
import { KevError } from '../../core/errors.js';
import { printable } from '../../core/wording.js';
import { hiddenBeside } from '../../files/outputs.js';

// The checkpoint says what an output was made from. How far the run got is read from the output itself, so the two
// cannot disagree, whenever the run is killed.

/** Version 1 read whole rows by default, and wrote a level's index where version 2 writes its name. */
const VERSION = 2;

/** Everything that decides an output's content. */
export interface RunIdentity {
  /** SHA-256 of the input's bytes. */
  readonly input: string;
  /** The package's fingerprint. */
  readonly model: string;
  /** SHA-256 by name, of the model's files that the fingerprint leaves out. Early checkpoints have none. */
  readonly files: Readonly<Record<string, string>>;
  /** The set's questions as JSON text. */
  readonly questions: string;
  /** By flag. */
  readonly settings: Readonly<Record<string, unknown>>;
}

export type Checkpoint = Partial<RunIdentity> & { readonly version?: unknown };

export function checkpointPath(output: string): string {
  return hiddenBeside(output, 'resume');
}

export function writeCheckpoint(output: string, identity: RunIdentity): Promise<void> {
  return writeFile(checkpointPath(output), `${JSON.stringify({ version: VERSION, ...identity }, null, 2)}\n`);
}

/** Undefined if it is missing or damaged. */
export function readCheckpoint(output: string): Promise<Checkpoint | undefined> {
  return readFile(checkpointPath(output), 'utf8')
    .then(JSON.parse)
    .catch(() => undefined);
}

export async function requireSameRun(output: string, now: RunIdentity, isOnFormerBuild: boolean): Promise<void> {
  const [path, saved] = [checkpointPath(output), await readCheckpoint(output)];
  if (!saved?.version) throw cannotResume(output, `its checkpoint ${path} is missing or damaged`);
  if (saved.version !== 1 && saved.version !== VERSION) throw cannotResume(output, 'a newer kev-serve began it');
  if (saved.input !== now.input) throw cannotResume(output, 'the input has changed');
  if (saved.model !== now.model && !isOnFormerBuild) throw cannotResume(output, 'the model has changed');
  const { files = now.files } = saved;
  const changed = Object.keys({ ...files, ...now.files }).find((name) => files?.[name] !== now.files[name]);
  if (changed) throw cannotResume(output, `the model's ${printable(changed)} has changed`);
  if (saved.questions !== now.questions) throw cannotResume(output, 'the questions have changed');
  for (const [flag, value] of Object.entries(now.settings)) {
    // The former build had another default, and its rows differ anyway.
    if (isOnFormerBuild && flag === '--precision') continue;
    const [before, after] = [saved.settings?.[flag], value].map((each) => JSON.stringify(each ?? null));
    if (before !== after) throw cannotResume(output, `${flag} was ${before} and is now ${after}`);
  }
}

export function cannotResume(output: string, reason: string): KevError {
  const message = `cannot resume ${output}: ${reason}; put that back, or leave out --resume to start again`;
  return new KevError('resume_mismatch', message, { details: { path: output } });
}

import { CommanderError } from 'commander';
import { chooseEngine } from '../backends/index.js';
import { asKevError, type ErrorCode, KevError, messageOf, systemCodeOf } from '../core/errors.js';
import type { LoadOptions } from '../core/options.js';
import { printable } from '../core/wording.js';
import { notice } from '../loading/notice.js';
import { endProgress, showProgress } from './progress.js';

/** Resolves to false once nobody reads any more. */
export type Write = (text: string | Uint8Array) => Promise<boolean>;

/** Faults in the flags or the request, which exit with 2. All others exit with 1. */
const CALLERS_FAULTS: readonly ErrorCode[] = [
  'invalid_option',
  'invalid_encoding',
  'invalid_json',
  'invalid_request',
  'invalid_table',
  'invalid_label',
  'invalid_question_set',
  'invalid_calibration',
  'invalid_taught_file',
  'resume_mismatch',
  'limit_exceeded',
  'state_too_long',
  'branch_too_long',
  'too_many_options',
];

/** Prints one line, and returns the exit code. */
export function reportFailure(failure: unknown): number {
  const error =
    failure instanceof CommanderError
      ? new KevError('invalid_option', `${failure.message.replace(/^error: |\.$/g, '')}; see kev-serve --help`)
      : asKevError(failure);
  endProgress();
  notice(`error [${error.code}]: ${error.message}`);
  return CALLERS_FAULTS.includes(error.code) ? 2 : 1;
}

/** The way to standard output. Call it before loading: Core ML prints there too, and must be turned aside first. */
export async function openStdout(options: LoadOptions): Promise<Write> {
  const write = chooseEngine(options.engine) === 'coreml' ? await guardedStdout() : plainStdout();
  return (text) =>
    write(text).catch((error) => {
      const code = systemCodeOf(error);
      // The reader has seen enough, as `head` does.
      if (code === 'EPIPE') return false;
      const message = `cannot write to standard output (${messageOf(error)}); send it somewhere with room that you may write to`;
      throw new KevError(code === 'ENOSPC' ? 'disk_full' : 'file_unwritable', message);
    });
}

async function guardedStdout(): Promise<Write> {
  const { reserveStdout } = await import('./stdout-guard.js');
  return reserveStdout({ onPhase: (phase) => showProgress({ phase }) }).finally(endProgress);
}

function plainStdout(): Write {
  // Each write's callback gets the error too.
  process.stdout.on('error', () => undefined);
  return (text) =>
    new Promise((resolve, reject) => process.stdout.write(text, (error) => (error ? reject(error) : resolve(true))));
}

/** Writes to standard output, for commands that never load Core ML into their own process. */
export async function print(text: string): Promise<void> {
  await (await openStdout({ engine: 'portable' }))(text);
}

export function printJson(value: unknown): Promise<void> {
  return print(`${JSON.stringify(value, undefined, 2)}\n`);
}

/** Rows as lines, with their cells aligned. */
export function columns(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(printable));
  const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widthOf(column))).join('  '));
  return lines.map((line) => `${line.trimEnd()}\n`).join('');
}

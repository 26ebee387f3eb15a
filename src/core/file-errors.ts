import { KevError, messageOf, systemCodeOf } from './errors.js';

const READ_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file; check the path',
  EISDIR: 'it is a folder; give a file',
  EACCES: 'you may not read it; check its permissions',
};

const WRITE_PROBLEMS: Record<string, string> = {
  ENOENT: 'its folder does not exist; make it first',
  EISDIR: 'it is a folder; give a file',
  EACCES: 'you may not write there; check the permissions',
  ENOSPC: 'the disk is full; make room',
};

/** For a file that the user named. A KevError passes through. */
export function unreadable(path: string, cause: unknown): KevError {
  if (cause instanceof KevError) return cause;
  const problem = READ_PROBLEMS[systemCodeOf(cause) ?? ''] ?? `${messageOf(cause)}; check the path`;
  return new KevError('file_unreadable', `cannot read ${path}: ${problem}`, { details: { path }, cause });
}

export function unwritable(path: string, cause: unknown): KevError {
  if (cause instanceof KevError) return cause;
  const code = systemCodeOf(cause) ?? '';
  const message = `cannot write ${path}: ${WRITE_PROBLEMS[code] ?? `${messageOf(cause)}; choose another place`}`;
  return new KevError(code === 'ENOSPC' ? 'disk_full' : 'file_unwritable', message, { details: { path }, cause });
}

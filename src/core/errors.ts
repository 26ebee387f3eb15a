/** Codes are stable: programs branch on them. docs/errors.md explains each one. */
export const ERROR_CODES = [
  'invalid_option',
  'file_unreadable',
  'file_unwritable',
  'invalid_encoding',
  'invalid_json',
  'invalid_request',
  'limit_exceeded',
  'state_too_long',
  'branch_too_long',
  'too_many_options',
  'invalid_table',
  'invalid_label',
  'invalid_question_set',
  'invalid_calibration',
  'invalid_taught_file',
  'resume_mismatch',
  'model_not_found',
  'model_ambiguous',
  'model_config_invalid',
  'model_unsupported',
  'tokenizer_missing',
  'tokenizer_invalid',
  'delimiter_missing',
  'lfs_pointer',
  'dangling_link',
  'package_corrupt',
  'package_path_escape',
  'unsupported_operation',
  'hub_unauthorized',
  'hub_rate_limited',
  'download_failed',
  'checksum_mismatch',
  'cache_unwritable',
  'disk_full',
  'engine_unavailable',
  'compile_failed',
  'load_failed',
  'prediction_failed',
  'invalid_output',
  'listen_failed',
  'server_failed',
  'forbidden',
  'host_crashed',
  'busy',
  'aborted',
  'closed',
  'internal',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** Facts behind a message, for programs: counts, limits, paths. Plain data, so it can cross threads. */
export type ErrorDetails = Readonly<Record<string, unknown>>;

/** The one error class. Its message names the cause and the remedy. */
export class KevError extends Error {
  override readonly name = 'KevError';
  readonly code: ErrorCode;
  readonly details: ErrorDetails;

  constructor(code: ErrorCode, message: string, options: { details?: ErrorDetails; cause?: unknown } = {}) {
    super(message, 'cause' in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.details = options.details ?? {};
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node system error, such as ENOENT. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Anything that is not already a KevError is a fault of ours. */
export function asKevError(error: unknown): KevError {
  if (error instanceof KevError) return error;
  return new KevError('internal', `unexpected failure (${messageOf(error)}); please report it`, { cause: error });
}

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

/** Faults of one row. Any other would fail the rows after it too, and stops the run. */
const ROW_FAULTS: readonly ErrorCode[] = [
  'invalid_json',
  'invalid_request',
  'invalid_table',
  'invalid_label',
  'limit_exceeded',
  'state_too_long',
  'branch_too_long',
  'too_many_options',
  'invalid_output',
];

/** Returns a row's own fault, and throws any other. */
export function asRowFault(error: unknown): KevError {
  if (error instanceof KevError && ROW_FAULTS.includes(error.code)) return error;
  throw error;
}

/** For work whose failure needs no explanation, such as reading a file that may not be there. */
export function orUndefined<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** The result, or the row's own fault. */
export function attempt<Result>(read: () => Result): Result | KevError {
  try {
    return read();
  } catch (error) {
    return asRowFault(error);
  }
}

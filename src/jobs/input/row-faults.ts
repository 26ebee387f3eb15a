import { type ErrorCode, KevError } from '../../core/errors.js';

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

export function attempt<Result>(read: () => Result): Result | KevError {
  try {
    return read();
  } catch (error) {
    return asRowFault(error);
  }
}

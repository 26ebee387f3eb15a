import { asKevError, type ErrorCode, type ErrorDetails, KevError } from '../core/errors.js';

/** An error with the status and headers that it is answered with. Each protocol gives it a body of its own. */
export interface Failure {
  readonly status: number;
  readonly code: ErrorCode;
  readonly message: string;
  readonly details: ErrorDetails;
  readonly headers: Readonly<Record<string, string>>;
}

/** nginx's status for a client that left. It is only ever logged and counted. */
export const CLIENT_LEFT = 499;

const STATUSES: Partial<Record<ErrorCode, number>> = {
  forbidden: 403,
  invalid_option: 422,
  invalid_encoding: 422,
  invalid_json: 422,
  invalid_request: 422,
  invalid_question_set: 422,
  invalid_table: 422,
  invalid_label: 422,
  limit_exceeded: 422,
  state_too_long: 422,
  branch_too_long: 422,
  too_many_options: 422,
  aborted: CLIENT_LEFT,
  busy: 503,
  closed: 503,
};

const HOW_TO_SET_OVERFLOW = ' (here, overflow is set by ?overflow= in the URL, or by KEV_TRUNCATE_STATES=1)';

/** An error whose status does not follow from its code. */
export function httpError(status: number, code: ErrorCode, message: string, details: ErrorDetails = {}): KevError {
  return new KevError(code, message, { details: { ...details, status } });
}

export function overLimit(status: number, limit: string, maximum: number, message: string): KevError {
  return httpError(status, 'limit_exceeded', message, { limit, maximum });
}

export function failureOf(error: unknown): Failure {
  const { code, message, details } = asKevError(error);
  const usual = details.limit === 'requestBytes' ? 413 : (STATUSES[code] ?? 500);
  const status = (details.status as number | undefined) ?? usual;
  const headers = { ...(details.headers as Failure['headers']), ...(status === 503 && { 'retry-after': '1' }) };
  // An error that has a status was made from a failure, and has the hint already.
  const hint = code === 'state_too_long' && details.status === undefined ? HOW_TO_SET_OVERFLOW : '';
  return { status, code, message: message + hint, details, headers };
}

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

const LIBRARY_REMEDY = /set overflow to "scan" to read all of it or "truncate"(?=[^"]*$)/;
const SERVER_REMEDY = 'add ?overflow=scan to the URL to read all of it, or start the server with KEV_TRUNCATE_STATES=1';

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
  // The library's remedy is an option that a client sets in another way.
  const worded = code === 'state_too_long' ? message.replace(LIBRARY_REMEDY, SERVER_REMEDY) : message;
  return { status, code, message: worded, details, headers };
}

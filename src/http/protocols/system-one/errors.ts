import type { RequestIssue } from '../../../core/request-schema.js';
import type { FieldPath } from '../../../core/wording.js';
import type { Failure } from '../../failure.js';
import { HTTP_LIMITS } from '../../limits.js';

/** Kev's `detail`, with the whole message in `error`, which the SDKs show first and ollama's client shows alone. */
export function errorFields(failure: Failure, requestText?: string): object {
  return { detail: detailOf(failure, requestText), error: failure.message, code: failure.code };
}

/** A list in FastAPI's form for a fault in the JSON or its schema, and a string for any other. */
function detailOf({ code, message, details }: Failure, requestText: string | undefined): unknown {
  if (code === 'invalid_json') return [{ type: 'json_invalid', loc: ['body', details.offset], msg: message }];
  const issues = details.issues as RequestIssue[] | undefined;
  if (!issues) return details.detail ?? message;
  const sent = parsedIfSmall(requestText);
  return issues.map(({ path, message: msg }) =>
    lacks(sent, path)
      ? { type: 'missing', loc: ['body', ...path], msg: 'Field required' }
      : { type: 'value_error', loc: ['body', ...path], msg },
  );
}

/** A finer type of issue is not worth a long parse on the main thread. */
function parsedIfSmall(text = ''): unknown {
  try {
    return text.length <= HTTP_LIMITS.smallBodyBytes ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function lacks(value: unknown, [step, ...rest]: FieldPath): boolean {
  if (step === undefined || typeof value !== 'object' || value === null) return false;
  return !Object.hasOwn(value, step) || lacks((value as Record<string, unknown>)[step], rest);
}

import { parseJson } from '../../core/json/parse.js';
import { JsonNumber, type JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { DEFAULT_MODEL } from '../../core/options.js';
import type { StateRow } from '../rows/call.js';
import { dig, toJson } from '../rows/json.js';

// The `request` of a log line, as JSON. States can be large, so these run in the decoding worker.

export function describeRows(rows: readonly (StateRow | undefined)[]): (string | undefined)[] {
  return rows.map((row) => row && describe(parseJson(row.state), row.isTable));
}

/** For a System One request, which may be of any shape. */
export function describeRequest(json: string): { model: string; request: string | undefined } {
  const body = parseJson(json);
  const [model, state] = [dig(body, 'model'), body instanceof Map ? body.get('state') : undefined];
  return {
    model: typeof model === 'string' ? model : DEFAULT_MODEL,
    request: state === undefined ? undefined : describe(state),
  };
}

function describe(state: JsonValue, isTable = false): string {
  const elements = state instanceof Map ? state : undefined;
  if (isTable)
    return writeJson(toJson({ dataType: 'tabular', instance: [...(state as JsonValue[]).values()], elements }));
  const dataType = typeof state === 'string' ? 'text' : state instanceof JsonNumber ? 'number' : 'json';
  return writeJson(toJson({ dataType, instance: state, elements }));
}

import { KevError } from '../../../core/errors.js';
import { parseJson } from '../../../core/json/parse.js';
import { JsonNumber, type JsonObject, type JsonValue } from '../../../core/json/value.js';
import { writeJson } from '../../../core/json/write.js';
import type { ServedSet, SetQuestions } from '../../../core/named-sets.js';
import { quote } from '../../../core/wording.js';
import {
  type Config,
  checkQuestions,
  checkRowCount,
  type OpenUpload,
  type RowCall,
  readConfig,
  type StateRow,
} from '../../rows/call.js';
import { base64Text, dig, invalidAt, objectAt, textAt, toJson, withWholeNumbers } from '../../rows/json.js';
import { setNamed } from '../../rows/sets.js';
import { namedRows, unnamedRow, valueRow } from '../../rows/states.js';
import {
  type Encoding,
  type Meta,
  type Payload,
  parseBody,
  payloadOf,
  readMeta,
  readTable,
  type Table,
} from './message.js';

export type Step = 'predict' | 'route' | 'transform';

export interface SeldonCall extends RowCall {
  readonly meta: Meta;
  readonly payload: Payload;
  /** The payload as it came, for a transformer to pass on. */
  readonly payloadJson: string;
  /** Of a `data` payload. */
  readonly encoding: Encoding | undefined;
  /** A router's choice when it is not confident enough. */
  readonly fallback: number;
}

const CONFIG = ['meta', 'tags', 'kev'];
const NO_CHILD = -2;

/** `puid` is for a message that has none. */
export function readSeldon({
  bytes,
  set: named,
  sets,
  step,
  puid,
}: OpenUpload & { step: Step; puid: string }): SeldonCall {
  const message = objectAt(parseBody(bytes), []);
  const meta = readMeta(message, []);
  const given = objectAt(withWholeNumbers(dig(message, ...CONFIG) ?? null), CONFIG, new Map());
  const set = setNamed(sets, textAt(given.get('set'), [...CONFIG, 'set'], named.name));
  const payload = payloadOf(message, []);
  const sent = message.get(payload) as JsonValue;
  const payloadJson = step === 'transform' ? writeJson(sent) : '';
  const value = withWholeNumbers(sent);
  const table = payload === 'data' ? readTable(value, [payload]) : undefined;
  const rows = table ? tableRows(table, set) : [valueRow(stateOf(payload, value), set)];
  const config = readConfig(set, given, CONFIG, message);
  checkQuestions({ config, rows }, 'as a JSON string in meta.tags.kev.questions');
  const id = meta.puid || puid;
  return {
    id,
    rows,
    config: step === 'route' ? { ...config, questions: routingQuestion(config, set) } : config,
    meta: { ...meta, puid: id },
    payload,
    payloadJson,
    encoding: table?.encoding,
    fallback: set.route?.fallback ?? NO_CHILD,
  };
}

function stateOf(payload: Payload, value: JsonValue): JsonValue {
  if (payload === 'jsonData') return value;
  const text = textAt(value, [payload]);
  return payload === 'binData' ? base64Text(text, payload) : text;
}

function tableRows({ names, items }: Table, set: ServedSet): StateRow[] {
  // A flat list is one row if it has several names, or if it is features. Otherwise it is a list of states.
  const isFeatures = names.length === 0 && items.some((item) => item instanceof JsonNumber);
  const rows = !items.some(Array.isArray) && items.length > 0 && (names.length > 1 || isFeatures) ? [items] : items;
  checkRowCount(rows.length);
  if (names.length === 0) return rows.map((row) => (Array.isArray(row) ? unnamedRow(row, set) : valueRow(row, set)));
  const table = rows.map((row, index) => {
    const cells = Array.isArray(row) ? row : [row];
    if (cells.length === names.length) return cells;
    throw invalidAt(['data'], `has ${names.length} names but ${cells.length} values in row ${index}; make them agree`);
  });
  return namedRows(names, table, set);
}

/** A router asks only this one: the one that the set names, or else the only choice, or else the only question. */
function routingQuestion(config: Config, { route }: ServedSet): SetQuestions {
  const { json, rendered } = config.questions as SetQuestions;
  const choices = rendered.filter(({ type }) => type === 'choice');
  const candidates = [rendered.filter(({ id }) => id === route?.question), choices, rendered];
  const only = candidates.find((found) => found.length === 1)?.[0];
  if (only) return { json: writeJson(new Map([[only.id, dig(parseJson(json), only.id) ?? null]])), rendered: [only] };
  const message = `the model ${quote(config.set)} has several questions to route by; name one in its set's "route"`;
  throw new KevError('invalid_request', message);
}

/** The id of the reply that the feedback is about, and the feedback as JSON. */
export function readSeldonFeedback(bytes: Uint8Array): { puid: string; json: string } {
  const feedback: JsonObject = objectAt(parseBody(bytes), []);
  // Protobuf's JSON leaves out a reward of 0.
  const reward = dig(feedback, 'reward') ?? 0;
  if (reward !== 0 && !(reward instanceof JsonNumber)) throw invalidAt(['reward'], 'must be a number');
  const [request, response, truth] = ['request', 'response', 'truth'].map((name) => dig(feedback, name));
  return {
    puid: textAt(dig(response, 'meta', 'puid') ?? dig(request, 'meta', 'puid'), ['response', 'meta', 'puid'], ''),
    json: writeJson(toJson({ reward, truth, request, response })),
  };
}

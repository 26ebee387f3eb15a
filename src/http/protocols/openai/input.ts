import type { JsonObject, JsonValue } from '../../../core/json/value.js';
import { type FieldPath, quote } from '../../../core/wording.js';
import { dig, invalidAt, objectAt, textAt } from '../../rows/json.js';

/** The field that holds each kind of part's content. */
const PART_FIELDS = new Map([
  ['input_text', 'text'],
  ['output_text', 'text'],
  ['refusal', 'refusal'],
  ['input_json', 'data'],
]);

/** The fields of each kind of tool item that say something to the model. */
const TOOL_FIELDS = new Map([
  ['function_call', ['name', 'arguments']],
  ['custom_tool_call', ['name', 'input']],
  ['function_call_output', ['output']],
  ['custom_tool_call_output', ['output']],
]);

/** A text, or a lone user message's content, is the state. A conversation is a list of its turns. */
export function stateOf(input: JsonValue | undefined): JsonValue {
  if (typeof input === 'string') return input;
  if (!Array.isArray(input) || input.length === 0) throw invalidAt(['input'], 'must be a string or a list of messages');
  const turns = input.map((item, index) => turnOf(objectAt(item, ['input', index]), ['input', index]));
  const [only] = turns;
  return turns.length === 1 && only?.get('role') === 'user' ? (only.get('content') ?? null) : turns;
}

function turnOf(item: JsonObject, path: FieldPath): JsonObject {
  const type = textAt(item.get('type'), [...path, 'type'], 'message');
  const names = type === 'message' ? ['role', 'content'] : TOOL_FIELDS.get(type);
  if (!names) throw invalidAt([...path, 'type'], `is ${quote(type)}; send messages, tool calls and their outputs`);
  const fields = names.map((name): [string, JsonValue] => [name, contentOf(item.get(name), [...path, name])]);
  return new Map(type === 'message' ? fields : [['type', type], ...fields]);
}

/** A string, or a list of parts. Texts are joined by line breaks, and JSON stays JSON. */
export function contentOf(content: JsonValue | undefined, path: FieldPath): JsonValue {
  if (!Array.isArray(content)) return textAt(content, path);
  const parts = content.map((part, index) => {
    const type = textAt(dig(part, 'type'), [...path, index, 'type']);
    const field = PART_FIELDS.get(type);
    if (!field) throw invalidAt([...path, index], `is ${quote(type)}; this server reads only text and JSON`);
    const value = dig(part, field);
    return field === 'data' && value !== undefined ? value : textAt(value, [...path, index, field]);
  });
  if (parts.every((part) => typeof part === 'string')) return parts.join('\n');
  return parts.length === 1 ? (parts[0] ?? null) : parts;
}

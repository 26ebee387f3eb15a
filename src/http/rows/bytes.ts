import { isUtf8 } from 'node:buffer';
import { KevError } from '../../core/errors.js';

/** `place` names the bytes in the error. A byte order mark is no part of the text. */
export function utf8Text(bytes: Uint8Array, place: string): string {
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  throw new KevError('invalid_encoding', `${place} is not valid UTF-8; this server reads only text, so send UTF-8`);
}

export function base64Text(base64: string, place: string): string {
  const digits = base64.replace(/\s/g, '').replace(/={1,2}$/, '');
  if (!/[^\w+/-]/.test(digits) && digits.length % 4 !== 1) return utf8Text(Buffer.from(digits, 'base64'), place);
  throw new KevError('invalid_request', `${place} is not base64; encode it, or send the text as a string`);
}

import { KevError } from './errors.js';

export interface DecodedText {
  readonly text: string;
  /** Set when the bytes did not say which encoding they are in, so the caller can tell the user. */
  readonly assumed?: 'Windows-1252';
}

const UTF8_SEQUENCE = /[^\0-\x7f\ufffd]/;

/** Bytes as people save them: UTF-8, UTF-16 or Windows-1252, with or without a byte order mark. */
export function decodeText(bytes: Uint8Array): DecodedText {
  const wide = wideEncodingOf(bytes);
  if (wide === 'utf-32') throw invalidEncoding('is UTF-32');
  try {
    return { text: new TextDecoder(wide ?? 'utf-8', { fatal: true }).decode(bytes) };
  } catch {
    if (wide) throw invalidEncoding('starts as UTF-16 but is cut or damaged');
  }
  const lossy = new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
  if (UTF8_SEQUENCE.test(lossy)) {
    const line = lossy.slice(0, lossy.indexOf('\ufffd')).split('\n').length;
    throw invalidEncoding(`mixes UTF-8 with another encoding, first on line ${line}`);
  }
  // Without `stream`, some Node versions decode this as Latin-1 and lose curly quotes and the euro sign.
  return { text: new TextDecoder('windows-1252').decode(bytes, { stream: true }), assumed: 'Windows-1252' };
}

function wideEncodingOf([first, second, third, fourth]: Uint8Array): 'utf-16le' | 'utf-16be' | 'utf-32' | undefined {
  if ((first === 0 && second === 0) || (third === 0 && fourth === 0)) return 'utf-32';
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return undefined;
}

function invalidEncoding(problem: string): KevError {
  return new KevError('invalid_encoding', `the text ${problem}; save it as UTF-8`);
}

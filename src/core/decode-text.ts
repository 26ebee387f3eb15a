import { KevError } from './errors.js';

export interface DecodedText {
  readonly text: string;
  /** Set when the bytes did not say which encoding they are in, so the caller can tell the user. */
  readonly assumed?: 'Windows-1252';
}

const UTF8_SEQUENCE = /[^\0-\x7f\ufffd]/;
const SIGNATURE_BYTES = 4;
const NO_BYTES = new Uint8Array(0);

/** Files that people mistake for text, by their first bytes. */
const NOT_TEXT: readonly (readonly [signature: readonly number[], problem: string])[] = [
  [[0x50, 0x4b, 0x03, 0x04], 'a workbook or zip archive, not text; save the sheet as CSV'],
  [[0xd0, 0xcf, 0x11, 0xe0], 'an Office document, not text; save the sheet as CSV'],
  [[0x1f, 0x8b], 'compressed with gzip; unpack it, or pipe it in from gunzip -c'],
];

/** Bytes as people save them: UTF-8, UTF-16 or Windows-1252, with or without a byte order mark. */
export function decodeText(bytes: Uint8Array): DecodedText {
  const decoder = new ChunkDecoder();
  const text = decoder.push(bytes) + decoder.end();
  return decoder.assumed ? { text, assumed: decoder.assumed } : { text };
}

/** `decodeText` for bytes that come in pieces. Where the pieces end does not change the text. */
export class ChunkDecoder {
  assumed: DecodedText['assumed'];
  /** Whether the bytes so far are anything but unmarked UTF-8. */
  isMarkedOrLegacy = false;
  private held: Uint8Array = NO_BYTES;
  private hasStarted = false;
  private wide: InstanceType<typeof TextDecoder> | undefined;
  private hasUtf8 = false;
  private line = 1;
  private firstLegacyLine: number | undefined;

  push(chunk: Uint8Array): string {
    const bytes = this.held.length === 0 ? chunk : joined(this.held, chunk);
    if (this.hasStarted || bytes.length >= SIGNATURE_BYTES) return this.decode(bytes, true);
    this.held = bytes;
    return '';
  }

  end(): string {
    return this.decode(this.held, false);
  }

  private decode(bytes: Uint8Array, hasMore: boolean): string {
    const isStart = !this.hasStarted;
    if (isStart) this.start(bytes);
    const whole = hasMore && !this.wide ? lengthOfWholeCharacters(bytes) : bytes.length;
    this.held = bytes.subarray(whole);
    if (this.wide) {
      try {
        return this.wide.decode(bytes, { stream: hasMore });
      } catch {
        throw invalidEncoding('starts as UTF-16 but is cut or damaged');
      }
    }
    const text = this.decodeNarrow(bytes.subarray(0, whole));
    if (!isStart || !text.startsWith('\ufeff')) return text;
    this.isMarkedOrLegacy = true;
    return text.slice(1);
  }

  private start(bytes: Uint8Array): void {
    this.hasStarted = true;
    const binary = NOT_TEXT.find(([signature]) => signature.every((byte, index) => bytes[index] === byte));
    if (binary) throw new KevError('invalid_encoding', `the file is ${binary[1]}`);
    const encoding = wideEncodingOf(bytes);
    if (encoding === 'utf-32') throw invalidEncoding('is UTF-32');
    if (encoding) this.wide = new TextDecoder(encoding, { fatal: true });
    this.isMarkedOrLegacy = encoding !== undefined;
  }

  private decodeNarrow(bytes: Uint8Array): string {
    const lossy = new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
    const isLegacy = lossy.includes('\ufffd') && !isUtf8(bytes);
    this.hasUtf8 ||= UTF8_SEQUENCE.test(lossy) || (!isLegacy && lossy.includes('\ufffd'));
    if (isLegacy) this.firstLegacyLine ??= this.line + lineBreaksIn(lossy.slice(0, lossy.indexOf('\ufffd')));
    this.line += lineBreaksIn(lossy);
    if (this.hasUtf8 && this.firstLegacyLine !== undefined) {
      throw invalidEncoding(`mixes UTF-8 with another encoding, first on line ${this.firstLegacyLine}`);
    }
    if (!isLegacy) return lossy;
    this.assumed = 'Windows-1252';
    this.isMarkedOrLegacy = true;
    // Without `stream`, some Node versions decode this as Latin-1 and lose curly quotes and the euro sign.
    return new TextDecoder('windows-1252').decode(bytes, { stream: true });
  }
}

function joined(first: Uint8Array, second: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(first.length + second.length);
  bytes.set(first);
  bytes.set(second, first.length);
  return bytes;
}

/** Leaves out a UTF-8 sequence that the next chunk may finish. */
function lengthOfWholeCharacters(bytes: Uint8Array): number {
  for (let back = 1; back <= 3; back++) {
    const byte = bytes.at(-back) ?? 0;
    if (byte < 0x80) break;
    const sequenceLength = Math.clz32(~(byte << 24));
    if (sequenceLength > 1) return sequenceLength > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

function lineBreaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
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

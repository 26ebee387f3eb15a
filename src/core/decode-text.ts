import { detect } from 'chardet';
import { KevError } from './errors.js';

// The one place where bytes become text. chardet names their encoding, and TextDecoder decodes them.

/** chardet reads about a megabyte a second, so it is shown only this much around the first byte that is not ASCII. */
const SAMPLE = { before: 256, after: 2048 };
/** chardet ranks UTF-8 below Windows-1252 until it has seen four characters beyond ASCII, so the sample is repeated. */
const COPIES = 4;
/** It knows UTF-16 by the zeros among this many first bytes, which may all be ASCII. */
const UTF16_START = 30;

export interface DecodedText {
  readonly text: string;
  /** The code page that chardet chose, if the bytes are not Unicode, so that the caller can tell the user. */
  readonly assumed?: string | undefined;
}

export function decodeText(bytes: Uint8Array, encoding?: string): DecodedText {
  const decoder = new ChunkDecoder(encoding);
  return { text: decoder.decode(bytes, false), assumed: decoder.assumed };
}

/** `decodeText` for bytes that come in pieces. */
export class ChunkDecoder {
  private decoder: InstanceType<typeof TextDecoder> | undefined;
  private passed = 0;
  private held: Uint8Array = new Uint8Array(0);

  constructor(private readonly given?: string) {}

  /** Undefined while all has been ASCII, which says nothing of what follows. */
  get encoding(): string | undefined {
    return this.decoder?.encoding;
  }

  get assumed(): string | undefined {
    return this.given || this.encoding?.startsWith('utf') ? undefined : this.encoding;
  }

  decode(chunk: Uint8Array, hasMore: boolean): string {
    let bytes = chunk;
    if (!this.decoder && !this.given) {
      if (this.held.length > 0) bytes = Buffer.concat([this.held, chunk]);
      const first = bytes.findIndex((byte, at) => byte > 0x7f || (byte === 0 && this.passed + at < UTF16_START));
      if (first < 0) {
        this.passed += bytes.length;
        return new TextDecoder().decode(bytes);
      }
      this.held = bytes;
      const isShort = bytes.length <= first + SAMPLE.after;
      // The line is of no use before it ends, and the rest of it helps chardet.
      if (hasMore && isShort && !bytes.includes(0x0a, first)) return '';
      const sample = bytes.subarray(Math.max(0, first - SAMPLE.before), first + SAMPLE.after);
      // A chunk or the sample may end inside a character, which chardet would count against UTF-8.
      const end =
        (hasMore || !isShort) && Number(sample.at(-1)) > 0x7f
          ? sample.findLastIndex((byte) => byte >= 0xc0)
          : undefined;
      this.decoder = decoderOf(encodingOf(sample.subarray(0, end)));
    }
    this.decoder ??= decoderOf(this.given as string);
    try {
      // Without `stream`, some Node versions decode Windows-1252 as Latin-1, and lose curly quotes and the euro sign.
      return this.decoder.decode(bytes, { stream: true }) + (hasMore ? '' : this.decoder.decode());
    } catch {
      throw new KevError('invalid_encoding', `the text is not valid ${this.encoding} throughout; save it as UTF-8`);
    }
  }
}

export function encodingOf(sample: Uint8Array): string {
  return String(detect(Buffer.concat(Array(COPIES).fill(sample)))).toLowerCase();
}

function decoderOf(encoding: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    throw new KevError('invalid_encoding', `the text seems to be ${encoding}; save it as UTF-8`);
  }
}

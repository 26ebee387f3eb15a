import { crc32 } from 'node:zlib';
import { Parser } from 'htmlparser2';
import { type Entry, fromBufferPromise, type ZipFile } from 'yauzl';
import { KevError, messageOf } from '../../core/errors.js';
import { limitExceeded } from '../../core/limits.js';
import { oneLine } from '../../core/wording.js';
import { readAtMost } from '../../files/user-files.js';
import { type Bytes, checkUnpackedSize } from '../bytes.js';

/** For the file, and for each part that is held in memory. A sheet is not held. */
const HELD_BYTES = 256 * 2 ** 20;
const MOST_DEPTH = 64;

/** Names come without their namespace prefixes. */
export interface XmlHandler {
  open(tag: string, attributes: Readonly<Record<string, string | undefined>>): void;
  text?(text: string): void;
  close?(tag: string): void;
}

/** A zip file of XML parts. Its index is at its end, so it is read whole. */
export class Archive {
  static async open({ name, chunks }: Pick<Bytes, 'name' | 'chunks'>): Promise<Archive> {
    const bytes = await readAtMost(chunks, HELD_BYTES);
    if (!bytes) throw tooLarge(name);
    try {
      const zip = await fromBufferPromise(bytes, { lazyEntries: true });
      const parts = new Map<string, Entry>();
      for await (const entry of zip.eachEntry()) parts.set(entry.fileName.toLowerCase(), entry);
      return new Archive(name, zip, parts);
    } catch (error) {
      throw damaged(name, error);
    }
  }

  private constructor(
    readonly name: string,
    private readonly zip: ZipFile,
    private readonly parts: ReadonlyMap<string, Entry>,
  ) {}

  has(path: string): boolean {
    return this.parts.has(path.toLowerCase());
  }

  /** For a part whose content the handler keeps. */
  async read(path: string, handler: XmlHandler): Promise<void> {
    if (this.entry(path).uncompressedSize > HELD_BYTES) throw tooLarge(`${path} in ${this.name}`);
    for await (const _ of this.stream(path, handler));
  }

  /** Yields whenever the handler has had another piece of the part. */
  async *stream(path: string, handler: XmlHandler): AsyncGenerator<void> {
    const entry = this.entry(path);
    // yauzl holds a part to the size that it declares.
    checkUnpackedSize(this.name, entry.compressedSize, entry.uncompressedSize);
    const [parser, decoder] = [xmlParser(handler), new TextDecoder('utf-8', { fatal: true })];
    let checksum = 0;
    try {
      for await (const chunk of await this.zip.openReadStreamPromise(entry)) {
        checksum = crc32(chunk, checksum);
        parser.write(decoder.decode(chunk, { stream: true }));
        yield;
      }
      if (checksum !== entry.crc32) throw new Error(`${path} fails its checksum`);
      if (!parser.isWhole()) throw new Error(`${path} ends early`);
    } catch (error) {
      throw damaged(this.name, error);
    }
  }

  private entry(path: string): Entry {
    const entry = this.parts.get(path.toLowerCase());
    if (!entry) throw damaged(this.name, `${path} is missing`);
    return entry;
  }
}

function xmlParser(handler: XmlHandler) {
  const local = (name: string): string => name.slice(name.indexOf(':') + 1);
  let depth = 0;
  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        if (++depth > MOST_DEPTH) throw new Error('its XML is nested too deeply');
        for (const name in attributes) if (name.includes(':')) attributes[local(name)] ??= attributes[name] as string;
        handler.open(local(tag), attributes);
      },
      ontext: (text) => handler.text?.(text),
      onclosetag(tag) {
        depth--;
        handler.close?.(local(tag));
      },
    },
    { xmlMode: true },
  );
  return { write: (xml: string) => parser.write(xml), isWhole: () => depth === 0 };
}

function damaged(name: string, cause: unknown): KevError {
  if (cause instanceof KevError) return cause;
  const message = `${name} is a damaged workbook (${oneLine(messageOf(cause))}); save it again, as .xlsx or CSV`;
  return new KevError('invalid_table', message, { cause });
}

function tooLarge(name: string): KevError {
  const message = `${name} is over the ${HELD_BYTES / 2 ** 20} MiB limit for a workbook; save the sheet as CSV`;
  return limitExceeded('workbookBytes', HELD_BYTES, message);
}

import { isAscii, isUtf8 } from 'node:buffer';
import { ChunkDecoder } from '../core/decode-text.js';
import { KevError, messageOf } from '../core/errors.js';
import { quote } from '../core/wording.js';
import type { Notify } from './row.js';

/** What Windows and Python call encodings that TextDecoder knows by other names. */
const ALIASES: Readonly<Record<string, string>> = {
  cp874: 'windows-874',
  cp932: 'shift_jis',
  cp936: 'gbk',
  cp949: 'euc-kr',
  cp950: 'big5',
  'latin-1': 'windows-1252',
  'mac-roman': 'macintosh',
  macroman: 'macintosh',
  'utf-8-sig': 'utf-8',
};

const BYTE_ORDER_MARK = /^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)/;

/** Outside ASCII, and not the punctuation of any Western text. */
const HIGH = '[^\\0-\\x7f\\xa0‘’“”«»–—…•€£°]';
const HIGH_CHARACTERS = new RegExp(HIGH, 'g');
/** What other code pages look like when they are read as Windows-1252. */
const GARBLED = new RegExp(
  [
    `(${HIGH})(?!\\1\\1)${HIGH}{2,}`, // Another script: whole words of accents and signs.
    '[\\x81\\x8d\\x8f\\x90\\x9d]', // No character of this code page.
    '(?<=[a-zß-ÿ])(?:[À-ÖØ-ÞŠŽŸ]|(?<!m)[³¹])', // A capital or a raised digit where a small letter belongs.
    '(?<=[A-Za-zß-ÿ])[¡-©¯±¶¸¼-¿‚ƒ„†‡ˆ‰˜](?=[A-Za-zß-ÿ])', // A sign inside a word.
    'ø[íáè]|è[aeiouí]|(?<=[a-z])ì(?=[a-zß-ÿ])|(?<=[a-z]{2})[ýþ](?![aoöójpst])', // Slavic and Turkish letters.
  ].join('|'),
  'g',
);
const MOST_GARBLED = { characters: 1, share: 0.15 };

/** The standard name of what `--encoding` names. */
export function encodingNamed(label: string): string {
  const hyphenated = label.toLowerCase().replaceAll('_', '-');
  try {
    return new TextDecoder(ALIASES[hyphenated] ?? hyphenated).encoding;
  } catch {
    const message = `--encoding ${quote(label)} is not known; use a name such as windows-1251, shift_jis or gbk, or save the file as UTF-8`;
    throw new KevError('invalid_option', message);
  }
}

/** Turns a file's bytes into text: by a byte order mark, else by `--encoding`, else by a guess that it can doubt. */
export class TextReader {
  private readonly guesser = new ChunkDecoder();
  private readonly given: InstanceType<typeof TextDecoder> | undefined;
  private readonly found = { high: 0, garbled: 0, example: '' };
  private hasPassedAscii = false;

  constructor(
    private readonly name: string,
    head: string,
    encoding: string | undefined,
    private readonly notify?: Notify,
  ) {
    if (encoding && !BYTE_ORDER_MARK.test(head)) this.given = new TextDecoder(encoding, { fatal: true });
  }

  /** Whether the bytes so far are anything but unmarked UTF-8. */
  get isMarkedOrLegacy(): boolean {
    return this.given ? this.given.encoding !== 'utf-8' : this.guesser.isMarkedOrLegacy;
  }

  /** With no chunk, the bytes have ended. */
  read(chunk?: Buffer): string {
    if (this.given) return this.readAs(this.given, chunk);
    const wasGuessing = this.guesser.assumed;
    const text = this.guess(chunk);
    if (!this.guesser.assumed) return text;
    if (!wasGuessing) {
      this.notify?.(`${this.name} is not UTF-8, so it was read as ${this.guesser.assumed}; --encoding names another`);
    }
    this.found.high += text.match(HIGH_CHARACTERS)?.length ?? 0;
    for (const { 0: run, index } of text.matchAll(GARBLED)) {
      this.found.garbled += run.length;
      this.found.example ||= wordsAt(text, index);
    }
    return text;
  }

  /** Refuses a guess that has given no plausible text so far. */
  checkGuess(): void {
    const { high, garbled, example } = this.found;
    if (garbled <= Math.max(MOST_GARBLED.characters, MOST_GARBLED.share * high)) return;
    const message = `${this.name} is not UTF-8, and as Windows-1252 it reads ${quote(example)}; name its code page, as in --encoding windows-1251, or save it as UTF-8`;
    throw new KevError('invalid_encoding', message);
  }

  private guess(chunk: Buffer | undefined): string {
    try {
      return chunk ? this.guesser.push(chunk) : this.guesser.end();
    } catch (error) {
      // Other code pages often hold what looks like UTF-8.
      throw new KevError('invalid_encoding', `${messageOf(error)}, or name its code page with --encoding`);
    }
  }

  private readAs(decoder: InstanceType<typeof TextDecoder>, chunk: Buffer | undefined): string {
    if (chunk && !this.hasPassedAscii && !isAscii(chunk)) {
      this.hasPassedAscii = true;
      if (isUtf8(chunk) && !decoder.encoding.startsWith('utf')) {
        this.notify?.(
          `warning: ${this.name} looks like UTF-8, but was read as ${decoder.encoding}, as --encoding says`,
        );
      }
    }
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new KevError('invalid_encoding', `${this.name} is not valid ${decoder.encoding}; give another --encoding`);
    }
  }
}

function wordsAt(text: string, index: number): string {
  const before = /\S*$/.exec(text.slice(Math.max(0, index - 12), index))?.[0];
  return `${before}${text.slice(index, index + 24).split(/[\r\n]/)[0]}`;
}

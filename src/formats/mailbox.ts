import { compile } from 'html-to-text';
import PostalMime, { decodeWords, type Email } from 'postal-mime';
import { decodeText } from '../core/decode-text.js';
import { KevError, messageOf } from '../core/errors.js';
import { LIMITS, limitExceeded } from '../core/limits.js';
import { folded } from '../core/names.js';
import { counted, oneLine } from '../core/wording.js';
import { namesSought } from './columns.js';
import { isBlank, type Line, readLines, rowTooLarge, SAMPLE_CHARACTERS, SAMPLE_LINES } from './lines.js';
import { HEADER_LINE, isEnvelope } from './mail-start.js';
import { charactersIn, type TableRecord } from './records.js';
import { Replay } from './replay.js';
import type { InputOptions, Notify, Rows } from './row.js';
import type { Source } from './source.js';
import { rowsUnder } from './table-rows.js';

const COLUMNS = ['subject', 'from', 'date', 'body'];
/** With its attachments. Mail services stop at about half of this. */
const MESSAGE_BYTES = 128 * 2 ** 20;
const LEAST_SHARED_WORDS = 0.75;
/** A plain part of up to so many characters may stand in for HTML of at least so many words. */
const STAND_IN = { characters: 300, htmlWords: 4 };
/** Thunderbird's for local and IMAP folders, and Evolution's. */
const DELETED_BITS = [
  [/^X-Mozilla-Status: *(\w{4}) *$/im, 0x0008],
  [/^X-Mozilla-Status2: *(\w{8}) *$/im, 0x0020_0000],
  [/^X-Evolution: *\w{8}-(\w{4})/im, 0x0002],
] as const;

const textOfHtml = compile({
  wordwrap: false,
  selectors: [
    { selector: 'a', options: { ignoreHref: true } },
    ...['img', 'title'].map((selector) => ({ selector, format: 'skip' })),
    ...['td', 'th'].map((selector) => ({ selector, format: 'block' })),
    ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
  ],
});

interface RawMessage {
  readonly line: number;
  /** Otherwise it is the whole file, whatever lines its body holds. */
  readonly isInMailbox: boolean;
  /** A character for each byte. Undefined once it is over the limit. */
  text: string | undefined;
}

/** A row for each message. Any other header that the options name, as a column or for labels, is a column too. */
export async function mailboxRows(source: Source, options: InputOptions, notify: Notify): Promise<Rows> {
  const sought = [...new Set(namesSought(options).map(folded))].filter((name) => !COLUMNS.includes(name));
  const assumed = new Set<string | undefined>([undefined]);
  /** Old mail does not say which code page it is in, and is then read as a text file is. */
  function decode(bytes: Buffer): string {
    const decoded = decodeText(bytes, options.encoding);
    if (!assumed.has(decoded.assumed))
      notify(`messages that name no charset were read as ${decoded.assumed}; --encoding names another`);
    assumed.add(decoded.assumed);
    return decoded.text;
  }
  async function* read(): AsyncGenerator<TableRecord> {
    let deleted = 0;
    for await (const message of splitMessages(source)) {
      // A message that was saved alone is wanted, whatever became of it.
      if (message.isInMailbox && isDeleted(message.text)) deleted++;
      else yield await recordOf(message, sought, decode);
    }
    if (deleted > 0) notify(`left out ${counted(deleted, 'message')} that the mail program marked as deleted`);
  }
  const all = new Replay(read());
  const count = sought.length > 0 ? SAMPLE_LINES : 1;
  const sample = await all.start((first) => first.length >= count || charactersIn(first) > SAMPLE_CHARACTERS);
  const names = [...COLUMNS, ...sought];
  const kept = names.map((_, place) => place < COLUMNS.length || sample.some(({ cells }) => cells[place]));
  const keptOf = (cells: readonly string[]): string[] => cells.filter((_, place) => kept[place]);
  async function* records(): AsyncGenerator<TableRecord> {
    for await (const record of all) yield { ...record, cells: keptOf(record.cells) };
  }
  const table = { names: keptOf(names), records: records(), sample: [], textNames: ['subject', 'body'] };
  return rowsUnder({ ...table, isGrid: true }, options, notify);
}

async function* splitMessages({ name, chunks, extension }: Source): AsyncGenerator<RawMessage> {
  async function* pieces(): AsyncGenerator<string> {
    for await (const chunk of chunks) yield chunk.toString('latin1');
  }
  let message: RawMessage | undefined;
  const add = ({ number, text, tooLong }: Line): void => {
    if (!message && !HEADER_LINE.test(text)) {
      throw new KevError(
        'invalid_table',
        `line ${number} of ${name} opens no message; give --input-format if it is not a mailbox`,
      );
    }
    message ??= { line: number, isInMailbox: extension === '.mbox', text: '' };
    const isOver = message.text === undefined || tooLong || message.text.length + text.length > MESSAGE_BYTES;
    const unescaped = message.isInMailbox ? text.replace(/^>(>*From )/, '$1') : text;
    message.text = isOver ? undefined : `${message.text}${unescaped}\n`;
  };
  // Not every writer escapes a body's "From ", so the line after it has a say.
  let opening: Line | undefined;
  let followsBlank = true;
  for await (const found of readLines(pieces())) {
    const line = message ? found : { ...found, text: found.text.replace(/^\xef\xbb\xbf/, '') };
    if (opening && HEADER_LINE.test(line.text)) {
      if (message) yield message;
      message = { line: opening.number, isInMailbox: extension !== '.eml', text: '' };
    } else if (opening) add(opening);
    const opens = isEnvelope(line.text) || (followsBlank && /^From (\S*@\S*|-|MAILER-DAEMON)?\s*$/.test(line.text));
    opening = (message ? message.isInMailbox && opens : line.text.startsWith('From ')) ? line : undefined;
    followsBlank = isBlank(line);
    if (!opening && (message || !followsBlank)) add(line);
  }
  if (opening) add(opening);
  if (message) yield message;
}

async function recordOf(
  { line, text }: RawMessage,
  headers: readonly string[],
  decode: (bytes: Buffer) => string,
): Promise<TableRecord> {
  try {
    if (text === undefined) throw messageTooLarge();
    const bytes = Buffer.from(text, 'latin1');
    const namesCharset = /\bcharset\s*=|^Content-Transfer-Encoding: *binary/im.test(text);
    const mail = await PostalMime.parse(namesCharset ? bytes : decode(bytes));
    const header = (name: string): string =>
      mail.headers.flatMap(({ key, value }) => (folded(key) === name ? decodeWords(value) : [])).join(', ');
    const cells = [mail.subject ?? '', senderOf(mail), mail.date ?? '', bodyOf(mail), ...headers.map(header)];
    if (charactersIn([{ cells }]) > LIMITS.requestBytes) throw rowTooLarge();
    return { line, id: mail.messageId, cells };
  } catch (error) {
    const problem = oneLine(messageOf(error));
    const message = error instanceof KevError ? problem : `the message cannot be read (${problem}); export it again`;
    const isLimit = error instanceof KevError && error.code === 'limit_exceeded';
    return { line, cells: [], error: isLimit ? error : new KevError('invalid_table', message) };
  }
}

function senderOf({ from }: Email): string {
  return from?.name && from.address ? `${from.name} <${from.address}>` : from?.address || from?.name || '';
}

/** The plain part, unless it lacks most of the HTML's words, as one that says "view this in a browser" does. */
function bodyOf({ text = '', html = '' }: Email): string {
  const plain = text.trim();
  if (html.length > LIMITS.requestBytes) {
    if (plain) return plain;
    throw rowTooLarge();
  }
  const shown = textOfHtml(html).trim();
  const [plainWords, shownWords] = [wordsOf(plain), [...wordsOf(shown)]];
  const shared = shownWords.filter((word) => plainWords.has(word));
  // It may also be the HTML that says little: it is mostly pictures, or only speaks of itself.
  const isNote =
    plain.length <= STAND_IN.characters && shownWords.length >= STAND_IN.htmlWords && !shownWords.includes('html');
  const mayStandIn = isNote || plain.length < shown.length || /html|browser|https?:/i.test(plain);
  return !plain || (mayStandIn && shared.length < LEAST_SHARED_WORDS * shownWords.length) ? shown : plain;
}

function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}

/** Mail programs flag a deleted message, and remove it only when the folder is compacted. */
function isDeleted(message = ''): boolean {
  const headers = message.slice(0, message.indexOf('\n\n'));
  const hasBit = ([header, bit]: readonly [RegExp, number]): boolean =>
    (Number.parseInt(header.exec(headers)?.[1] ?? '0', 16) & bit) !== 0;
  return /^X-Status: *[A-Z]*D[A-Z]* *$/m.test(headers) || DELETED_BITS.some(hasBit);
}

function messageTooLarge(): KevError {
  const message = `the message is over the limit of ${MESSAGE_BYTES / 2 ** 20} MiB, or ${LIMITS.requestBytes / 2 ** 20} MiB a line; remove its attachments`;
  return limitExceeded('messageBytes', MESSAGE_BYTES, message);
}

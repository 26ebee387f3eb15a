import { posix } from 'node:path';
import { KevError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import type { Archive, XmlHandler } from './archive.js';
import { type NumberWriter, numberWriter } from './numbers.js';

// What the sheets of an .xlsx workbook share. ECMA-376 describes the parts.

export interface Sheet {
  readonly name: string;
  readonly path: string;
  readonly isHidden: boolean;
}

export interface Book {
  readonly archive: Archive;
  readonly sheets: readonly Sheet[];
  readonly strings: readonly string[];
  /** By a cell's style. */
  readonly numberWriters: readonly NumberWriter[];
}

export async function readBook(archive: Archive): Promise<Book> {
  const path = (await linksOf(archive, '')).find(({ type }) => type === 'officeDocument')?.path ?? '';
  const links = path.endsWith('.xml') ? await linksOf(archive, path) : [];
  if (!links.some(({ type }) => type === 'worksheet')) {
    const message = `${archive.name} is a zip archive, but no .xlsx workbook; unpack it, or save the sheet as .xlsx or CSV`;
    throw new KevError('invalid_encoding', message);
  }
  const worksheets = new Map(links.filter(({ type }) => type === 'worksheet').map(({ id, path }) => [id, path]));
  const sheets: Sheet[] = [];
  let startsIn1904 = false;
  await archive.read(path, {
    open(tag, { name = '', id, state = 'visible', date1904 }) {
      if (tag === 'workbookPr') startsIn1904 ||= date1904 === '1' || date1904 === 'true';
      const sheetPath = tag === 'sheet' && worksheets.get(id);
      if (sheetPath) sheets.push({ name, path: sheetPath, isHidden: state !== 'visible' });
    },
  });
  const [strings, styles] = ['sharedStrings', 'styles'].map((wanted) => links.find(({ type }) => type === wanted));
  return {
    archive,
    sheets,
    strings: strings ? await stringsIn(archive, strings.path) : [],
    numberWriters: styles ? await numberWritersIn(archive, styles.path, startsIn1904) : [],
  };
}

/** Gathers a cell's or a shared string's text from its runs, without the readings that Japanese Excel adds. */
export class CellText implements XmlHandler {
  private gathered = '';
  private isInText = false;
  private isInReading = false;

  open(tag: string): void {
    this.isInReading ||= tag === 'rPh';
    this.isInText = (tag === 't' || tag === 'v') && !this.isInReading;
  }

  /** Stops just over a row's limit, so that its row is refused. */
  text(text: string): void {
    if (this.isInText && this.gathered.length <= 2 * LIMITS.requestBytes) this.gathered += text;
  }

  close(tag: string): void {
    this.isInText = false;
    if (tag === 'rPh') this.isInReading = false;
  }

  take(): string {
    const text = this.gathered;
    this.gathered = '';
    if (text.length > 2 * LIMITS.requestBytes) return text;
    const unescaped = text.replace(/_x([\dA-F]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
    return unescaped.replace(/\r+\n?/g, '\n');
  }
}

async function linksOf(archive: Archive, part: string) {
  const folder = posix.dirname(part);
  const path = posix.join(folder, '_rels', `${posix.basename(part)}.rels`);
  const links: { id: string | undefined; type: string; path: string }[] = [];
  if (!archive.has(path)) return links;
  await archive.read(path, {
    open(tag, { Id: id, Type: type = '', Target: target = '' }) {
      if (tag !== 'Relationship') return;
      links.push({ id, type: posix.basename(type), path: posix.resolve('/', folder, target).slice(1) });
    },
  });
  return links;
}

async function stringsIn(archive: Archive, path: string): Promise<string[]> {
  const [strings, cell] = [[] as string[], new CellText()];
  await archive.read(path, {
    open: (tag) => cell.open(tag),
    text: (text) => cell.text(text),
    close: (tag) => (tag === 'si' ? strings.push(cell.take()) : cell.close(tag)),
  });
  return strings;
}

async function numberWritersIn(archive: Archive, path: string, startsIn1904: boolean): Promise<NumberWriter[]> {
  const patterns = new Map<number, string | undefined>();
  const writers = new Map<number, NumberWriter>();
  const byStyle: NumberWriter[] = [];
  let list = '';
  await archive.read(path, {
    open(tag, { numFmtId = '0', formatCode }) {
      const id = Number(numFmtId);
      if (tag === 'numFmts' || tag === 'cellXfs') list = tag;
      if (tag === 'numFmt' && list === 'numFmts') patterns.set(id, formatCode);
      if (tag !== 'xf' || list !== 'cellXfs') return;
      if (!writers.has(id)) writers.set(id, numberWriter(patterns.get(id) ?? id, startsIn1904));
      byStyle.push(writers.get(id) as NumberWriter);
    },
    close(tag) {
      if (tag === list) list = '';
    },
  });
  return byStyle;
}

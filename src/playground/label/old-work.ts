import type { Change, ReadingSettings, View } from '../../core/playground.js';
import { unusedName } from '../form.js';
import { readLarge, readSmall, saveSmall } from '../storage.js';

// Version 0.1 of the page saved a file's rows, and labels by a hash of their text. This brings both into a sitting.

interface OldSheet {
  readonly name: string;
  readonly columns: readonly string[];
  readonly rows: readonly { readonly cells: readonly string[] }[];
  /** The place of the text column. */
  readonly column: number;
}

/** By a question's key, then by a text's hash, the name of a choice. */
type OldLabels = Record<string, Record<string, string>>;

export interface SavedFile {
  readonly name: string;
  readonly bytes: Blob | ArrayBuffer;
  readonly settings: ReadingSettings;
  /** The text column to start with. */
  readonly column?: string;
}

/** The saved rows, as a file that the server can read. */
export async function oldFile(): Promise<SavedFile | undefined> {
  const sheet = await readLarge<OldSheet>('sheet');
  if (!sheet) return undefined;
  const names: string[] = [];
  for (const name of sheet.columns) names.push(unusedName(name || 'column', names));
  const rows = sheet.rows.map(({ cells }) => Object.fromEntries(names.map((name, at) => [name, cells[at] ?? ''])));
  const bytes = new Blob([rows.map((row) => JSON.stringify(row)).join('\n')]);
  return { name: sheet.name, bytes, settings: { 'input-format': 'jsonl' }, column: names[sheet.column] };
}

/** Whether any old label belongs to one of these fields, and so is worth looking for. */
export function hasOldLabels({ fields }: View): boolean {
  const labels = readSmall<OldLabels>('labels', {});
  return fields.some(({ key }) => Object.keys(labels[key] ?? {}).length > 0);
}

/**
 * The old labels of these texts. `forget` removes them from their old place, once they are safe in the new one. The
 * others stay there until a file has their texts.
 */
export function oldLabelsOf(texts: readonly string[], { fields, setup }: View) {
  const labels = readSmall<OldLabels>('labels', {});
  const changes = texts.flatMap((text): Change[] => {
    const id = digest(text.toLowerCase().replace(/\s+/g, ' ').trim());
    const found = fields.flatMap(({ key, title }) => {
      const name = labels[key]?.[id];
      delete labels[key]?.[id];
      return name === undefined ? [] : [[title, [name]] as const];
    });
    return found.length > 0 ? [{ texts: [[setup.columns[0] as string, text]], labels: found }] : [];
  });
  return { changes, forget: () => saveSmall('labels', labels) };
}

function digest(text: string): string {
  let [first, second] = [0x811c9dc5, text.length];
  for (let at = 0; at < text.length; at++) {
    first = Math.imul(first ^ text.charCodeAt(at), 0x01000193);
    second = Math.imul(second ^ (second >>> 15) ^ text.charCodeAt(at), 0x5bd1e995);
  }
  return `${(first >>> 0).toString(36)}-${(second >>> 0).toString(36)}`;
}

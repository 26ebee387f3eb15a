import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type SavedFile, savedOr } from '../files/saved.js';
import { lookUp, type StringTable, tableOf } from './string-table.js';

// The library takes most of a second to read Qwen's vocabulary and merges into its two Maps. So their entries are saved
// as flat tables, which take the Maps' places in a tokenizer that was given neither.

/** Raise it when what is saved changes. */
const VERSION = 1;
/** A smaller file is read quickly enough. */
const LARGE_BYTES = 2 ** 20;

export interface Definition {
  readonly normalizer?: { readonly type?: string } | null;
  readonly model?: { readonly merges?: readonly unknown[] };
}

/** What is touched of the library's tokenizer. Only a BPE model has ranks. */
interface Library {
  readonly model: { tokens_to_ids: Map<string, number>; bpe_ranks?: Map<string, number>; unk_token_id?: number };
}

interface Saved {
  readonly definition: Definition;
  readonly tables?: { readonly ids: StringTable; readonly ranks: StringTable; readonly unknownId: number | undefined };
}

/** The tokenizer that `create` makes of the definition that `read` finds at `path`. */
export async function withSavedVocabulary(
  path: string,
  cacheDir: string | undefined,
  read: () => Promise<Definition>,
  create: (definition: Definition) => unknown,
): Promise<{ definition: Definition; library: unknown }> {
  const whole = (definition: Definition) => ({ definition, library: create(definition) as Library });
  const file = cacheDir === undefined ? undefined : await savedFileOf(path, cacheDir);
  if (!file) return whole(await read());

  const { definition, tables } = await savedOr(file, async () => toSave(whole(await read())));
  const { library } = whole(definition);
  if (!tables) return { definition, library };
  const { model } = library;
  // The one merge that was left in shows whether this version of the library still spells its keys in the same way.
  const [firstMerge] = model.bpe_ranks?.keys() ?? [];
  if (firstMerge === undefined || lookUp(tables.ranks, firstMerge) !== 0) return whole(await read());
  Object.assign(model, {
    tokens_to_ids: asMap(tables.ids),
    bpe_ranks: asMap(tables.ranks),
    unk_token_id: tables.unknownId,
  });
  return { definition, library };
}

function toSave({ definition, library: { model } }: { definition: Definition; library: Library }): Saved {
  if (!model.bpe_ranks) return { definition };
  const emptied = { ...definition.model, vocab: {}, merges: definition.model?.merges?.slice(0, 1) ?? [] };
  return {
    definition: { ...definition, model: emptied },
    tables: { ids: tableOf(model.tokens_to_ids), ranks: tableOf(model.bpe_ranks), unknownId: model.unk_token_id },
  };
}

function asMap(table: StringTable): Pick<Map<string, number>, 'get' | 'has'> {
  return { get: (key) => lookUp(table, key), has: (key) => lookUp(table, key) !== undefined };
}

async function savedFileOf(path: string, cacheDir: string): Promise<SavedFile | undefined> {
  const stats = await stat(path, { bigint: true }).catch(() => undefined);
  if (!stats || stats.size < LARGE_BYTES) return undefined;
  const name = createHash('sha256').update(resolve(path)).digest('hex');
  const stamp = String([VERSION, process.version, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs]);
  return { path: join(cacheDir, 'translations', 'v1', name), stamp };
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Tokenizer as BareTokenizer } from '@huggingface/tokenizers';
import { KevError, messageOf } from '../core/errors.js';
import { oneLine } from '../core/wording.js';
import { readJsonFile } from '../files/model-files.js';
import { inTurns } from '../threads/turns.js';
import { mendNormalizer, type Normalizer, withMarksInOrder } from './normalizers.js';
import { type Definition, withSavedVocabulary } from './saved-vocabulary.js';
import { slicesOf } from './slices.js';
import { type LibraryTokenizer, Stages } from './stages.js';
import { WORD_START, WordMemo } from './words.js';

type AddedToken = { readonly id: number; readonly content: string };

/** A longer slice has few words, so a search for known ones would be wasted. */
const SEARCHED_CHARACTERS = 32_768;
const WORDS_PROBE = 'Is it "paid", or so, 12 (not)? 漢字。é _x';

export class Tokenizer {
  private readonly remembered = new WordMemo<readonly number[]>();
  private readonly splitsIntoWords: boolean;

  private constructor(
    private readonly stages: Stages,
    readonly path: string,
    readonly added: readonly AddedToken[],
  ) {
    // It holds for Qwen's and BERT's kinds, but not for one that marks the start of a text.
    const byWord = WORDS_PROBE.split(WORD_START).flatMap((word) => this.encode(word));
    this.splitsIntoWords = String(byWord) === String(this.encode(WORDS_PROBE));
  }

  /**
   * Reads local files only. `bare` skips the import of transformers, which is slow, and uses only the tokenizer
   * that it is built on. `overrides` replaces the file's rules for splitting text into words.
   */
  static async load(
    folder: string,
    library: 'transformers' | 'bare' = 'transformers',
    cacheDir?: string,
    overrides?: object,
  ): Promise<Tokenizer> {
    const path = join(folder, 'tokenizer.json');
    const configPath = join(folder, 'tokenizer_config.json');
    const read = (file: string): Promise<unknown> => readJsonFile(file, 'tokenizer_missing', 'tokenizer_invalid');
    const config = (existsSync(configPath) ? await read(configPath) : {}) as object;
    try {
      const made = await withSavedVocabulary(
        path,
        cacheDir,
        () => read(path) as Promise<Definition>,
        (definition) => new BareTokenizer(definition, config),
      );
      const { added_tokens: added = [] } = made.definition as { added_tokens?: AddedToken[] };
      const { normalizer } = made.library as LibraryTokenizer;
      mendNormalizer(normalizer);
      const wordsOf = await wordSplitter({ ...made.definition, ...overrides }, config, library);
      return new Tokenizer(new Stages(made.library as LibraryTokenizer, wordsOf), path, added);
    } catch (error) {
      if (error instanceof KevError) throw error;
      throw new KevError(
        'tokenizer_invalid',
        `${path} is not a usable tokenizer (${oneLine(messageOf(error))}); download it again`,
      );
    }
  }

  /** The ids of a short `text` alone, with no start or end token. */
  encode(text: string): number[] {
    const ids: number[] = [];
    Array.from(this.addText(text, ids, Number.POSITIVE_INFINITY));
    return ids;
  }

  /** The same for any text, in turns with other calls. It stops soon after it has found over `most` ids. */
  tokenize(text: string, signal?: AbortSignal, most = Number.POSITIVE_INFINITY): Promise<readonly number[]> {
    return inTurns(this.idsOf(text, most), signal);
  }

  /** The number of tokens, without the memory that all their ids would take. */
  async count(text: string, signal?: AbortSignal): Promise<number> {
    let count = 0;
    for (const slice of slicesOf(text, this.stages)) count += (await this.tokenize(slice, signal)).length;
    return count;
  }

  private *idsOf(text: string, most: number): Generator<void, readonly number[]> {
    const whole = this.remembered.get(text);
    if (whole) return whole;
    const ids: number[] = [];
    for (const slice of slicesOf(text, this.stages)) {
      const byWord = this.splitsIntoWords && slice.length <= SEARCHED_CHARACTERS;
      for (const word of byWord ? slice.split(WORD_START) : [slice]) {
        const [start, known] = [ids.length, this.remembered.get(word)];
        if (known) ids.push(...known);
        else yield* this.addText(word, ids, most);
        if (ids.length > most) return ids;
        if (!known) this.remembered.keep(word, ids.slice(start));
      }
      yield;
    }
    return this.remembered.keep(text, ids);
  }

  private *addText(text: string, ids: number[], most: number): Generator<void> {
    for (const word of this.stages.wordsOf(text)) {
      yield;
      yield* this.stages.addWord(word, ids, most);
      if (ids.length > most) return;
    }
  }
}

/** A tokenizer with no vocabulary stops at words. Those are then encoded one by one, with pauses between them. */
async function wordSplitter(
  definition: Definition,
  config: object,
  library: 'transformers' | 'bare',
): Promise<(text: string) => string[]> {
  const wordsOnly = { ...definition, model: { vocab: {} } };
  // Other normalizers need mending, which transformers gives no way to do.
  if (library === 'transformers' && definition.normalizer?.type === 'NFC') {
    // It needs onnxruntime's binary just to be imported, and Intel Macs have none.
    const transformers = await import('@huggingface/transformers').catch(() => undefined);
    const tokenizer = transformers && new transformers.PreTrainedTokenizer(wordsOnly, config);
    if (tokenizer) return (text) => tokenizer.tokenize(withMarksInOrder(text, 'NFC'));
  }
  const tokenizer = new BareTokenizer(wordsOnly, config);
  mendNormalizer(tokenizer.normalizer as Normalizer | null);
  return (text) => tokenizer.tokenize(text);
}

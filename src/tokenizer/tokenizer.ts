import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { throwIfAborted } from '../core/abort.js';
import { KevError, messageOf } from '../core/errors.js';
import { oneLine } from '../core/wording.js';
import { readJsonFile } from '../files/model-files.js';
import { WORD_START, WordMemo } from './words.js';

type Encode = (text: string) => number[];
type AddedToken = { readonly id: number; readonly content: string };

/** About this much text is tokenized before other requests get a turn. */
const SLICE_CHARACTERS = 8192;
const WORDS_PROBE = 'Is it "paid", or so, 12 (not)? 漢字。é _x';
const DIGITS_PROBE = ' 0123456789.100';

export class Tokenizer {
  /** Whether a text's count of tokens is the sum of its words', whichever digits they hold. */
  readonly splitsWordsAndDigits: boolean;
  private readonly remembered = new WordMemo<readonly number[]>();
  private readonly splitsIntoWords: boolean;
  private charactersThisTurn = 0;

  private constructor(
    readonly encode: Encode,
    readonly path: string,
    readonly added: readonly AddedToken[],
  ) {
    // It holds for Qwen's and BERT's kinds, but not for one that marks the start of a text.
    const byWord = WORDS_PROBE.split(WORD_START).flatMap((word) => encode(word));
    this.splitsIntoWords = String(byWord) === String(encode(WORDS_PROBE));
    this.splitsWordsAndDigits = this.splitsIntoWords && encode(DIGITS_PROBE).length === DIGITS_PROBE.length;
  }

  /** Reads local files only. `bare` skips the import of transformers, for a tokenizer that its file defines whole. */
  static async load(folder: string, library: 'transformers' | 'bare' = 'transformers'): Promise<Tokenizer> {
    const path = join(folder, 'tokenizer.json');
    const configPath = join(folder, 'tokenizer_config.json');
    const read = (file: string): Promise<unknown> => readJsonFile(file, 'tokenizer_missing', 'tokenizer_invalid');
    const definition = await read(path);
    const config = existsSync(configPath) ? await read(configPath) : {};
    const create = await (library === 'bare' ? importBare() : importTransformers());
    try {
      const { added_tokens: added = [] } = definition as { added_tokens?: AddedToken[] };
      return new Tokenizer(create(definition as object, config as object), path, added);
    } catch (error) {
      throw new KevError(
        'tokenizer_invalid',
        `${path} is no usable tokenizer (${oneLine(messageOf(error))}); download it again`,
      );
    }
  }

  /** The ids of `text` alone, with no start or end token. */
  async tokenize(text: string, signal?: AbortSignal): Promise<readonly number[]> {
    const known = this.remembered.get(text);
    if (known) return known;
    const ids: number[] = [];
    for (const word of this.splitsIntoWords ? text.split(WORD_START) : [text]) {
      if (this.charactersThisTurn >= SLICE_CHARACTERS) {
        this.charactersThisTurn = 0;
        await nextTurn();
        throwIfAborted(signal);
      }
      this.charactersThisTurn += word.length;
      for (const id of this.remembered.get(word) ?? this.remembered.keep(word, this.encode(word))) ids.push(id);
    }
    return this.remembered.keep(text, ids);
  }
}

type Create = (definition: object, config: object) => Encode;
const NO_MARKERS = { add_special_tokens: false };

async function importTransformers(): Promise<Create> {
  // transformers needs onnxruntime's binary just to be imported, and Intel Macs have none.
  const transformers = await import('@huggingface/transformers').catch(() => undefined);
  if (!transformers) return importBare();
  return (definition, config) => {
    const tokenizer = new transformers.PreTrainedTokenizer(definition, config);
    return (text) => tokenizer.encode(text, NO_MARKERS);
  };
}

/** The tokenizer inside transformers. */
async function importBare(): Promise<Create> {
  const { Tokenizer: InnerTokenizer } = await import('@huggingface/tokenizers');
  return (definition, config) => {
    const tokenizer = new InnerTokenizer(definition, config);
    return (text) => tokenizer.encode(text, NO_MARKERS).ids;
  };
}

import QuickLRU from 'quick-lru';
import type { Normalizer } from './normalizers.js';

/** What is used of the library's tokenizer. */
export interface LibraryTokenizer {
  readonly normalizer: Normalizer | null;
  readonly model: Model;
  get_added_tokens_decoder(): Map<number, { readonly content: string; readonly normalized: boolean }>;
}

interface Model {
  (words: string[]): string[];
  readonly config: { type?: string; continuing_subword_prefix?: string | null; max_input_chars_per_word?: number };
  readonly tokens_to_ids: ReadonlyMap<string, number>;
  readonly unk_token_id?: number;
}

/** The pairs of a long word are merged this many symbols at a time, in a few milliseconds. */
const MERGED_AT_ONCE = 2048;
/** The end of such a part may merge otherwise once more follows. */
const UNSETTLED_TOKENS = 8;
/** The library remembers shorter words itself. */
const LONG_WORD = 256;
/** Every piece of a word this short is tried. Those of a longer one are narrowed down by their first characters. */
const [USUAL_WORD, PIECE_START] = [20, 3];

/** The library's work in its two stages, so that there are pauses between them and inside the second. */
export class Stages {
  /** Whether a word, however long, may be a single token. */
  readonly isWordPiece: boolean;
  private readonly model: Model;
  private readonly addedIds = new Map<string, number>();
  /** A run of one character gives the same parts again and again, and few tokens for the work. */
  private readonly merged = new QuickLRU<string, readonly string[]>({ maxSize: 64 });
  /** The length of the longest piece that has each start. */
  private longestPieces: Map<string, number> | undefined;

  /** `wordsOf` gives a text's normalized words and added tokens. No token spans two of them. */
  constructor(
    library: LibraryTokenizer,
    readonly wordsOf: (text: string) => string[],
  ) {
    this.model = library.model;
    this.isWordPiece = this.model.config.type === 'WordPiece';
    for (const [id, { content, normalized }] of library.get_added_tokens_decoder()) {
      this.addedIds.set(content, id);
      if (normalized && library.normalizer) this.addedIds.set(library.normalizer.normalize(content), id);
    }
  }

  /** Adds a word's ids to `ids`. It yields inside a long word, and may leave it once there are over `most`. */
  *addWord(word: string, ids: number[], most: number): Generator<void> {
    const added = this.addedIds.get(word);
    if (added !== undefined) ids.push(added);
    else if (this.isWordPiece) ids.push(...this.piecesOf(word));
    else if (this.model.config.type === 'BPE') yield* this.addMerged(word, ids, most);
    else for (const token of this.model([word])) ids.push(this.idOf(token));
  }

  private idOf(token: string): number {
    return this.model.tokens_to_ids.get(token) ?? (this.model.unk_token_id as number);
  }

  private tokensOf(part: string): readonly string[] {
    if (part.length < LONG_WORD) return this.model([part]);
    const tokens = this.merged.get(part) ?? this.model([part]);
    this.merged.set(part, tokens);
    return tokens;
  }

  /** The library tries pieces of any length, which takes cubic time: 12 seconds for a megabyte of base64. */
  private piecesOf(word: string): number[] {
    const { config, tokens_to_ids: vocabulary, unk_token_id: unknown } = this.model;
    const longestWord = config.max_input_chars_per_word ?? 100;
    const isTooLong = word.length > longestWord && (word.length > 2 * longestWord || [...word].length > longestWord);
    if (isTooLong) return [unknown as number];
    const ids: number[] = [];
    for (let start = 0, end = 0; start < word.length; start = end) {
      const prefix = start > 0 ? (config.continuing_subword_prefix ?? '') : '';
      let id: number | undefined;
      for (end = this.furthestEnd(word, start, prefix); end > start; end--) {
        id = vocabulary.get(prefix + word.slice(start, end));
        if (id !== undefined) break;
      }
      if (id === undefined) return [unknown as number];
      ids.push(id);
    }
    return ids;
  }

  private furthestEnd(word: string, start: number, prefix: string): number {
    if (word.length <= USUAL_WORD) return word.length;
    this.longestPieces ??= this.indexPieces();
    const longest = this.longestPieces.get(prefix + word.slice(start, start + PIECE_START)) ?? PIECE_START - 1;
    return Math.min(word.length, start + longest);
  }

  private indexPieces(): Map<string, number> {
    const longest = new Map<string, number>();
    const prefix = this.model.config.continuing_subword_prefix ?? '';
    for (const piece of this.model.tokens_to_ids.keys()) {
      for (const skipped of piece.startsWith(prefix) ? [0, prefix.length] : [0]) {
        const start = piece.slice(0, skipped + PIECE_START);
        longest.set(start, Math.max(longest.get(start) ?? 0, piece.length - skipped));
      }
    }
    return longest;
  }

  /**
   * Tokens are a word's encoding exactly when every two neighbours are the encoding of their own text. So parts that
   * overlap by one token, and agree on it, join into the encoding of the whole.
   */
  private *addMerged(word: string, ids: number[], most: number): Generator<void> {
    const before = ids.length;
    let shared: string | undefined;
    for (let start = 0; ids.length <= most; yield) {
      const part = word.slice(start, start + MERGED_AT_ONCE);
      const tokens = this.tokensOf(part);
      const isLast = start + part.length === word.length;
      const settled = isLast ? tokens : tokens.slice(0, -UNSETTLED_TOKENS);
      const joins = part === word || (tokens.join('') === part && (shared === undefined || tokens[0] === shared));
      if (!joins || (!isLast && settled.length < 2)) {
        ids.length = before;
        for (const token of this.model([word])) ids.push(this.idOf(token));
        return;
      }
      for (const token of settled.slice(shared === undefined ? 0 : 1)) ids.push(this.idOf(token));
      if (isLast) return;
      shared = settled.at(-1);
      start += settled.slice(0, -1).join('').length;
    }
  }
}

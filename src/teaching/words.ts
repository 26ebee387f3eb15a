// Taught files hold these hashes, so a change to how text is split or hashed needs a new version of the taught file.

/** How often a text has each word, mark of punctuation and pair of them, by hash. */
export interface Words {
  readonly hashes: Uint32Array;
  readonly counts: Uint32Array;
}

/** It bounds the output, and gives every hash many possible words. */
const HASHES = 2 ** 20;

const SCRIPTS = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar', 'Tibetan'];
/** In these scripts spaces do not mark off words, so each character is a token. */
const UNSPACED = `[${SCRIPTS.map((script) => `\\p{Script=${script}}`).join('')}]`;
// Tokens are short because normalising a run of accents takes quadratic time.
const TOKEN = new RegExp(`(${UNSPACED}\\p{M}{0,4})|(?:(?!${UNSPACED})[\\p{L}\\p{N}\\p{M}]){1,32}|\\S`, 'gu');
const STEM_LENGTH = 4;

const TOKENS_AT_ONCE = 1024;

/** Yields now and then, since every word of a long text counts. */
export function* findWords(text: string): Generator<void, Words> {
  const counts = new Map<number, number>();
  const count = (hash: number): void => {
    const kept = (hash ^ (hash >>> 15)) & (HASHES - 1);
    counts.set(kept, (counts.get(kept) ?? 0) + 1);
  };
  let previous = 0;
  let previousPair = 0;
  let unspacedRun = 0;
  let tokens = 0;
  for (const [spelling, unspaced] of text.matchAll(TOKEN)) {
    const token = spelling.normalize('NFKC').toLowerCase();
    const hash = hashOf(token);
    const pair = joined(previous, hash);
    unspacedRun = unspaced ? unspacedRun + 1 : 0;
    count(hash);
    count(pair);
    if (unspacedRun >= 3) count(joined(previousPair, hash));
    // A word's start stands for its other forms, in most languages.
    if (token.length > STEM_LENGTH) count(hashOf(token.slice(0, STEM_LENGTH)));
    previous = hash;
    previousPair = pair;
    if (++tokens % TOKENS_AT_ONCE === 0) yield;
  }
  return { hashes: Uint32Array.from(counts.keys()), counts: Uint32Array.from(counts.values()) };
}

/** FNV-1a, over UTF-16 code units. */
function hashOf(token: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < token.length; at++) hash = Math.imul(hash ^ token.charCodeAt(at), 0x01000193);
  return hash;
}

function joined(first: number, second: number): number {
  return Math.imul(Math.imul(first ^ (first >>> 16), 0x85ebca6b) ^ second, 0xc2b2ae35);
}

import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { readJsonFile } from '../../files/model-files.js';
import { savedOr } from '../../files/saved.js';
import { identify } from '../../store/fingerprint.js';
import { inTurns } from '../../threads/turns.js';
import { lookUp, tableOf } from '../../tokenizer/string-table.js';

// SentencePiece's unigram model. The library takes seconds and hundreds of megabytes to build its tree of 250,000
// pieces, so it only normalizes and finds the words here, and the pieces are looked up in a flat table that is saved.

interface Definition {
  readonly model: { readonly unk_id: number; readonly vocab: readonly (readonly [string, number])[] };
}

/** SentencePiece scores an unknown character this far below the rarest piece. */
const UNKNOWN_PENALTY = 10;
/** Short enough to normalize in a moment, and ending before a space if there is one. */
const SLICE = /.{1,4096}(?=\s|$)|.{1,4096}/gsu;

async function readVocabulary(path: string) {
  const definition = (await readJsonFile(path, 'tokenizer_missing', 'tokenizer_invalid')) as Definition;
  const { vocab, unk_id: unknown } = definition.model;
  const scores = Float64Array.from(vocab, ([, score]) => score);
  scores[unknown] = scores.reduce((a, b) => Math.min(a, b)) - UNKNOWN_PENALTY;
  return {
    emptied: { ...definition, added_tokens: [], model: { type: 'Unigram', unk_id: 0, vocab: [['<unk>', 0]] } },
    ids: tableOf(new Map(vocab.map(([piece], id) => [piece, id]))),
    longestPiece: vocab.reduce((most, [piece]) => Math.max(most, piece.length), 0),
    scores,
    unknown,
  };
}

export async function loadUnigram(folder: string, cacheDir: string) {
  const path = resolve(folder, 'tokenizer.json');
  const saved = {
    path: join(cacheDir, 'translations', 'v1', createHash('sha256').update(path).digest('hex')),
    stamp: JSON.stringify(['unigram 1', process.version, await identify(path).catch(() => undefined)]),
  };
  const { emptied, ids, longestPiece, scores, unknown } = await savedOr(saved, () => readVocabulary(path));
  const { normalizer, pre_tokenizer: wordFinder } = new Tokenizer(emptied, {});

  /** The likeliest way to spell a word in pieces, by the Viterbi algorithm. A run of unknown characters is one token. */
  function idsOfWord(word: string): number[] {
    const best = new Float64Array(word.length + 1).fill(Number.NEGATIVE_INFINITY, 1);
    const [starts, lastIds] = [new Int32Array(word.length + 1), new Int32Array(word.length + 1)];
    for (let start = 0, next = 0; start < word.length; start = next) {
      next = start + ((word.codePointAt(start) as number) > 0xffff ? 2 : 1);
      for (let end = next; end <= Math.min(word.length, start + longestPiece); end++) {
        const id = lookUp(ids, word.slice(start, end)) ?? (end === next ? unknown : undefined);
        if (id === undefined) continue;
        const score = (best[start] as number) + (scores[id] as number);
        if (score > (best[end] as number)) [best[end], starts[end], lastIds[end]] = [score, start, id];
      }
    }
    const found: number[] = [];
    for (let end = word.length; end > 0; end = starts[end] as number) {
      if (lastIds[end] !== unknown || found.at(-1) !== unknown) found.push(lastIds[end] as number);
    }
    return found.reverse();
  }

  function* idsOf(text: string, most: number): Generator<void, readonly number[]> {
    const found: number[] = [];
    for (const [slice] of text.matchAll(SLICE)) {
      const normalized = normalizer?.normalize(slice) ?? slice;
      const words = wordFinder?.pre_tokenize(normalized, { section_index: 0 }) ?? [normalized];
      for (const word of words) for (const id of idsOfWord(word)) found.push(id);
      if (found.length > most) break;
      yield;
    }
    return found;
  }

  return {
    tokenize: (text: string, signal?: AbortSignal, most = Number.POSITIVE_INFINITY) =>
      inTurns(idsOf(text, most), signal),
  };
}

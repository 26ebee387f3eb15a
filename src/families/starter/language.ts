import type { Tokenizer } from '../../tokenizer/tokenizer.js';

/** Enough to tell, and quick for any text. */
const SAMPLE_CHARACTERS = 2000;
/** Common in English, and rare in other languages. */
const ENGLISH_WORDS = /\b(?:the|and|you|your|my|what|how|this|that|with|have|about|please|it|from)\b/gi;
/** English seldom has so many words that the vocabulary lacks. */
const UNKNOWN_SHARE = 0.35;
/** franc scores the best language 1. */
const ENGLISH_SCORE = 0.85;
/** A character of these stands for a word or a syllable. */
const DENSE_SCRIPTS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;

/** Whether most of a text is in another script than Latin, or in another language than English. */
export async function isForeign(text: string, english: Tokenizer): Promise<boolean> {
  const sample = text.slice(0, SAMPLE_CHARACTERS).replace(/(?<!\S)\S*(?:\/\/|@)\S*/g, ' ');
  const count = (letters: RegExp): number => sample.match(letters)?.length ?? 0;
  const latin = count(/\p{sc=Latin}/gu);
  if (count(/\p{L}/gu) - latin + 2 * count(DENSE_SCRIPTS) > latin) return true;

  // Names, codes and identifiers belong to no language, so only plain lower-case words count.
  const plain = /\p{Ll}/u.test(sample) ? sample : sample.toLowerCase();
  const words = plain.match(/(?<![^\s'’¿¡("])\p{Ll}{3,}(?=[.,;:!?)"]*(?:\s|$))/gu) ?? [];
  if (count(ENGLISH_WORDS) > 0.1 * words.length) return false;
  let unknown = 0;
  for (const word of words) if ((await english.tokenize(word)).length > 1) unknown++;
  if (unknown < Math.max(2, UNKNOWN_SHARE * words.length)) return false;
  // Jargon and misspellings are unknown words too, but keep English spelling patterns.
  const { francAll } = await import('franc-min');
  return (francAll(sample).find(([language]) => language === 'eng')?.[1] ?? 1) < ENGLISH_SCORE;
}

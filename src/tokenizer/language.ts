import { readFileSync } from 'node:fs';

// Tells English from other languages: by the script, and in Latin script by a linear model of each word's spelling.
// models/language/README.md says how its weights were trained.

/** Enough to tell, and quick for any text. */
const SAMPLE_CHARACTERS = 3000;
export const WEIGHTS = {
  file: new URL('../../models/language/weights.bin', import.meta.url),
  count: 2 ** 17,
  unit: 32,
};
/** In log-odds that a text is foreign: the most that one word may say, and the least that a text's words must. */
const EVIDENCE = { mostOfWord: 4, least: 3, leastMean: 0.5 };
/** A word with a capital may be a name, which belongs to no language. */
const CAPITALISED_SHARE = 0.3;

/** Links, addresses, a field's name at the start of a line, and code between backticks. */
const NOT_PROSE =
  /https?:\/\/[!-~]*|(?<![\w.+-])[\w.+-]*@[\w.-]+|^[ \t-]*\w+:(?=\s)|```[^`]*(?:```|$(?![\s\S]))|`[^`\n]*`/gm;
/** Letters between spaces or the punctuation of prose, which leaves out identifiers, paths and numbers. */
const WORD =
  /(?<![^\s'’¿¡("“„«*])\p{sc=Latin}[\p{sc=Latin}\p{M}]*(?:-\p{sc=Latin}+)?(?=['’]|[.,;:!?…)"”“»*]*(?:\s|$))/gu;
const OTHER_SCRIPTS = /[^\P{L}\p{sc=Latin}\p{sc=Common}]|[^\P{M}\p{sc=Inherited}]/gu;
/** A character of these stands for a word or a syllable. */
const DENSE_SCRIPTS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;

let weights: Int8Array | undefined;

/** Whether a text is mostly not in English. Code, logs and names count for little either way. */
export function isForeign(text: string): boolean {
  const sample = text.slice(0, SAMPLE_CHARACTERS).normalize('NFKC').replace(NOT_PROSE, ' ');
  const count = (letters: RegExp): number => sample.match(letters)?.length ?? 0;
  const words = wordsOf(sample);
  const other = count(OTHER_SCRIPTS) + 2 * count(DENSE_SCRIPTS);
  if (other > 2 + (3 * [...words.keys()].join('').length + count(/\p{sc=Latin}/gu)) / 4) return true;

  weights ??= new Int8Array(readFileSync(WEIGHTS.file));
  let [evidence, total] = [0, 0];
  for (const [word, share] of words) {
    const odds = featuresOf(word).reduce((sum, feature) => sum + (weights?.[feature] as number), 0) / WEIGHTS.unit;
    evidence += share * Math.max(-EVIDENCE.mostOfWord, Math.min(odds, EVIDENCE.mostOfWord));
    total += share;
  }
  const isProse = words.size > 1 && [...words.values()].includes(1);
  return isProse && evidence > Math.max(EVIDENCE.least, EVIDENCE.leastMean * total);
}

/** Whether so many of these texts are foreign that a model for English will not do. It reads a few hundred. */
export function needsMultilingual(texts: readonly string[]): boolean {
  const sample = texts.filter((_, at) => at % Math.ceil(texts.length / 300) === 0);
  return sample.filter(isForeign).length > 0.1 * sample.length;
}

/** Each plain word once, in lower case, with how much it counts. */
export function wordsOf(text: string): Map<string, number> {
  const words = new Map<string, number>();
  for (const [word] of (/\p{Ll}/u.test(text) ? text : text.toLowerCase()).matchAll(WORD)) {
    const lowered = word.toLowerCase();
    if (word === lowered) words.set(word, 1);
    else if (word.slice(1) === lowered.slice(1) && !words.has(lowered)) words.set(lowered, CAPITALISED_SHARE);
  }
  return words;
}

/** Places among the weights: the FNV-1a hashes of the word's runs of up to five letters, and of the whole word. */
export function featuresOf(word: string): number[] {
  const marked = `<${word}>`;
  const features: number[] = [];
  for (let start = 0; start < marked.length - 1; start++) {
    let hash = 0x811c9dc5;
    for (let at = start; at < (start === 0 ? marked.length : Math.min(marked.length, start + 5)); at++) {
      hash = Math.imul(hash ^ marked.charCodeAt(at), 0x01000193);
      if (at - start < 5 || at === marked.length - 1) features.push((hash ^ (hash >>> 15)) & (WEIGHTS.count - 1));
    }
  }
  return features;
}

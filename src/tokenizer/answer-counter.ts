import { WORD_START, WordMemo } from './words.js';

/** The number of tokens in each text. */
export type CountEach = (texts: readonly string[], signal?: AbortSignal) => Promise<readonly number[]>;

/** Longer answers would hold up the event loop, so they go to the tokenizer's thread whole. */
const MOST_CHARACTERS = 8192;
const NUMBER = / [\d.]+/g;

/**
 * Counts the tokens of answers' JSON. Answers to the same questions differ mostly in their digits, so where each digit
 * is a token, known words give the count with no trip to the tokenizer's thread.
 */
export class AnswerCounter {
  private readonly counts = new WordMemo<number>();

  constructor(
    private readonly countEach: CountEach,
    private readonly splitsWordsAndDigits: boolean,
  ) {}

  /** Of the first `characters` or fewer. It stops between words, so the whole has at least as many. */
  countStart(json: string, characters: number, signal?: AbortSignal): Promise<number> {
    let end = Math.min(characters, json.length);
    while (end > 0 && /[a-z\d]/i.test(json.charAt(end))) end--;
    return this.count(json.slice(0, end), signal);
  }

  async count(json: string, signal?: AbortSignal): Promise<number> {
    const byWord = this.splitsWordsAndDigits && json.length <= MOST_CHARACTERS;
    if (!byWord) return (await this.countEach([json], signal))[0] as number;

    let total = 0;
    const unknown: string[] = [];
    for (const word of json.replace(NUMBER, (number) => number.replace(/\d/g, '0')).split(WORD_START)) {
      const known = this.counts.get(word);
      if (known === undefined) unknown.push(word);
      else total += known;
    }
    if (unknown.length === 0) return total;
    const counts = await this.countEach(unknown, signal);
    return unknown.reduce((sum, word, at) => sum + this.counts.keep(word, counts[at] as number), total);
  }
}

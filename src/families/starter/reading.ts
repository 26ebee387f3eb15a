// What the reader is shown, as in tools/starter/reader/rows.py.

const [OPEN, CLOSE] = [1, 2];
/** With the longest claim and three delimiters, the first fills a pass. A choice has a row for each option. */
const EXCERPT_TOKENS = { yesNo: 189, choice: 96 };
const MOST_OPTIONS_READ = 6;
/** What being first adds to a sentence's relevance, since a text tends to open with its point. */
const OPENING_BONUS = 3;

const highestFirst = (values: readonly number[]): number[] =>
  [...values.keys()].sort((a, b) => (values[b] as number) - (values[a] as number));

/** The options worth reading: by turns, those that the topic network likes best, and those that the state names. */
export function shortlist(topicLogits: readonly number[], mentions: readonly number[]): number[] {
  const named = highestFirst(mentions);
  const byTurns = highestFirst(topicLogits).flatMap((option, at) => [option, named[at] as number]);
  return [...new Set(byTurns)].slice(0, MOST_OPTIONS_READ);
}

/** The most relevant sentences that fit, in the text's order. `relevance` is only asked if some must go. */
export function excerptOf(
  sentences: readonly (readonly number[])[],
  isYesNo: boolean,
  relevance: () => readonly number[],
): number[] {
  let left = EXCERPT_TOKENS[isYesNo ? 'yesNo' : 'choice'];
  if (sentences.flat().length <= left) return sentences.flat();
  const worth = relevance().map((value, at) => value + OPENING_BONUS / (1 + at));
  const kept: (readonly number[])[] = [];
  for (const at of highestFirst(worth)) {
    const ids = sentences[at] as readonly number[];
    if (ids.length > left && kept.length > 0) continue;
    kept[at] = ids.slice(0, left);
    left -= ids.length;
  }
  return kept.flat();
}

export function readerRow(excerpt: readonly number[], claim: readonly number[]): number[] {
  return [OPEN, ...excerpt, CLOSE, ...claim, CLOSE];
}

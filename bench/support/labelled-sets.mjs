// Public sets, laid out as tools/starter/README.md describes: a line is {"text": …, "label": …}.
import { readFileSync } from 'node:fs';

export function readRows(path) {
  return readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export const labelsOf = (rows) => [...new Set(rows.map(({ label }) => label))].sort();

const choice = (instructions) => (labels) => ({
  type: 'choice',
  instructions,
  criteria: Object.fromEntries(labels.map((label) => [label, null])),
});
const score = (instructions, levels) => () => ({ type: 'score', instructions, criteria: levels.split('|') });

/** The sets with one question for all rows. Each gives that question for its labels. */
export const SETS = {
  snips: choice('What does the user want?'),
  dbpedia14: choice('What is this text about?'),
  'vader-tweets': score('What is the sentiment?', 'very negative|negative|neutral|positive|very positive'),
  banking77: choice('What does the customer want?'),
  clinc150: choice('What does the user want?'),
  hwu64: choice('What does the user want?'),
  goemotions: choice('What emotion does this express?'),
  'sms-spam': choice('Is this message spam?'),
  'cebab-stars': score('How many stars?', '1 star|2 stars|3 stars|4 stars|5 stars'),
  'emobank-valence': score('What is the sentiment?', 'negative|neutral|positive'),
  'emobank-arousal': score('How excited is the writer?', 'calm|moderate|excited'),
  politeness: score('How polite is this?', 'impolite|neutral|polite'),
  convabuse: score('How abusive is this?', 'not abusive|mildly abusive|strongly abusive|very strongly abusive'),
};

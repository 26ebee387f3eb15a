import { scratchFile } from './files.js';

// A task that no model could know: which desk gets a message depends on a made-up word in it.

export const DESK = { type: 'choice', instructions: 'Which desk?', criteria: { north: null, south: null, west: null } };
export const FLAGGED = { type: 'noul', instructions: 'Is it flagged?' };
export const QUESTIONS = { desk: DESK, flagged: FLAGGED };
export const CODES = { north: 'zorbik', south: 'quenta', west: 'blivet' };

const OPENINGS = [
  'Please check',
  'We received',
  'Any news on',
  'I am writing about',
  'Kindly look at',
  'There is a note on',
  'Follow up on',
];
const THINGS = ['order', 'form', 'letter', 'parcel', 'account'];

/** Every text differs, up to 210 of them. */
export function examples(count, first = 0) {
  return Array.from({ length: count }, (_, index) => {
    const n = first + index;
    const [desk, flagged] = [Object.keys(CODES)[n % 3], n % 2 === 0];
    const state = `${OPENINGS[n % 7]} the ${CODES[desk]} ${THINGS[n % 5]}, marked ${flagged ? 'wug' : 'dax'}`;
    return { state, labels: { desk, flagged } };
  });
}

export function examplesCsv(some, spell = String) {
  const lines = some.map(({ state, labels }) => `"${state}",${labels.desk},${spell(labels.flagged)}\n`);
  return scratchFile('labelled.csv', `text,desk,flagged\n${lines.join('')}`);
}

const noul = (instructions: string) => ({ type: 'noul', instructions });
const score = (instructions: string, criteria: string[]) => ({ type: 'score', instructions, criteria });
const choice = (instructions: string, options: string[]) => ({
  type: 'choice',
  instructions,
  criteria: Object.fromEntries(options.map((option) => [option, null])),
});
const request = (state: unknown, ...questions: object[]): string =>
  JSON.stringify({ state, questions: Object.fromEntries(questions.map((each, index) => [`q${index}`, each])) });

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** A first pass is slow, so this one goes before those that are timed. */
export const WARM_UP_REQUEST = request('Hello', { type: 'noul' });

/** For models with no stored values. Most have no clear answer, because drift hardly moves a probability near 0 or 1. */
export const PROBE_REQUESTS: readonly string[] = [
  request('The parcel came a day late, but nothing was broken.', noul('Is the customer satisfied?')),
  request('I was charged twice and now I cannot log in.', choice('Which team?', ['billing', 'technical', 'sales'])),
  request('Good soup, slow service.', score('How many stars?', ['1', '2', '3', '4', '5'])),
  request({ plan: 'trial', seats: 12, last_login_days: 19 }, noul('Will they upgrade?')),
  request('Die Lieferung fehlt. 荷物が届きません。', choice('Which language?', ['German', 'Japanese', 'both'])),
  request('The first frost came early that year.', choice('Which month is it?', MONTHS)),
  request('', noul('Is this urgent?')),
  request(
    'Can we move the call? Something came up.',
    noul('Is it polite?'),
    score('How urgent?', ['low', 'mid', 'high']),
  ),
  request('The backup ran, two warnings were logged, and nobody was paged. '.repeat(12), noul('Is action needed?')),
];

/** A model that reads this many tokens also gets the next two, which are too large for a pass that is shared. */
export const LONG_WINDOW = 512;
export const LONG_PROBE_REQUESTS: readonly string[] = [
  request('The pump was checked.', noul('Given the age of the pump and of its seals, is it due? '.repeat(12))),
  request(
    'It was a mild day.',
    choice('Which month, of this year or last?', [...MONTHS, ...MONTHS.map((month) => `last ${month}`)]),
  ),
];

// States of 66 words, no two alike.
const WORDS = (
  'She was born in a small port town and studied law before turning to music, where her second record sold widely ' +
  'across Europe. After a decade of touring he returned home, taught history at the local college, wrote three ' +
  'novels about sailors, won a national prize, and served two terms on the city council until his retirement in spring'
).split(' ');
const SYLLABLES = 'ka lo mi ran te vos du pel an ri sha ben'.split(' ');
const nameOf = (number) => Array.from(number.toString(12), (digit) => SYLLABLES[Number.parseInt(digit, 12)]).join('');
// The tokenizer remembers words, so every tenth is a name that it has never seen. Each token's embedding is read.
const wordAt = (seed, at) => (at % 10 === 0 ? nameOf(seed * 8 + at / 10) : WORDS[(seed + at * 7) % WORDS.length]);
export const biography = (seed) => Array.from({ length: 66 }, (_, at) => wordAt(seed, at)).join(' ');

// Requests of exact sizes. Each of these words is one token for Qwen's tokenizer and the starter's.
const WORDS = 'order late card help price room plan bill call team week door'.split(' ');

/** Tokens of a yes/no question that has no instructions. */
const BARE_QUESTION = 8;

let made = 0;

/** No two results start alike, so that none is served from the state cache. */
export function freshWords(count) {
  made++;
  return Array.from(
    { length: count },
    (_, index) => ` ${WORDS[Math.floor(made / 12 ** (index % 4) + index) % 12]}`,
  ).join('');
}

/** A state of `stateTokens`, with `count` different questions of `questionTokens` each. */
export function sized(stateTokens, count = 1, questionTokens = 16) {
  const question = () => ({ type: 'noul', instructions: freshWords(questionTokens - BARE_QUESTION) });
  return {
    state: freshWords(stateTokens - 1),
    questions: Object.fromEntries(Array.from({ length: count }, (_, index) => [`q${index}`, question()])),
  };
}

export const oneRow = (tokens) => sized(tokens - 16);

/** Decides, and makes sure that the request was the size that the figure claims. */
export async function decideExactly(kev, request, tokens) {
  const { usage } = await kev.decide(request);
  if (usage.input_tokens !== tokens) throw new Error(`the request was ${usage.input_tokens} tokens, not ${tokens}`);
}

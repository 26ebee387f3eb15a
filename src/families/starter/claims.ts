import type { RenderedQuestion } from '../../core/request.js';
import type { Instruction } from './guidance.js';

// What the reader is asked of an excerpt: guidance, then the question, then any option.

const CLAIM_TOKENS = 64;
/** What an instruction may take of a claim that also holds an option. */
const BESIDE_AN_OPTION = 40;

export interface Claims {
  /** One for a yes/no question, else one for each option. Empty if there is nothing to ask. */
  readonly claims: number[][];
  /** What did not fit. */
  readonly shortened?: 'instructions' | 'options' | undefined;
}

export async function claimsOf(
  { type, options }: RenderedQuestion,
  { question, guidance }: Instruction,
  tokenize: (text: string) => Promise<readonly number[]>,
): Promise<Claims> {
  if (options.length < 2) return { claims: [] };
  const isBare = type === 'noul' && options[1] === 'yes';
  const room = isBare ? CLAIM_TOKENS : BESIDE_AN_OPTION;
  const whole = question ? await tokenize(question) : [];
  const asked = whole.length > room ? [...whole.slice(0, room / 2), ...whole.slice(-room / 2)] : whole;

  const kept = new Map<(typeof guidance)[number], readonly number[]>();
  let left = room - asked.length;
  for (const sentence of guidance.toSorted((a, b) => a.distance - b.distance)) {
    const ids = await tokenize(sentence.text);
    // The nearest sentence may be what the question refers to, so its start is better than nothing.
    if (ids.length > left && kept.size > 0) break;
    kept.set(sentence, ids.slice(0, left));
    left -= ids.length;
  }
  const opening = [...guidance.flatMap((sentence) => kept.get(sentence) ?? []), ...asked];

  const claims = isBare ? [opening] : [];
  for (const option of isBare ? [] : options.slice(type === 'noul' ? 1 : 0)) {
    claims.push([...opening, ...(await tokenize(option))]);
  }
  const isWordy = whole.length > room || kept.size < guidance.length || left < 0;
  const hasLongOption = claims.some((claim) => claim.length > CLAIM_TOKENS);
  return {
    claims: claims.every((claim) => claim.length > 0) ? claims.map((claim) => claim.slice(0, CLAIM_TOKENS)) : [],
    shortened: isWordy ? 'instructions' : hasLongOption ? 'options' : undefined,
  };
}

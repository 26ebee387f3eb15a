import type { AnsweredQuestion } from './answers.js';
import type { EncodedQuestion, RenderedQuestion } from './request.js';
import type { CheckedQuestion } from './request-schema.js';
import type { TaughtMatch } from './taught.js';

// A choice between yes and no is a yes/no question. Models know that form far better, so it is asked in that form.

const YES = /^\s*(?:yes|y|true)\s*$/i;
const NO = /^\s*(?:no|n|false)\s*$/i;

/** Undefined for any other question. */
export function asYesNo({ type, instructions, criteria }: CheckedQuestion): CheckedQuestion | undefined {
  if (type !== 'choice' || criteria.size !== 2) return undefined;
  const [yes, no] = [YES, NO].map((word) => [...criteria].find(([name]) => word.test(name)));
  if (!yes || !no) return undefined;
  return { type: 'noul', instructions, criteria: new Map(Object.entries({ true: yes[1], false: no[1] })) };
}

/** The answer in the form that was asked. */
export function asAsked(answer: AnsweredQuestion, { asChoice }: EncodedQuestion): AnsweredQuestion {
  if (!asChoice) return answer;
  const { type, keys, options } = asChoice;
  const [logits, probabilities] = [reordered(answer.logits, asChoice), reordered(answer.probabilities, asChoice)];
  return { ...answer, type, keys, options, logits, probabilities };
}

/** Lets what was taught as a choice answer its yes/no form. */
export function matchAsYesNo(match: TaughtMatch, choice: RenderedQuestion): TaughtMatch {
  return {
    ...match,
    async answer(state, output, signal) {
      const answer = await match.answer(
        state,
        { ...output, logits: output.logits && reordered(output.logits, choice) },
        signal,
      );
      return { ...answer, logits: reordered(answer.logits, choice) };
    },
  };
}

/** From a yes/no question's order, which has no first, to the choice's, or back. */
function reordered(values: readonly number[], { keys }: RenderedQuestion): readonly number[] {
  return YES.test(keys[0] as string) ? values.toReversed() : values;
}

import { asRowFault, KevError } from '../../core/errors.js';
import { requestParts } from '../../core/question-set.js';
import type { Decider } from '../../runtime/decider.js';
import type { Inbox } from './inbox.js';

const SAMPLE_ROWS = 100;
/** A few stray rows are marked for review, and are no reason for another model. */
const LEAST_SHARE = 0.05;
const ANY_QUESTION = '{"any": {"type": "noul"}}';

/** Names the multilingual model if this one cannot read many of the rows. It only tokenizes a sample. */
export async function languageAdvice(decider: Decider, { items }: Inbox): Promise<string | undefined> {
  const step = Math.ceil(items.length / SAMPLE_ROWS);
  const sample = items.filter(({ at }) => at % step === 0);
  const requests = await Promise.all(
    sample.map(({ state }) => decider.encode(requestParts(state, ANY_QUESTION), {}).catch(asRowFault)),
  );
  const share =
    requests.filter((request) => !(request instanceof KevError) && request.state.isUnreadable).length / sample.length;
  if (share < LEAST_SHARE) return undefined;
  return `About ${Math.round(100 * share)}% of these rows are not in English, and this model cannot read them. Run the command again with --model multilingual, which downloads that model once. Your labels are kept.`;
}

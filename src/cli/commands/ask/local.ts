import { writeJson } from '../../../core/json/write.js';
import { renderQuestions } from '../../../core/question-set.js';
import { resultJson } from '../../../core/response.js';
import { Decider } from '../../../runtime/decider.js';
import { STARTER_NOTICE } from '../../../store/catalogue.js';
import { loadOptionsOf, type ModelFlags } from '../../model-flags.js';
import type { Asked } from './questions.js';
import { type Answerer, type Notify, readResult } from './result.js';

/** A model in this process. */
export async function load(asked: Asked, flags: ModelFlags, notify: Notify, onlyRequest?: string): Promise<Answerer> {
  const options = {
    temperature: flags.calibration === undefined ? asked.temperature : undefined,
    ...loadOptionsOf(flags),
    taught: [...(flags.taught ?? []), ...(asked.taughtSource ? [asked.taughtSource] : [])],
    onNotice: (message: string) => message === STARTER_NOTICE || notify(message),
  };
  const decider = await Decider.load(options, onlyRequest);
  const { taught, info } = decider;
  if (taught && !renderQuestions(asked.questions).some((question) => taught.match(question))) {
    notify(
      'warning: no question here was taught in these words, so the model answers untaught; use the taught wording',
    );
  }
  return {
    check: (questions) => decider.checkQuestions(questions),
    async answer(request, signal) {
      const decision = await decider.decide(request, { signal });
      return readResult(writeJson(resultJson(decision, info.served_by)));
    },
    close: () => decider.close(),
  };
}

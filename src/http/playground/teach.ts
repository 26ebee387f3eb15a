import type { KevError } from '../../core/errors.js';
import { parseJson } from '../../core/json/parse.js';
import type { JsonObject } from '../../core/json/value.js';
import type { TeachingLine, TeachingOutcome } from '../../core/playground.js';
import { renderQuestions } from '../../core/question-set.js';
import type { Decider } from '../../runtime/decider.js';
import { type LabelledState, teach } from '../../teaching/teacher.js';
import type { Examples } from './read-examples.js';

/** An ordinary request may wait behind this many rows, where the command would have 64 under way. */
const EXAMPLES_AT_ONCE = 4;
const PROGRESS_MS = 200;

export async function teachExamples(
  decider: Decider,
  { questionsJson, examples }: Examples,
  signal: AbortSignal,
  onProgress: (line: TeachingLine) => void,
): Promise<TeachingOutcome> {
  const questions = parseJson(questionsJson) as JsonObject;
  const rendered = renderQuestions(questions);
  let reportedAt = performance.now();
  const report = (line: TeachingLine): void => {
    if (performance.now() - reportedAt < PROGRESS_MS) return;
    reportedAt = performance.now();
    onProgress(line);
  };
  const faults: KevError[] = [];
  let read = 0;
  const onRead = (error: KevError | undefined): void => {
    if (error) faults.push(error);
    report({ read: ++read, of: examples.length });
  };
  async function* labelled(): AsyncGenerator<LabelledState> {
    for (const { text, labels: places } of examples) {
      const labels = rendered.flatMap((question, at) =>
        places[at] === undefined ? [] : { question, label: places[at] },
      );
      yield { state: text, questions, labels, onRead };
    }
  }

  const taught = await decider.admit(
    () =>
      teach(decider, { questions, rendered }, labelled(), {
        signal,
        examplesAtOnce: EXAMPLES_AT_ONCE,
        // As the command does, whatever this server does with a long state.
        overflow: 'truncate',
        onLearning: (learning, share) => report({ learning, share }),
      }),
    signal,
  );
  const leftOut = faults[0] && { rows: faults.length, reason: faults[0].message };
  return { questions: taught.questions, left_out: leftOut, file: taught.json };
}

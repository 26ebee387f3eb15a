import { attempt, KevError } from '../core/errors.js';
import type { TeachOptions } from '../core/options.js';
import { warningsOf } from '../core/warnings.js';
import { type TeachingRow, teach } from '../labelling/teach.js';
import type { Decider } from '../runtime/decider.js';
import { inItem, readExample, setOf } from './examples.js';
import { withSave } from './taught.js';
import type { Example, Questions, Taught } from './types.js';
import type { Warn } from './warner.js';

export async function teachExamples<Asked extends Questions>(
  decider: Decider,
  warn: Warn,
  asked: Asked,
  examples: Iterable<Example> | AsyncIterable<Example>,
  options: TeachOptions,
): Promise<Taught<Asked>> {
  const set = setOf(asked);
  warn(warningsOf(set.rendered));

  async function* rows(): AsyncGenerator<TeachingRow> {
    let count = 0;
    for await (const example of examples) {
      const index = count++;
      const read = attempt(() => readExample(example, set));
      if (read instanceof KevError) throw inItem(read, 'example', index);
      const labels = set.rendered.flatMap((question) => {
        const label = Object.hasOwn(read.labels, question.id) ? read.labels[question.id] : undefined;
        return label === undefined ? [] : { question, label };
      });
      const onRead = (error: KevError | undefined): void => {
        if (error) throw inItem(error, 'example', index);
      };
      yield { ...read, labels, questions: set.questions, onRead };
    }
  }

  return withSave(
    await teach(decider, set, rows(), {
      ...options,
      onWarning: (warning) => warn([warning]),
    }),
  );
}

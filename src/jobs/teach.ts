import { KevError } from '../core/errors.js';
import type { TaughtQuestion, TeachOptions } from '../core/options.js';
import { grouped, percent } from '../core/wording.js';
import type { InputRow } from '../formats/row.js';
import { type LabelReading, readLabels, ScaleCheck } from '../formats/row-labels.js';
import type { Decider } from '../runtime/decider.js';
import { type LabelledState, type TeachingResult, teach } from '../teaching/teacher.js';
import type { Table } from './eval/report-tables.js';

interface TeachRowsOptions extends LabelReading, TeachOptions {
  onRow(line: number): void;
  /** A row or a label that is left out. */
  onProblem(line: number, error: KevError): void;
}

export function teachRows(
  decider: Decider,
  rows: AsyncIterable<InputRow>,
  options: TeachRowsOptions,
): Promise<TeachingResult> {
  const { onRow, onProblem } = options;
  async function* examples(): AsyncGenerator<LabelledState> {
    const scales = new ScaleCheck();
    for await (const row of rows) {
      const onRead = (error: KevError | undefined): void => {
        if (error) onProblem(row.line, error);
        onRow(row.line);
      };
      const read = readLabels(row, options);
      if (read instanceof KevError) {
        onRead(read);
        continue;
      }
      for (const finding of [...read.labelled, ...read.unusable]) scales.add(row.line, finding);
      for (const finding of read.unusable) if (finding.kind === 'badLabel') onProblem(row.line, finding.error);
      if (read.labelled.length > 0) yield { ...read, labels: read.labelled, onRead };
      else onRead(undefined);
    }
    scales.finish();
  }
  return teach(decider, options.set, examples(), options);
}

export function teachingTable(questions: Readonly<Record<string, TaughtQuestion>>): Table {
  const entries = Object.entries(questions);
  const hasThresholds = entries.some(([, { automation }]) => automation);
  const rows = entries.map(([id, { taught, rows, before, after, automation }]) => [
    ...[id, taught ? 'yes' : 'no', grouped(rows), percent(before), percent(after)],
    ...(hasThresholds
      ? [automation?.threshold?.toFixed(4) ?? 'none', percent(automation?.share), percent(automation?.error_bound)]
      : []),
  ]);
  const notes = entries.flatMap(([id, { reason, truncated, uses_model, automation }]) => [
    ...(truncated > 0
      ? [`For ${id}, the model read only the start of ${grouped(truncated)} rows. Teaching read all their words.`]
      : []),
    ...(reason ? [`${id} stays untaught: ${reason}.`] : []),
    ...(uses_model === false ? [`${id} does as well without the model, which is not run for it.`] : []),
    ...(automation?.threshold === null
      ? [
          `${id} has no safe threshold yet, so all its answers are marked for review; label more rows, or allow more errors.`,
        ]
      : []),
  ]);
  const head = [
    'question',
    'taught',
    'rows',
    'before',
    'after',
    ...(hasThresholds ? ['threshold', 'automated', 'error bound'] : []),
  ];
  return { title: 'Accuracy, on rows that the answers were not fitted on', head, rows, wordColumns: 2, notes };
}

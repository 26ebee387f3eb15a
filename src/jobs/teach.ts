import { KevError } from '../core/errors.js';
import { NONE_OF_THESE, PICKED, PICKED_COLUMN } from '../core/labelling.js';
import { TAGS } from '../core/labels.js';
import { folded } from '../core/names.js';
import type { TaughtQuestion, TeachOptions } from '../core/options.js';
import { counted, formatCount, listed, percent, quote } from '../core/wording.js';
import type { Input } from '../formats/open-input.js';
import { type LabelReading, readLabels, ScaleCheck } from '../formats/row-labels.js';
import { type TeachingResult, type TeachingRow, teach } from '../labelling/teach.js';
import type { Decider } from '../runtime/decider.js';
import type { Table } from './eval/report-tables.js';

interface TeachRowsOptions extends LabelReading, TeachOptions {
  onRow(): void;
  onWarning(warning: string): void;
  /** A row or a label that is left out. `place` is its line, and its file if there are several. */
  onProblem(place: string, error: KevError): void;
}

/** Where a text has two labels, the later one counts. */
export function teachRows(
  decider: Decider,
  inputs: readonly Input[],
  options: TeachRowsOptions,
): Promise<TeachingResult> {
  async function* rows(): AsyncGenerator<TeachingRow> {
    for (const input of inputs) yield* rowsOf(input, inputs.length > 1 ? ` of ${input.name}` : '', options);
  }
  return teach(decider, options.set, rows(), { ...options, columns: inputs[0]?.columns });
}

async function* rowsOf(input: Input, ofFile: string, options: TeachRowsOptions): AsyncGenerator<TeachingRow> {
  const scales = new ScaleCheck();
  for await (const row of input.rows) {
    const place = `line ${row.line}${ofFile}`;
    const onRead = (error: KevError | undefined): void => {
      if (error) options.onProblem(place, error);
      options.onRow();
    };
    const read = readLabels(row, options);
    const picked = PICKED.find((each) => each === (folded(row.picked ?? '') || 'unknown'));
    if (read instanceof KevError || !picked) {
      const problem = `${PICKED_COLUMN} is ${quote(row.picked ?? '')}; use ${listed(PICKED)}`;
      onRead(read instanceof KevError ? read : new KevError('invalid_label', problem));
      continue;
    }
    const labels: TeachingRow['labels'][number][] = [...read.labelled];
    for (const finding of [...read.labelled, ...read.unusable]) scales.add(row.line, finding);
    for (const finding of read.unusable) {
      if (finding.kind === 'badLabel') options.onProblem(place, finding.error);
      if (finding.kind === 'noneOfThese') labels.push({ question: finding.question, label: NONE_OF_THESE });
    }
    yield { state: read.state, questions: read.questions, labels, picked, onRead };
  }
  scales.finish();
}

export function teachingTable(questions: Readonly<Record<string, TaughtQuestion>>, areTags = false): Table {
  const entries = Object.entries(questions);
  const hasThresholds = entries.some(([, { automation }]) => automation);
  const rows = entries.map(([id, { taught, rows, before, after, automation }]) => [
    ...[id, taught ? 'yes' : 'no', formatCount(rows), percent(before), percent(after)],
    ...(hasThresholds
      ? [automation?.threshold?.toFixed(4) ?? 'none', percent(automation?.share), percent(automation?.error_bound)]
      : []),
  ]);
  const notes = entries.flatMap(([id, { reason, truncated, automation }], place) => [
    // Tags share one promise.
    ...(automation && !(areTags && place > 0) ? [`${areTags ? TAGS : id}: ${automation.sentence}`] : []),
    ...(reason ? [`${id} stays untaught: ${reason}.`] : []),
    ...(truncated > 0
      ? [`For ${id}, ${counted(truncated, 'row')} could be read only in part. Such rows always need review.`]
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

import { useMemo, useState } from 'preact/hooks';
import { counted, grouped, listed } from '../../core/wording.js';
import type { Asked } from '../form.js';
import { Notice, Undoable } from '../parts.js';
import { type Labels, type LabelsOfOne, labelColumn, labelOf, labelsInColumn, lostNames } from './labels.js';
import { columnName, type Line, type Sheet } from './sheet.js';

const CLEAR = 'clear';

interface Change {
  readonly outcome: string;
  readonly before: LabelsOfOne;
  readonly changed: LabelsOfOne;
}

interface Props {
  readonly sheet: Sheet;
  readonly lines: readonly Line[];
  readonly question: Asked;
  readonly labels: Labels;
  setLabels(labels: Labels): void;
}

/** Changes many of a question's labels at once: takes them from a column, moves or clears them. Each can be undone. */
export function LabelTools({ sheet, lines, question, labels, setLabels }: Props) {
  const [last, setLast] = useState<Change | undefined>(undefined);
  const own = labels[question.key] ?? {};
  const labelled = new Set(lines.flatMap((line) => (labelOf(labels, question, line) === undefined ? [] : line.id)));
  const lost = lostNames(lines, question, labels);
  const [firstLost] = lost;
  const named = labelColumn(sheet, question);
  const offered = useMemo(
    () => (named === undefined ? [] : Object.keys(labelsInColumn(sheet, lines, question, named).found)),
    [lines, question],
  );

  function change(changed: LabelsOfOne, outcome: string): void {
    setLast({ outcome, before: own, changed });
    setLabels({ ...labels, [question.key]: { ...own, ...changed } });
  }

  function take(column: number): void {
    const { found, unknown } = labelsInColumn(sheet, lines, question, column);
    const added = Object.entries(found).filter(([id]) => !labelled.has(id));
    const kept = Object.entries(found).filter(([id, name]) => labelled.has(id) && own[id] !== name).length;
    const outcome = [
      `Took ${counted(added.length, 'label')} from “${columnName(sheet, column)}”.`,
      kept > 0 && `Yours were kept for ${counted(kept, 'row')} where it differs.`,
      unknown.length > 0 &&
        `Left out ${counted(unknown.length, 'cell')} with no such answer: ${listed(new Set(unknown))}.`,
    ];
    change(Object.fromEntries(added), outcome.filter(Boolean).join(' '));
  }

  /** Those of other files too, as the option is the same for all. */
  function move(from: string, to: string): void {
    const ids = Object.keys(own).filter((id) => own[id] === from);
    change(
      Object.fromEntries(ids.map((id) => [id, to])),
      `Moved ${counted(ids.length, 'label')} from “${from}” to “${to}”.`,
    );
  }

  function clear(): void {
    // One stray key in the closed list chooses this, and the way back does not outlast a reload.
    if (!confirm(`Clear this question’s ${counted(labelled.size, 'label')}?`)) return;
    change(Object.fromEntries(lines.map(({ id }) => [id, undefined])), `Cleared ${counted(labelled.size, 'label')}.`);
  }

  /** A row that has been labelled since keeps that label. */
  function undo({ before, changed }: Change): void {
    const restored = Object.keys(changed).flatMap((id) => (own[id] === changed[id] ? [[id, before[id]]] : []));
    setLabels({ ...labels, [question.key]: { ...own, ...Object.fromEntries(restored) } });
    setLast(undefined);
  }

  return (
    <>
      <span class="tally" role="status">
        <b>{grouped(labelled.size)}</b> labelled
      </span>
      <select
        aria-label="Change many labels"
        class="many"
        value=""
        onChange={({ currentTarget }) => {
          if (currentTarget.value === CLEAR) clear();
          else take(Number(currentTarget.value));
          currentTarget.value = '';
        }}
      >
        <option value="">Import or clear…</option>
        {sheet.columns.map(
          (_, at) =>
            at !== sheet.column && (
              <option key={at} value={at}>
                Take labels from “{columnName(sheet, at)}”
              </option>
            ),
        )}
        <option value={CLEAR}>Clear all labels</option>
      </select>
      {named !== undefined && offered.some((id) => !labelled.has(id)) && (
        <button type="button" class="quiet" onClick={() => take(named)}>
          Use the labels in the column “{columnName(sheet, named)}”
        </button>
      )}
      {last && (
        <Undoable onUndo={() => undo(last)} onKeep={() => setLast(undefined)}>
          {last.outcome}
        </Undoable>
      )}
      {firstLost !== undefined && (
        <Notice kind="warning">
          Rows labelled {listed(lost)} count as unlabelled, as the question no longer has that answer.
          <select
            aria-label={`Move the labels “${firstLost}”`}
            value=""
            onChange={({ currentTarget }) => move(firstLost, currentTarget.value)}
          >
            <option value="">Move “{firstLost}” to…</option>
            {question.choices.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        </Notice>
      )}
    </>
  );
}

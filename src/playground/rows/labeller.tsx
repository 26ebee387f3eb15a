import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { counted, grouped, percent } from '../../core/wording.js';
import { type Answer, shownOrder, surenessOf } from '../answers.js';
import type { Asked } from '../form.js';
import type { Result } from './answering.js';
import { type Labels, labelOf } from './labels.js';
import { useOrder } from './order.js';
import { RowDetail } from './row-detail.js';
import { RowList } from './row-list.js';
import type { Line, Sheet } from './sheet.js';

const CHARACTERS_LISTED = 200;
const STEPS: Readonly<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Number.POSITIVE_INFINITY,
  Home: Number.NEGATIVE_INFINITY,
};

interface Props {
  /** Differs for another file, column or question. */
  readonly id: string;
  readonly isShown: boolean;
  readonly sheet: Sheet;
  readonly lines: readonly Line[];
  readonly results: readonly Result[];
  readonly isAnswering: boolean;
  readonly question: Asked;
  /** The question's place in each result. */
  readonly place: number;
  readonly labels: Labels;
  /** Shown above the list. */
  readonly children: ComponentChildren;
  setLabels(labels: Labels): void;
}

/** The rows for one question, and the one that is being labelled. */
export function Labeller(props: Props) {
  const { id, isShown, sheet, lines, results, isAnswering, question, place, labels, setLabels, children } = props;
  const labelAt = (row: number) => labelOf(labels, question, lines[row] as Line);
  const answerAt = (row: number) => results[row]?.answers?.[place];
  const isLabelled = (row: number) => labelAt(row) !== undefined;
  const listing = { id, count: lines.length, results, place, isLabelled };
  const { order, isHeld, chosen, unsorted, hold, release } = useOrder(listing);
  const list = useRef<HTMLDivElement>(null);
  const detail = useRef<HTMLDivElement>(null);
  // While answers arrive, the top row keeps changing, and a key would label one that was never read.
  const selected = chosen ?? (isAnswering || results.length === 0 ? undefined : 0);
  const row = selected === undefined ? undefined : order[selected];

  const takeKeys = () => list.current?.focus({ preventScroll: true });

  function select(at: number): void {
    hold(Math.max(0, Math.min(at, order.length - 1)));
    takeKeys();
  }

  function sortAgain(): void {
    release();
    list.current?.scrollTo(0, 0);
    takeKeys();
  }

  // Whoever asks for answers wants them sorted, and the keys to go to the list.
  useEffect(() => {
    if (isAnswering) sortAgain();
  }, [isAnswering]);
  useEffect(takeKeys, [isShown]);

  function label(choice: number | undefined): void {
    const line = row === undefined ? undefined : lines[row];
    if (selected === undefined || !line || line.error) return;
    const name = choice === undefined ? undefined : question.choices[choice];
    setLabels({ ...labels, [question.key]: { ...labels[question.key], [line.id]: name } });
    select(choice === undefined ? selected : selected + 1);
  }

  function actionFor(key: string, takesEnter: boolean): (() => void) | undefined {
    const step = STEPS[key];
    if (step !== undefined) return () => select(selected === undefined ? 0 : selected + step);
    if (row === undefined) return key === 'Enter' && takesEnter ? () => select(0) : undefined;
    if (key === 'Backspace' || key === 'Delete') return () => label(undefined);
    if (key === '/') return () => detail.current?.querySelector('input')?.focus();
    const choice =
      key === 'Enter' && takesEnter ? (labelAt(row) ?? answerAt(row)?.top) : choiceOfKey(key, question, answerAt(row));
    return choice === undefined ? undefined : () => label(choice);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, target, ctrlKey, metaKey, altKey, repeat } = event;
    if (target instanceof HTMLInputElement) return void (key === 'Escape' && takeKeys());
    // The arrows scroll a long text that was tabbed to.
    if (key in STEPS && (target as Element).matches('.reading')) return;
    const action = ctrlKey || metaKey || altKey ? undefined : actionFor(key, !(target instanceof HTMLButtonElement));
    if (!action) return;
    event.preventDefault();
    // A key that is held down only moves: it must not confirm rows that nobody read.
    if (!repeat || key in STEPS) action();
  }

  function summary(at: number): ComponentChildren {
    const row = order[at] as number;
    const [line, answer, given] = [lines[row] as Line, answerAt(row), labelAt(row)];
    const name = question.choices[given ?? answer?.top ?? -1];
    return (
      <>
        <span class="text" dir="auto">
          {line.text.slice(0, CHARACTERS_LISTED)}
        </span>
        {(line.error ?? results[row]?.error) && <span class="chip unsure">not answered</span>}
        {name !== undefined && (
          <bdi class={given === undefined ? 'chip' : 'chip good'}>
            {given !== undefined && '✓ '}
            {name}
          </bdi>
        )}
        {answer && (
          <span class="share">
            {given === undefined || given === answer.top ? percent(surenessOf(answer)) : 'yours'}
          </span>
        )}
      </>
    );
  }

  return (
    <>
      <div class="line wraps tools">
        {children}
        <button type="button" class="quiet" disabled={results.length === 0} onClick={sortAgain}>
          Sort the least sure first
          {unsorted > 0 && ` (${grouped(unsorted)} new)`}
        </button>
      </div>
      <section class="labeller" aria-label="Labelling" onKeyDown={onKeyDown}>
        <RowList
          key={id}
          count={order.length}
          selected={selected}
          box={list}
          row={summary}
          onSelect={(at) => {
            select(at);
            // On a phone it is above the list.
            detail.current?.scrollIntoView({ block: 'nearest' });
          }}
          onScrolled={() => isHeld || hold()}
        />
        <div class="card detail" tabIndex={-1} ref={detail}>
          {row !== undefined ? (
            <RowDetail
              key={`${id}/${row}`}
              line={lines[row] as Line}
              lineNumber={sheet.rows[row]?.line ?? 0}
              result={results[row]}
              answer={answerAt(row)}
              label={labelAt(row)}
              question={question}
              onLabel={label}
            />
          ) : isAnswering ? (
            <p class="empty">
              Answers are arriving, the least sure first. Those are the best ones to label.
              <button type="button" onClick={() => select(0)}>
                Start labelling now
              </button>
            </p>
          ) : (
            <p class="empty">
              <span>
                Check that the list shows your texts, then press{' '}
                <b>Answer {counted(lines.length - results.length, 'row')}</b>.
              </span>
            </p>
          )}
        </div>
      </section>
    </>
  );
}

function choiceOfKey(key: string, question: Asked, answer: Answer | undefined): number | undefined {
  if (question.type === 'noul' && /^[yn]$/i.test(key)) return Number(key.toLowerCase() === 'n');
  return /^[1-9]$/.test(key) ? shownOrder(question, answer)[Number(key) - 1] : undefined;
}

import { useEffect, useRef, useState } from 'preact/hooks';
import { counted, grouped } from '../../core/wording.js';
import type { Asking } from '../form.js';
import { Busy, download, Notice, Unfinished } from '../parts.js';
import { useSaved } from '../storage.js';
import { useAnswering } from './answering.js';
import { labelsFile, questionSetFile, resultsFile } from './downloads.js';
import { DropZone, FileBar } from './file-bar.js';
import { LabelTools } from './label-tools.js';
import { Labeller } from './labeller.js';
import { examplesOf, type Labels, labelOf } from './labels.js';
import type { Line, Sheet } from './sheet.js';
import { useReading } from './use-reading.js';

const CHANGES = {
  questions:
    'The questions have changed, so the rows need new answers. Your labels are kept: clear those of a question that now means something else.',
  model: 'The server runs another model now, so the rows need new answers. Your labels are kept.',
};

/** What this step and the next both work on. */
export interface Work {
  readonly isShown: boolean;
  readonly sheet: Sheet | undefined;
  readonly lines: readonly Line[];
  readonly asking: Asking;
  readonly labels: Labels;
}

interface Props extends Work {
  setSheet(sheet: Sheet): void;
  setLabels(labels: Labels): void;
}

/** Takes a file that is dropped anywhere, which the browser would otherwise open in place of the page. */
function useDrop(onFile: (file: File) => void): boolean {
  const [isOver, setIsOver] = useState(false);
  const latest = useRef(onFile);
  latest.current = onFile;
  useEffect(() => {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setIsOver(event.type === 'dragover');
      const file = event.type === 'drop' && event.dataTransfer.files[0];
      if (file) latest.current(file);
    };
    const types = ['dragover', 'dragleave', 'drop'] as const;
    for (const type of types) addEventListener(type, onDrag);
    return () => {
      for (const type of types) removeEventListener(type, onDrag);
    };
  }, []);
  return isOver;
}

export function Rows({ isShown, sheet, setSheet, lines, asking, labels, setLabels }: Props) {
  const reading = useReading(sheet, setSheet);
  const { results, changed, isSaved, task, start } = useAnswering(sheet, lines, asking);
  const [shownKey, setShownKey] = useSaved('question', '');
  const isOver = useDrop((file) => {
    location.hash = '#rows';
    reading.readFile(file);
  });
  const { questions, problem } = asking;
  const place = Math.max(
    0,
    questions.findIndex(({ key }) => key === shownKey),
  );
  const question = questions[place];
  const frame = { class: isOver ? 'rows drop-target' : 'rows', hidden: !isShown };

  if (!sheet) {
    return (
      <div {...frame}>
        <DropZone reading={reading} />
      </div>
    );
  }
  if (problem || !question) {
    return (
      <div {...frame}>
        <FileBar {...{ sheet, reading, setSheet }}>{null}</FileBar>
        <Unfinished problem={problem} />
      </div>
    );
  }

  const left = lines.length - results.length;
  const failed = results.filter(({ error }) => error).length;
  const hasLabels = lines.some((line) => questions.some((each) => labelOf(labels, each, line) !== undefined));
  const id = `${sheet.id}/${sheet.column}/${question.key}`;
  return (
    <div {...frame}>
      <FileBar {...{ sheet, reading, setSheet }}>
        {left > 0 ? (
          <button type="button" class="primary" aria-disabled={task.isBusy} onClick={start}>
            {task.isBusy ? 'Answering…' : `Answer ${counted(left, 'row')}`}
          </button>
        ) : (
          <>
            <span class="hint" role="status">
              {isSaved ? 'Answers saved from last time. ' : failed === 0 && 'All answered'}
              {failed > 0 && `${counted(failed, 'row')} could not be answered: see the end of the list`}
            </span>
            <button type="button" class="quiet" onClick={start}>
              Answer again
            </button>
          </>
        )}
        <Busy task={task} share={results.length / lines.length}>
          {grouped(results.length)} of {grouped(lines.length)}
        </Busy>
      </FileBar>
      {task.error && <Notice kind="error">{task.error}</Notice>}
      {changed && !task.isBusy && <Notice kind="warning">{CHANGES[changed]}</Notice>}
      <Labeller
        isAnswering={task.isBusy}
        {...{ id, isShown, sheet, lines, results, question, place, labels, setLabels }}
      >
        <select
          aria-label="Question to label"
          class="which"
          value={question.key}
          onChange={({ currentTarget }) => setShownKey(currentTarget.value)}
        >
          {questions.map(({ key, title }) => (
            <option key={key} value={key}>
              {title}
            </option>
          ))}
        </select>
        <LabelTools key={id} {...{ sheet, lines, question, labels, setLabels }} />
      </Labeller>
      <div class="actions">
        <span class="hint">Download</span>
        <button
          type="button"
          disabled={results.length === 0}
          onClick={() => download('results.csv', resultsFile(sheet, lines, results, questions, labels))}
        >
          Results
        </button>
        <button
          type="button"
          disabled={!hasLabels}
          onClick={() => download(...labelsFile(examplesOf(lines, questions, labels), questions))}
        >
          Labels
        </button>
        <button type="button" onClick={() => download('questions.json', questionSetFile(questions))}>
          Question set
        </button>
        <a class="button next" href="#teach">
          Next: teach from your labels →
        </a>
      </div>
    </div>
  );
}

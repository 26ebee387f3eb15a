import { useMemo, useState } from 'preact/hooks';
import { writeJson } from '../../core/json/write.js';
import type { TeachingLine } from '../../core/playground.js';
import { sum } from '../../core/probabilities.js';
import { counted, grouped } from '../../core/wording.js';
import type { Asked, Asking } from '../form.js';
import { Busy, Notice, StartButton, Unfinished } from '../parts.js';
import { labelJson } from '../rows/downloads.js';
import { type Example, examplesOf } from '../rows/labels.js';
import type { Work } from '../rows/rows.js';
import { digest } from '../rows/sheet.js';
import { callForLines } from '../server.js';
import { useSavedLarge } from '../storage.js';
import { useTask } from '../use-task.js';
import { Outcome, type Taught } from './outcome.js';
import { adviceOn, GOOD_COUNT, shortfallOf } from './readiness.js';

function requestOf(examples: readonly Example[], { questions, json }: Asking): string {
  const written = examples.map(({ line, places }) => {
    const labels = questions.map((question, at) => writeJson(labelJson(question, places[at])));
    return `[${[JSON.stringify(line.text), ...labels].join()}]`;
  });
  return `{"questions": ${json}, "examples": [${written.join()}]}`;
}

export function Teach({ isShown, sheet, lines, asking, labels }: Work) {
  const { questions, problem } = asking;
  const [taught, setTaught] = useSavedLarge<Taught>('taught');
  const [progress, setProgress] = useState<{ words: string; share?: number }>({ words: '' });
  const task = useTask([asking.json, labels]);
  const examples = useMemo(
    () => (isShown ? examplesOf(lines, questions, labels) : []),
    [isShown, lines, questions, labels],
  );
  const current = useMemo(
    () => digest(asking.json + examples.map(({ line, places }) => [line.id, places]).join()),
    [examples],
  );
  if (!isShown) return null;

  const countsOf = ({ choices }: Asked, at: number): number[] => {
    const counts = choices.map(() => 0);
    for (const { places } of examples) if (places[at] !== undefined) (counts[places[at]] as number)++;
    return counts;
  };
  const counts = questions.map(countsOf);
  const canTeach = !problem && questions.some(({ choices }, at) => !shortfallOf(counts[at] as number[], choices));

  async function teach(signal: AbortSignal): Promise<void> {
    const titles = questions.map(({ name, title }) => [name, title] as const);
    setProgress({ words: 'Starting…' });
    for await (const line of callForLines<TeachingLine>('playground/teach', requestOf(examples, asking), signal)) {
      if ('file' in line) setTaught({ ...line, titles, digest: current });
      else if ('learning' in line) setProgress({ words: `Learning “${line.learning}”`, share: line.share });
      else setProgress({ words: `Read ${grouped(line.read)} of ${grouped(line.of)}`, share: line.read / line.of });
    }
  }

  const isStale = taught?.digest !== current;
  return (
    <div class="teach">
      <section class="pane" aria-labelledby="your-labels">
        <div class="line">
          <h2 id="your-labels">Your labels</h2>
        </div>
        <div class="scrolls">
          <p class="hint">
            Only answers that you set or confirmed are taught from. About {GOOD_COUNT} for each option is a good start.
          </p>
          {problem ? (
            <Unfinished problem={problem} />
          ) : (
            questions.map((question, at) => (
              <Tally key={question.key} question={question} counts={counts[at] as number[]} />
            ))
          )}
        </div>
        <div class="actions">
          <StartButton task={task} disabled={!canTeach} onClick={() => task.start(teach)}>
            {examples.length > 0 ? `Teach from ${counted(examples.length, 'row')}` : 'Teach'}
          </StartButton>
          <Busy task={task} share={progress.share}>
            {progress.words}
          </Busy>
          {!task.isBusy && (
            <a class="button" href="#rows">
              {sheet ? 'Label more rows' : 'Choose a file to label'}
            </a>
          )}
        </div>
      </section>
      <section class="pane" aria-labelledby="result" aria-busy={task.isBusy}>
        <div class="line">
          <h2 id="result">Result</h2>
        </div>
        <div class="scrolls" aria-live="polite">
          {taught && sheet ? (
            <>
              {isStale && (
                <Notice kind="warning">Out of date: the labels or the questions have changed. Teach again.</Notice>
              )}
              <div class={isStale ? 'stack stale' : 'stack'}>
                <Outcome taught={taught} sheet={sheet} />
              </div>
            </>
          ) : (
            <p class="empty">
              Teaching learns your way of answering from your labels. You see how much better it gets, and receive a
              file that gives those answers. The server keeps nothing.
            </p>
          )}
        </div>
      </section>
    </div>
  );
}

function Tally({ question: { title, choices }, counts }: { question: Asked; counts: readonly number[] }) {
  const shortfall = shortfallOf(counts, choices);
  return (
    <article class="card stack tally">
      <div class="line">
        <h3 dir="auto">{title}</h3>
        <span class="hint">{counted(sum(counts), 'label')}</span>
      </div>
      <div class="chips">
        {choices.map((name, at) => (
          <span key={name} class={counts[at] ? 'chip good' : 'chip'}>
            <bdi>{name}</bdi> <b>{grouped(counts[at] as number)}</b>
          </span>
        ))}
      </div>
      <p class={shortfall ? 'problem' : 'hint'}>{shortfall ?? adviceOn(counts, choices)}</p>
    </article>
  );
}

import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { QuestionStanding } from '../../core/labelling.js';
import { FEWEST_ROWS } from '../../core/labels.js';
import type { View } from '../../core/playground.js';
import { counted, formatCount } from '../../core/wording.js';
import { Notice } from '../parts.js';
import { useTask } from '../use-task.js';
import type { SittingClient } from './sitting-client.js';

const RATES = [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3];
const PLOT = { width: 360, height: 170, left: 38, right: 16, top: 8, bottom: 22 };

/** Rounded down, as the sentence is. */
export const whole = (share: number): string => `${Math.floor(100 * share + 1e-9)}%`;

interface Props {
  readonly sitting: SittingClient;
  readonly view: View;
  /** The question to show until the person picks one. */
  readonly title?: string | undefined;
  readonly children?: ComponentChildren;
}

/** Where the labels stand, in words and as a plot. */
export function StandingPanel({ sitting, view, title, children }: Props) {
  const { standings, counts, setup, isLearning, problem } = view;
  const [picked, setPicked] = useState<string | undefined>(undefined);
  const standing = standings.find((each) => each.title === (picked ?? title)) ?? standings[0];
  const isCatchingUp = isLearning && standing?.labels === 0 && counts.labelled > FEWEST_ROWS;
  const task = useTask([]);
  return (
    <section class="card standing" aria-label="Where you stand" aria-busy={isLearning}>
      <div class="line">
        <h2 class="tally">{counted(counts.labelled, 'row')} labelled</h2>
        <span class="hint busy" style={{ visibility: isLearning ? 'visible' : 'hidden' }}>
          <span class="spinner" /> Learning
        </span>
      </div>
      {standings.length > 1 && (
        <div class="chips">
          {standings.map((each) => (
            <button
              key={each.title}
              type="button"
              class="field"
              aria-pressed={each === standing}
              onClick={({ currentTarget, detail }) => {
                setPicked(each.title);
                if (detail > 0) currentTarget.blur();
              }}
            >
              <bdi>{each.title}</bdi> <b>{whole(each.automated)}</b>
            </button>
          ))}
        </div>
      )}
      {standing && <p class="sentence">{isCatchingUp ? 'Learning from your earlier labels…' : standing.sentence}</p>}
      {standing && <Plot standing={standing} showsAccuracy={view.fields[0]?.type !== 'tags'} />}
      <label class="hint">
        Errors allowed among automated rows{' '}
        <select
          value={setup.maxError}
          onChange={({ currentTarget }) => {
            task.start(() => sitting.change('setup', { maxError: Number(currentTarget.value) }));
            // The keys are for labelling again.
            currentTarget.blur();
          }}
        >
          {[...new Set([...RATES, setup.maxError])]
            .sort((a, b) => a - b)
            .map((rate) => (
              <option key={rate} value={rate}>
                {Number((100 * rate).toFixed(2))}%
              </option>
            ))}
        </select>
      </label>
      {(task.error ?? problem) && <Notice kind="error">{task.error ?? problem}</Notice>}
      {children}
    </section>
  );
}

interface PlotProps {
  readonly standing: QuestionStanding;
  /** Tags have an accuracy each, and none for the list. */
  readonly showsAccuracy: boolean;
}

function Plot({ standing: { curve, labels, accuracy, automated, outlook }, showsAccuracy }: PlotProps) {
  const { width, height, left, right, top, bottom } = PLOT;
  const ahead = outlook.kind === 'growing' ? { ...outlook, labels: labels + outlook.labels } : undefined;
  const reach = Math.max(50, ahead?.labels ?? labels);
  const step = 10 ** Math.floor(Math.log10(reach / 2));
  const most = Math.ceil(reach / (2 * step)) * 2 * step;
  const x = (count: number): number => left + ((width - left - right) * count) / most;
  const y = (share: number): number => top + (height - top - bottom) * (1 - share);
  const points = (of: 'accuracy' | 'automated'): string =>
    curve.map((point) => `${x(point.labels)},${y(point[of])}`).join(' ');
  const now = curve.at(-1);
  return (
    <figure class="plot">
      <svg
        viewBox={`0 0 ${width} ${height}`}
        role="img"
        aria-label="Rows automated and answers right, by number of labels"
      >
        {[0, 0.5, 1].map((share) => (
          <g key={share} class="axis">
            <path d={`M${left},${y(share)}H${width - right}`} />
            <text x={left - 5} y={y(share) + 4} text-anchor="end">
              {whole(share)}
            </text>
            <text
              x={x(share * most) + (share === 1 ? right : 0)}
              y={height - 5}
              text-anchor={share === 1 ? 'end' : 'middle'}
            >
              {formatCount(share * most)}
              {share === 1 && ' labels'}
            </text>
          </g>
        ))}
        {(['accuracy', 'automated'] as const).slice(showsAccuracy ? 0 : 1).map((name) => (
          <g key={name} class={name}>
            <polyline points={points(name)} />
            {now && <circle cx={x(now.labels)} cy={y(now[name])} r="3.5" />}
          </g>
        ))}
        {ahead && <path class="ahead" d={`M${x(labels)},${y(automated)}L${x(ahead.labels)},${y(ahead.automated)}`} />}
      </svg>
      <figcaption class="hint">
        <span class="automated">Automated: {whole(automated)}</span>
        {showsAccuracy && (
          <span class="accuracy">Right, of all rows: {accuracy === null ? 'not known yet' : whole(accuracy)}</span>
        )}
        {ahead && <span class="ahead">Estimate</span>}
      </figcaption>
    </figure>
  );
}

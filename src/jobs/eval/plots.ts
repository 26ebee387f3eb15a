import { formatCount, percent } from '../../core/wording.js';
import type { ScoredQuestion } from './question-report.js';

// Inline SVG. No text of the user's goes into a plot.

const AREA = { left: 58, top: 12, width: 320, height: 240 };
const TICKS = [0, 0.25, 0.5, 0.75, 1];
/** Tops for the error axis whose quarters are whole percentages. */
const ERROR_SCALES = [0.04, 0.08, 0.2, 0.4, 0.6, 0.8, 1];

const xOf = (share: number): string => (AREA.left + share * AREA.width).toFixed(1);
const yOf = (share: number): string => (AREA.top + (1 - share) * AREA.height).toFixed(1);

export function reliabilityPlot({ reliability, scored }: ScoredQuestion): string {
  const dots = reliability.map(({ probability, accuracy, rows }) => {
    const title = `${formatCount(rows)} rows: ${percent(probability)} sure, ${percent(accuracy)} right`;
    return dot(probability, accuracy, 3 + 9 * Math.sqrt(rows / scored), title);
  });
  const curve = polyline(reliability.map(({ probability, accuracy }) => [probability, accuracy]));
  return frame('Reliability plot', ['Probability of the top option', 'Share right'], 1, [
    line('guide', 0, 0, 1, 1),
    curve,
    ...dots,
  ]);
}

export function coveragePlot({ coverage, automation, scored, refused }: ScoredQuestion, maxError: number): string {
  const highest = Math.max(maxError, ...coverage.map(({ rows, errors }) => errors / rows));
  const top = ERROR_SCALES.find((scale) => scale > highest) ?? 1;
  const place = ({ rows, errors }: { rows: number; errors: number }): [number, number] => [
    rows / (scored + refused),
    errors / rows / top,
  ];
  const marks = [line('guide', 0, maxError / top, 1, maxError / top), polyline(coverage.map(place))];
  if (automation.threshold !== null) {
    marks.push(
      dot(...place(automation), 6, `Threshold ${automation.threshold}: ${percent(automation.share)} automated`),
    );
  }
  return frame('Coverage plot', ['Share of rows automated', 'Errors among them'], top, marks);
}

function frame(name: string, [across, up]: [string, string], top: number, marks: readonly string[]): string {
  const grid = TICKS.flatMap((tick) => [
    line('grid', tick, 0, tick, 1),
    line('grid', 0, tick, 1, tick),
    `<text x="${xOf(tick)}" y="${yOf(0)}" dy="22" text-anchor="middle">${tick * 100}%</text>`,
    `<text x="${xOf(0)}" y="${yOf(tick)}" dx="-8" dy="4" text-anchor="end">${Math.round(tick * top * 100)}%</text>`,
  ]);
  return `<svg viewBox="0 0 400 300" role="img" aria-label="${name}">${grid.join('')}
<text x="${xOf(0.5)}" y="294" text-anchor="middle">${across}</text>
<text transform="translate(12 ${yOf(0.5)}) rotate(-90)" text-anchor="middle">${up}</text>
${marks.join('')}</svg>`;
}

function line(kind: string, x1: number, y1: number, x2: number, y2: number): string {
  return `<line class="${kind}" x1="${xOf(x1)}" y1="${yOf(y1)}" x2="${xOf(x2)}" y2="${yOf(y2)}"/>`;
}

function polyline(points: readonly (readonly [number, number])[]): string {
  return `<polyline points="${points.map(([x, y]) => `${xOf(x)},${yOf(y)}`).join(' ')}"/>`;
}

function dot(x: number, y: number, radius: number, title: string): string {
  return `<circle cx="${xOf(x)}" cy="${yOf(y)}" r="${radius.toFixed(1)}"><title>${title}</title></circle>`;
}

import { errorBound } from '../../core/coverage.js';
import { counted, formatCount, percent, printable } from '../../core/wording.js';
import type { EvalReport } from './evaluate.js';
import { type Fit, TEMPERATURE_RANGE } from './fit.js';
import type { ScoredQuestion } from './question-report.js';

// The report's tables and sentences, which the terminal and the HTML page both show.

export interface Table {
  readonly title: string;
  readonly head: readonly string[];
  readonly rows: readonly (readonly string[])[];
  /** How many columns at the left hold words. The others hold figures. */
  readonly wordColumns: number;
  readonly notes: readonly string[];
}

const STEADY_ROWS = 200;
const THRESHOLDS_SHOWN = 10;
const CONFUSIONS_IN_TEXT = 3;

/** An error rate as the user gave it. */
export const allowed = (maxError: number): string => `${Number((maxError * 100).toPrecision(6))}%`;
const figure = (value: number): string => value.toFixed(3);
const short = (temperature: number): string => String(Number(temperature.toPrecision(4)));

export function headline({ rows, served_by, temperature }: EvalReport): string {
  return `${formatCount(rows)} ${rows === 1 ? 'row' : 'rows'}, model ${served_by.model} (${served_by.engine} engine), temperature ${short(temperature)}`;
}

export function scoredQuestions({ questions }: EvalReport): [string, ScoredQuestion][] {
  return Object.entries(questions).filter((entry): entry is [string, ScoredQuestion] => entry[1].accuracy !== null);
}

export function summaryTables(report: EvalReport): Table[] {
  return [
    qualityTable(report),
    automationTable(report),
    unreviewedTable(report),
    ...(report.fit ? [fitTable(report.fit, report.temperature)] : []),
  ];
}

function qualityTable(report: EvalReport): Table {
  const hasBadLabels = Object.values(report.questions).some((question) => question.bad_labels > 0);
  const rows = Object.entries(report.questions).map(([id, question]) => [
    id,
    formatCount(question.scored),
    ...(question.accuracy === null
      ? ['-', '-', '-', '-']
      : [
          percent(question.accuracy),
          percent(question.baseline.accuracy),
          figure(question.brier),
          figure(question.ece),
        ]),
    ...[question.truncated, question.refused, question.unlabelled].map(formatCount),
    ...(hasBadLabels ? [formatCount(question.bad_labels)] : []),
  ]);
  const notes = scoredQuestions(report)
    .filter(([, { accuracy, baseline }]) => accuracy <= baseline.accuracy)
    .map(([id, question]) => {
      return `${id} does no better than always answering "${namer(question)(question.baseline.label)}".`;
    });
  for (const [id, { review, taught_from }] of scoredQuestions(report)) {
    if (review > 0) notes.push(`${id} has ${counted(review, 'answer')} marked for review.`);
    if (taught_from === 0) continue;
    notes.push(
      `${id} was taught from ${formatCount(taught_from)} of these rows. They flatter it, so no threshold counts them.`,
    );
  }
  notes.push(...report.warnings.map(({ message, rows }) => `Warning on ${counted(rows, 'row')}: ${message}`));
  const head = ['question', 'scored', 'accuracy', 'baseline', 'Brier', 'ECE', 'cut', 'refused', 'no label'];
  if (hasBadLabels) head.push('bad label');
  return { title: 'Quality', head, rows, wordColumns: 1, notes };
}

function automationTable(report: EvalReport): Table {
  const rows = scoredQuestions(report).map(([id, { automation }]) => {
    const { threshold, share, rows, errors, error_bound } = automation;
    if (threshold === null) return [id, 'none', percent(0), '0', '-', '-'];
    return [id, threshold.toFixed(4), percent(share), formatCount(rows), formatCount(errors), percent(error_bound)];
  });
  return {
    title: `Automation at up to ${allowed(report.max_error)} errors`,
    head: ['question', 'threshold', 'automated', 'rows', 'errors', 'error bound'],
    rows,
    wordColumns: 1,
    notes: [
      "Act on an answer that is not marked for review when its top option's probability is at least the threshold.",
      'The bound is how high the true error rate could be, at 95% confidence. More rows lower it.',
      ...scoredQuestions(report).flatMap(([id, { automation, coverage }]) => {
        const least = Math.min(...coverage.map(errorBound));
        return automation.threshold === null && least < 0.5
          ? [`For ${id}, the lowest bound that these rows give is ${percent(least)}.`]
          : [];
      }),
    ],
  };
}

function unreviewedTable(report: EvalReport): Table {
  const rows = scoredQuestions(report).flatMap(([id, { unreviewed }]) => {
    if (!unreviewed) return [];
    const { share, rows, errors, error_bound } = unreviewed;
    const rates = [rows > 0 ? errors / rows : null, error_bound].map(percent);
    return [[id, percent(share), formatCount(rows), formatCount(errors), ...rates]];
  });
  const head = ['question', 'automated', 'rows', 'errors', 'error rate', 'error bound'];
  return { title: 'What the thresholds in use gave', head, rows, wordColumns: 1, notes: [] };
}

/** One threshold for each tenth of the rows, and the one that was chosen. */
export function thresholdTable({ coverage, automation, scored, refused }: ScoredQuestion): Table {
  const tenth = (rows = 0): number => Math.floor((rows * THRESHOLDS_SHOWN) / scored);
  const points = coverage.filter(
    ({ threshold, rows }, at) =>
      at === 0 || threshold === automation.threshold || tenth(rows) > tenth(coverage[at - 1]?.rows),
  );
  return {
    title: 'Thresholds',
    head: ['threshold', 'automated', 'rows', 'error rate', 'error bound'],
    rows: points.map((point) => [
      point.threshold.toFixed(4),
      percent(point.rows / (scored + refused)),
      formatCount(point.rows),
      percent(point.errors / point.rows),
      percent(errorBound(point)),
    ]),
    wordColumns: 0,
    notes: [],
  };
}

export function classTable({ classes = [] }: ScoredQuestion): Table {
  const rows = classes.map(({ label, rows, precision, recall }) => [
    label,
    formatCount(rows),
    percent(precision),
    percent(recall),
  ]);
  return { title: 'Classes', head: ['label', 'rows', 'precision', 'recall'], rows, wordColumns: 1, notes: [] };
}

export function confusionTable(question: ScoredQuestion): Table {
  const nameOf = namer(question);
  const rows = question.confusions.map(({ label, answer, rows }) => [nameOf(label), nameOf(answer), formatCount(rows)]);
  return { title: 'Commonest confusions', head: ['label', 'answer', 'rows'], rows, wordColumns: 2, notes: [] };
}

/** From an option's key, which is an index for a level, to what the user calls it. */
function namer({ classes = [] }: ScoredQuestion): (key: string) => string {
  const names = new Map(classes.map(({ key, label }) => [key, label]));
  return (key) => names.get(key) ?? key;
}

function fitTable({ temperature, rows, held_out: { folds, before, after } }: Fit, current: number): Table {
  const notes = [
    after.log_loss < before.log_loss
      ? 'Thresholds move with the temperature: run eval again with --calibration to get the new ones.'
      : 'The fit does not help on unseen rows; keep the present temperature.',
  ];
  if (TEMPERATURE_RANGE.some((end) => end === temperature)) {
    notes.push('The temperature is at the end of its range: the answers are all right, or no better than chance.');
  }
  if (rows < STEADY_ROWS) notes.push(`${rows} rows are few; label ${STEADY_ROWS} or more for a steady fit.`);
  return {
    title: `Fitted temperature ${temperature}, scored on rows that it was not fitted on (${folds} folds)`,
    head: ['temperature', 'log loss', 'Brier', 'ECE'],
    rows: [
      [short(current), ...[before.log_loss, before.brier, before.ece].map(figure)],
      ['fitted', ...[after.log_loss, after.brier, after.ece].map(figure)],
    ],
    wordColumns: 1,
    notes,
  };
}

export function reportText(report: EvalReport): string {
  const questions = scoredQuestions(report);
  const tables = summaryTables(report).toSpliced(
    3,
    0,
    ...stacked(questions, classTable),
    ...stacked(questions, confusionTable, CONFUSIONS_IN_TEXT),
  );
  const blocks = tables.filter(({ rows }) => rows.length > 0).map(tableText);
  return `${[printable(headline(report)), ...blocks].join('\n\n')}\n`;
}

/** Each question's table under one head, with at most `most` rows of each. */
function stacked(
  questions: readonly [string, ScoredQuestion][],
  tableOf: (question: ScoredQuestion) => Table,
  most = Infinity,
): Table[] {
  const tables = questions.map(([id, question]) => ({ id, ...tableOf(question) }));
  return tables.slice(0, 1).map(({ title, head, wordColumns }) => ({
    title,
    head: ['question', ...head],
    rows: tables.flatMap(({ id, rows }) => rows.slice(0, most).map((cells) => [id, ...cells])),
    wordColumns: wordColumns + 1,
    notes: tables
      .filter(({ rows }) => rows.length > most)
      .map(({ id, rows }) => `${id} has ${formatCount(rows.length - most)} more; --report and --json list them all.`),
  }));
}

export function tableText({ title, head, rows, wordColumns, notes }: Table): string {
  const grid = [head, ...rows].map((cells) => cells.map(printable));
  const widths = head.map((_, column) => grid.reduce((most, cells) => Math.max(most, cells[column]?.length ?? 0), 0));
  const pad = (cell: string, column: number): string =>
    column < wordColumns ? cell.padEnd(widths[column] as number) : cell.padStart(widths[column] as number);
  const lines = [...grid.map((cells) => cells.map(pad).join('  ')), ...notes.map(printable)];
  return [title, ...lines.map((line) => `  ${line}`)].join('\n');
}

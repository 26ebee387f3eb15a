import type { AnsweredQuestion } from '../../core/answers.js';
import { type ErrorCode, KevError } from '../../core/errors.js';
import type { ServedBy } from '../../core/options.js';
import { argmax } from '../../core/probabilities.js';
import { round4 } from '../../core/python-numbers.js';
import type { RenderedQuestion } from '../../core/request.js';
import { WARNINGS_KEPT } from '../../core/warnings.js';
import type { InputRow, RowContent } from '../../formats/row.js';
import { type LabelReading, ScaleCheck } from '../../formats/row-labels.js';
import { keyOf, shortKey } from '../../labelling/picker.js';
import type { Decider } from '../../runtime/decider.js';
import { crossValidatedFit, type Fit, type Sample } from './fit.js';
import { classReports, keyAt, type NamedPrediction, NO_OPTION } from './metrics.js';
import { type Finding, observeRows } from './observe.js';
import { type QuestionReport, questionReport, type RowCounts } from './question-report.js';

const PROBLEMS_KEPT = 100;

export interface Problem {
  readonly line: number;
  readonly code: ErrorCode;
  readonly message: string;
}

/** What `eval --json` prints. */
export interface EvalReport {
  readonly version: 1;
  readonly served_by: ServedBy;
  readonly temperature: number;
  readonly max_error: number;
  readonly rows: number;
  /** Rows that could not be read, or that hold a bad label. */
  readonly bad_rows: number;
  readonly questions: Readonly<Record<string, QuestionReport>>;
  /** The first few, each with the number of rows that it came with. */
  readonly warnings: readonly { readonly message: string; readonly rows: number }[];
  readonly problem_count: number;
  /** The first hundred. */
  readonly problems: readonly Problem[];
  readonly fit?: Fit;
}

export interface Mistake extends Pick<AnsweredQuestion, 'isCut' | 'warnings'> {
  readonly needsReview: boolean;
  readonly row: InputRow;
  readonly question: string;
  readonly label: string;
  readonly answer: string;
  readonly probability: number;
}

export interface EvalOptions extends LabelReading {
  readonly maxError: number;
  readonly fits: boolean;
  /** For questions that have no saved one. */
  readonly threshold?: number | undefined;
  readonly keepsMistakes: boolean;
  onRow(line: number, warnings?: readonly string[]): void;
}

interface Tally {
  readonly question: RenderedQuestion;
  readonly counts: RowCounts;
  readonly predictions: NamedPrediction[];
  /** By option key, the labels that were mapped to it. */
  readonly names: Map<string, Set<string>>;
  isTaught?: boolean | undefined;
}

export async function evaluate(
  decider: Decider,
  rows: AsyncIterable<InputRow>,
  options: EvalOptions,
): Promise<{ report: EvalReport; mistakes: Mistake[] }> {
  const { temperature, served_by } = decider.info;
  const tallies = new Map<string, Tally>();
  const samples: Sample[] = [];
  const problems: Problem[] = [];
  const warned = new Map<string, number>();
  const scales = new ScaleCheck();
  const wrong: (() => Mistake)[] = [];
  let [rowCount, badRows, problemCount] = [0, 0, 0];
  const note = (line: number, { code, message }: KevError): void => {
    if (++problemCount <= PROBLEMS_KEPT) problems.push({ line, code, message });
  };

  const seenBy = (question: RenderedQuestion) => decider.taught?.fileOf(question)?.inputs?.seen;

  function record(finding: Finding, row: InputRow, stateKey: string): void {
    const { line } = row;
    scales.add(line, finding);
    const tally = tallyFor(finding.question, tallies);
    const { counts, names } = tally;
    const { question } = finding;
    if (finding.kind === 'badLabel') {
      counts.bad_labels++;
      note(line, finding.error);
      return;
    }
    counts[finding.kind]++;
    if (finding.kind !== 'scored') return;
    const { label, answer } = finding;
    const { logits, probabilities, isCut } = answer;
    if (isCut) counts.truncated++;
    if (answer.needsReview) counts.review++;
    const isTaughtFrom = !!seenBy(question)?.includes(shortKey(keyOf((row.content as RowContent).state)));
    if (isTaughtFrom) counts.taught_from++;
    const isHeldBack = isTaughtFrom || isCut || (!answer.hasThreshold && !!answer.needsReview);
    // Temperature plays no part in an answer from a taught file.
    if (options.fits && label !== NO_OPTION && logits.length > 1 && !answer.isTaught && !answer.hasThreshold)
      samples.push({ logits, label, stateKey });
    const key = keyAt(question.keys, label);
    if (finding.name !== undefined) names.set(key, (names.get(key) ?? new Set<string>()).add(finding.name));
    const [top, probability] = [argmax(probabilities), round4(Math.max(...probabilities))];
    const isUnsure = !answer.hasThreshold && probability < (options.threshold ?? 0);
    const needsReview =
      answer.hasThreshold || options.threshold !== undefined ? answer.needsReview || isUnsure : undefined;
    tally.isTaught = answer.isTaught;
    tally.predictions.push({ keys: question.keys, label, probabilities, needsReview, isHeldBack });
    if (top === label || !options.keepsMistakes) return;
    // The answer's own name in the file may not have been met yet.
    wrong.push(() => ({
      row,
      question: question.id,
      label: finding.name ?? className({ question, names }, key),
      answer: className({ question, names }, question.keys[top] as string),
      probability,
      needsReview: needsReview ?? !!answer.needsReview,
      isCut,
      warnings: answer.warnings,
    }));
  }

  for await (const { row, stateKey, findings, error, warnings } of observeRows(decider, rows, options)) {
    const { line } = row;
    rowCount++;
    if (findings.length === 0 || findings.some(({ kind }) => kind === 'badLabel')) badRows++;
    if (error) note(line, error);
    for (const finding of findings) record(finding, row, stateKey);
    for (const warning of warnings ?? []) {
      if (warned.has(warning) || warned.size < WARNINGS_KEPT) warned.set(warning, (warned.get(warning) ?? 0) + 1);
    }
    options.onRow(line, warnings);
  }
  scales.finish();
  checkScored([...tallies.values()], problems[0]);
  if (options.fits && samples.length === 0 && decider.taught) {
    throw new KevError(
      'invalid_option',
      'taught answers are calibrated already, so --fit has nothing to fit; leave it out',
    );
  }
  const order = options.set?.rendered.map(({ id }) => id) ?? [];
  const questions = [...tallies]
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([name, tally]) => [
      name,
      {
        ...questionReport(tally.question.type, tally.counts, tally.predictions, options.maxError),
        ...(tally.isTaught && { taught: true }),
        classes: classReports(tally.predictions, (key) => className(tally, key)),
      },
    ]);
  const report: EvalReport = {
    version: 1,
    served_by,
    temperature,
    max_error: options.maxError,
    rows: rowCount,
    bad_rows: badRows,
    questions: Object.fromEntries(questions),
    warnings: Array.from(warned, ([message, rows]) => ({ message, rows })),
    problem_count: problemCount,
    problems,
    ...(options.fits && { fit: crossValidatedFit(samples, temperature) }),
  };
  return { report, mistakes: wrong.map((mistake) => mistake()).sort((a, b) => b.probability - a.probability) };
}

/** The user's own name for an option: what `--label-map` calls it, else its name or its level's text. */
function className({ question: { type, options }, names }: Pick<Tally, 'question' | 'names'>, key: string): string {
  return [...(names.get(key) ?? [])].sort().join(', ') || (type === 'score' && options[Number(key)]) || key;
}

/** Rows may use one name for questions of different types, whose figures must not mix. */
function tallyFor(question: RenderedQuestion, tallies: Map<string, Tally>): Tally {
  const { id, type } = question;
  const name = (tallies.get(id)?.question.type ?? type) === type ? id : `${id} (${type})`;
  const counts = { scored: 0, truncated: 0, review: 0, taught_from: 0, refused: 0, unlabelled: 0, bad_labels: 0 };
  const tally = tallies.get(name) ?? { question, counts, predictions: [], names: new Map() };
  tallies.set(name, tally);
  return tally;
}

function checkScored(tallies: readonly Tally[], first: Problem | undefined): void {
  if (tallies.some(({ counts }) => counts.scored > 0)) return;
  if (first) throw new KevError(first.code, `no row could be scored, and on line ${first.line} ${first.message}`);
  throw new KevError(
    'invalid_label',
    'no row has a label; fill in a column that is named after the question, or in whole requests give each question a "label"',
  );
}

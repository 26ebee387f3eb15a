import { type ErrorCode, KevError } from '../../core/errors.js';
import type { ServedBy } from '../../core/options.js';
import type { QuestionSet } from '../../core/question-set.js';
import type { RenderedQuestion } from '../../core/request.js';
import { quote } from '../../core/wording.js';
import type { Decider } from '../../runtime/decider.js';
import type { InputRow } from '../input/row.js';
import { crossValidatedFit, type Fit, type Sample } from './fit.js';
import type { NamedPrediction } from './metrics.js';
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
  readonly problem_count: number;
  /** The first hundred. */
  readonly problems: readonly Problem[];
  readonly fit?: Fit;
}

export interface EvalOptions {
  readonly set: QuestionSet | undefined;
  readonly maxError: number;
  readonly fits: boolean;
  onRow(line: number, warnings?: readonly string[]): void;
}

interface Tally {
  readonly question: RenderedQuestion;
  readonly counts: RowCounts;
  readonly predictions: NamedPrediction[];
  /** A line whose label is one past the last level. */
  pastLastLevel?: number;
}

export async function evaluate(
  decider: Decider,
  rows: AsyncIterable<InputRow>,
  options: EvalOptions,
): Promise<EvalReport> {
  const { temperature, served_by } = decider.info;
  const tallies = new Map<string, Tally>();
  const samples: Sample[] = [];
  const problems: Problem[] = [];
  let [rowCount, badRows, problemCount] = [0, 0, 0];
  const note = (line: number, { code, message }: KevError): void => {
    if (++problemCount <= PROBLEMS_KEPT) problems.push({ line, code, message });
  };

  function record(finding: Finding, line: number, stateKey: string): void {
    const tally = tallyFor(finding.question, tallies);
    const { counts, question } = tally;
    if (finding.kind === 'badLabel') {
      counts.bad_labels++;
      note(line, finding.error);
      if (question.type === 'score' && finding.error.details.index === question.keys.length)
        tally.pastLastLevel ??= line;
      return;
    }
    counts[finding.kind]++;
    if (finding.kind !== 'scored') return;
    const { label, answer } = finding;
    const { logits, probabilities, isCut } = answer;
    if (isCut) counts.truncated++;
    if (options.fits && logits.length > 1) samples.push({ logits, label, stateKey });
    tally.predictions.push({ keys: finding.question.keys, label, probabilities });
  }

  for await (const { line, stateKey, findings, error, warnings } of observeRows(decider, rows, options.set)) {
    rowCount++;
    if (findings.length === 0 || findings.some(({ kind }) => kind === 'badLabel')) badRows++;
    if (error) note(line, error);
    for (const finding of findings) record(finding, line, stateKey);
    options.onRow(line, warnings);
  }
  checkScored([...tallies.values()], problems[0]);
  const order = options.set?.rendered.map(({ id }) => id) ?? [];
  const questions = [...tallies]
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([name, { question, counts, predictions }]) => [
      name,
      questionReport(question.type, counts, predictions, options.maxError),
    ]);
  return {
    version: 1,
    served_by,
    temperature,
    max_error: options.maxError,
    rows: rowCount,
    bad_rows: badRows,
    questions: Object.fromEntries(questions),
    problem_count: problemCount,
    problems,
    ...(options.fits && { fit: crossValidatedFit(samples, temperature) }),
  };
}

/** Rows may use one name for questions of different types, whose figures must not mix. */
function tallyFor(question: RenderedQuestion, tallies: Map<string, Tally>): Tally {
  const { id, type } = question;
  const name = (tallies.get(id)?.question.type ?? type) === type ? id : `${id} (${type})`;
  const counts = { scored: 0, truncated: 0, refused: 0, unlabelled: 0, bad_labels: 0 };
  const tally = tallies.get(name) ?? { question, counts, predictions: [] };
  tallies.set(name, tally);
  return tally;
}

function checkScored(tallies: readonly Tally[], first: Problem | undefined): void {
  for (const { question, predictions, pastLastLevel } of tallies) {
    if (pastLastLevel === undefined || predictions.some(({ label }) => label === 0)) continue;
    const message = `the labels of ${quote(question.id)} seem to count from 1, as line ${pastLastLevel} has ${question.keys.length} and none is 0; count levels from 0, or use their names`;
    throw new KevError('invalid_label', message);
  }
  if (tallies.some(({ counts }) => counts.scored > 0)) return;
  if (first) throw new KevError(first.code, `no row could be scored, and on line ${first.line} ${first.message}`);
  throw new KevError(
    'invalid_label',
    'no row has a label; add a "label" to each question, or use a table with label columns',
  );
}

import { type CoveragePoint, coverageCurve, errorBound, isRight } from '../../core/coverage.js';
import { sum } from '../../core/probabilities.js';
import type { QuestionType } from '../../core/request.js';
import {
  accuracy,
  brierScore,
  type ClassReport,
  type Confusion,
  calibrationError,
  confusions,
  logLoss,
  majorityBaseline,
  mean,
  type NamedPrediction,
  NO_OPTION,
  type ReliabilityBin,
  reliability,
  widestCoverage,
} from './metrics.js';

const MOST_CURVE_POINTS = 200;

export interface RowCounts {
  /** Answered and labelled. These include the truncated ones. */
  scored: number;
  truncated: number;
  /** Scored, and marked for review. */
  review: number;
  /** Scored, though the question was taught from the same text. */
  taught_from: number;
  refused: number;
  unlabelled: number;
  bad_labels: number;
}

export interface Automation {
  /** Act on an answer whose top option has at least this probability. Null if no threshold is safe enough. */
  readonly threshold: number | null;
  /** The same threshold on a choice's `confidence`, where every row has as many options. */
  readonly min_confidence?: number;
  /** Of the scored and refused rows. */
  readonly share: number;
  readonly rows: number;
  readonly errors: number;
  readonly error_bound: number | null;
}

export interface QuestionMetrics {
  readonly accuracy: number;
  readonly baseline: { readonly label: string; readonly accuracy: number };
  readonly brier: number;
  readonly ece: number;
  readonly log_loss: number;
  /** Scores only: how far the expected level is from the label. */
  readonly mean_absolute_error?: number;
  readonly automation: Automation;
  /** What a saved threshold, or `--threshold`, really gave: the rows that were not marked for review. */
  readonly unreviewed?: Omit<Automation, 'threshold' | 'min_confidence'>;
  readonly taught?: true;
  readonly classes?: readonly ClassReport[];
  readonly confusions: readonly Confusion[];
  readonly reliability: readonly ReliabilityBin[];
  readonly coverage: readonly CoveragePoint[];
}

export type ScoredQuestion = { readonly type: QuestionType } & RowCounts & QuestionMetrics;
/** A question with no scored row has only its counts. */
export type QuestionReport = ScoredQuestion | ({ readonly type: QuestionType; readonly accuracy: null } & RowCounts);

export function questionReport(
  type: QuestionType,
  counts: RowCounts,
  predictions: readonly NamedPrediction[],
  maxError: number,
): QuestionReport {
  if (predictions.length === 0) return { type, ...counts, accuracy: null };
  const curve = coverageCurve(predictions.filter(({ isHeldBack }) => !isHeldBack));
  // These figures need the label's own probability.
  const fitting = predictions.filter(({ label }) => label !== NO_OPTION);
  const chosen = widestCoverage(curve, maxError);
  const stride = Math.ceil(curve.length / MOST_CURVE_POINTS);
  return {
    type,
    ...counts,
    accuracy: accuracy(predictions),
    baseline: majorityBaseline(predictions),
    brier: brierScore(predictions),
    ece: calibrationError(predictions),
    log_loss: logLoss(fitting),
    ...(type === 'score' && { mean_absolute_error: mean(fitting.map(levelError)) }),
    automation: {
      threshold: chosen?.threshold ?? null,
      ...(chosen && type === 'choice' && asConfidence(chosen.threshold, predictions)),
      share: (chosen?.rows ?? 0) / (counts.scored + counts.refused),
      rows: chosen?.rows ?? 0,
      errors: chosen?.errors ?? 0,
      error_bound: chosen ? errorBound(chosen) : null,
    },
    ...(predictions.some(({ needsReview }) => needsReview !== undefined) && {
      unreviewed: unreviewedOf(predictions, counts),
    }),
    confusions: confusions(predictions),
    reliability: reliability(predictions),
    coverage: curve.filter((point, index) => (curve.length - 1 - index) % stride === 0 || point === chosen),
  };
}

function unreviewedOf(
  predictions: readonly NamedPrediction[],
  { scored, refused }: RowCounts,
): QuestionMetrics['unreviewed'] {
  const passed = predictions.filter(({ needsReview }) => needsReview === false);
  const [rows, errors] = [passed.length, passed.filter((each) => !isRight(each)).length];
  return {
    share: rows / (scored + refused),
    rows,
    errors,
    error_bound: rows > 0 ? errorBound({ threshold: 0, rows, errors }) : null,
  };
}

function levelError({ probabilities, label }: NamedPrediction): number {
  return Math.abs(sum(probabilities.map((probability, level) => probability * level)) - label);
}

/** Rounded down from the least probability that prints as the threshold, so that the row which set it passes. */
function asConfidence(threshold: number, predictions: readonly NamedPrediction[]): { min_confidence?: number } {
  const [options = 1, other] = new Set(predictions.map(({ keys }) => keys.length));
  if (other !== undefined || options === 1) return {};
  const confidence = (threshold - 0.00005 - 1 / options) / (1 - 1 / options);
  return { min_confidence: Math.max(0, Math.floor(confidence * 1e4) / 1e4) };
}

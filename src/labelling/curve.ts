import type { CurvePoint } from '../core/labelling.js';
import { automationOf, type Trial } from '../teaching/threshold.js';
import type { TrainedQuestion } from './train.js';

/** The numbers of labelled texts at which the curve has a point. */
const SIZES = [10, 20, 30, 40, 50, 75, 100, 125, 150, 200, 250, 300, 400, 500, 750, 1000];

interface Point {
  readonly labels: number;
  readonly accuracy: number;
  readonly trials: readonly Trial[];
}

/** What the first so many labels gave. It keeps the trials, so that the error rate may change. */
export class Curve {
  /** By size, then by question. */
  private readonly kept = new Map<number, Map<string, Point>>();

  /** Notes what `size` texts gave, if the curve has a point there. */
  keep(size: number, trained: readonly TrainedQuestion[]): void {
    if (!SIZES.includes(size)) return;
    this.kept.set(size, new Map(trained.flatMap((each) => pointOf(each).map((point) => [each.question.id, point]))));
  }

  /** The sizes under `count` that have no point yet. */
  missing(count: number): number[] {
    return SIZES.filter((size) => size < count && !this.kept.has(size));
  }

  /** It ends with the present. */
  points(present: TrainedQuestion, maxError: number): CurvePoint[] {
    const earlier = SIZES.flatMap((size) => this.kept.get(size)?.get(present.question.id) ?? []);
    const byLabels = new Map(earlier.map((point) => [point.labels, point]));
    return [
      ...[...byLabels.values()].filter(({ labels }) => labels < present.examples.length),
      ...pointOf(present),
    ].map(({ labels, accuracy, trials }) => ({ labels, accuracy, automated: automationOf(trials, maxError).share }));
  }
}

function pointOf({ examples, learned }: TrainedQuestion): Point[] {
  return learned ? [{ labels: examples.length, accuracy: learned.after, trials: learned.trials }] : [];
}

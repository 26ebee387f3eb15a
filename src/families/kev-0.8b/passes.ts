import type { Row } from '../common/delimited.js';
import type { Window } from '../family.js';
import { type Bucket, type FusedBucket, tokensOf } from './buckets.js';

export interface PlacedRow extends Row {
  /** Among the request's rows. */
  readonly index: number;
  /** The slot of its first token. 0 in a row bucket. */
  readonly start: number;
}

/** One call of the model. Its rows all read the same amount of the state. */
export interface BucketPass {
  readonly bucket: Bucket;
  readonly rows: readonly [PlacedRow, ...PlacedRow[]];
}

interface FillingPass {
  bucket: Bucket;
  readonly rows: [PlacedRow, ...PlacedRow[]];
}

/** The longest row bucket's. With none, the longest fused state's, so that every row's state fits. */
export function windowOfBuckets(buckets: readonly Bucket[], lane: number): Window & { questionTokens: number } {
  const rows = buckets.filter((bucket) => bucket.kind === 'row');
  const windows = (rows.length > 0 ? rows : buckets).map((bucket) =>
    bucket.kind === 'row'
      ? { tokens: bucket.tokens, options: bucket.options, questionTokens: bucket.tokens }
      : { tokens: bucket.stateTokens, options: bucket.options, questionTokens: Math.min(lane, bucket.slots) },
  );
  return windows.reduce((a, b) => ((b.tokens - a.tokens || b.options - a.options) > 0 ? b : a));
}

/**
 * Packs the questions, in order, into the smallest fused functions that hold them. A question that fits none gets
 * the smallest row bucket. The passes come in the order of their first questions.
 */
export function planPasses(rows: readonly Row[], buckets: readonly Bucket[], lane: number): BucketPass[] {
  const smallestFirst = [...buckets].sort((a, b) => tokensOf(a) - tokensOf(b) || a.options - b.options);
  const fused = smallestFirst.filter((bucket) => bucket.kind === 'fused');
  const fusedFor = (placed: readonly PlacedRow[]): FusedBucket | undefined =>
    fused.find((bucket) => holds(bucket, placed));
  const passes: FillingPass[] = [];
  // Truncation leaves each question its own amount of the state, and only equal amounts can be shared.
  const filling = new Map<number, FillingPass>();

  for (const [index, row] of rows.entries()) {
    const length = row.branch.ids.length;
    const alone = { ...row, index, start: 0 };
    const bucket = (length <= lane ? fusedFor([alone]) : undefined) ?? rowBucketFor(alone, smallestFirst);
    const open = bucket.kind === 'fused' ? filling.get(row.stateTokens) : undefined;
    if (open) {
      const placed = { ...alone, start: startAfter(open.rows.at(-1) as PlacedRow, length, lane) };
      const grown = fusedFor([...open.rows, placed]);
      if (grown) {
        open.bucket = grown;
        open.rows.push(placed);
        continue;
      }
    }
    const pass: FillingPass = { bucket, rows: [alone] };
    passes.push(pass);
    if (bucket.kind === 'fused') filling.set(row.stateTokens, pass);
  }
  return passes;
}

function startAfter(last: PlacedRow, length: number, lane: number): number {
  const next = last.start + last.branch.ids.length;
  const room = lane - (next % lane);
  return length <= room ? next : next + room;
}

function holds(bucket: FusedBucket, rows: readonly PlacedRow[]): boolean {
  const fits = ({ stateTokens, start, branch }: PlacedRow): boolean =>
    stateTokens <= bucket.stateTokens &&
    start + branch.ids.length <= bucket.slots &&
    branch.optionEnds.length <= bucket.options;
  return rows.length <= bucket.questions && rows.every(fits);
}

/** The rows have been fitted to `windowOfBuckets`, so one always holds what no fused function does. */
function rowBucketFor({ stateTokens, branch }: PlacedRow, buckets: readonly Bucket[]): Bucket {
  const tokens = stateTokens + branch.ids.length;
  return buckets.find(
    (each) => each.kind === 'row' && tokens <= each.tokens && branch.optionEnds.length <= each.options,
  ) as Bucket;
}

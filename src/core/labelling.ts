// What the labelling loop says and hears, as plain data. The page, the commands and the library share these.

/** The label of a text that no option covers. An automated answer to such a text counts as an error. */
export const NONE_OF_THESE = '(none of these)';

/** The column in which a sheet says how each row came to be labelled. */
export const PICKED_COLUMN = 'kev.picked';

/**
 * - `random`: the row was drawn at random, so its label is evidence for the error bound.
 * - `skipped`: it was drawn at random, and the person gave no label.
 * - `chosen`: someone sought it out, so its label teaches but is no evidence.
 * - `unknown`: it counts as random, unless such rows look picked by confidence.
 */
export const PICKED = ['random', 'skipped', 'chosen', 'unknown'] as const;
export type Picked = (typeof PICKED)[number];

/** An option's index, or none of them. */
export type OptionLabel = number | typeof NONE_OF_THESE;

/** What the classifier, or the model before there is one, says about one question of one row. */
export interface Suggestion {
  /** The index of the likeliest option. */
  readonly option: number;
  readonly probabilities: readonly number[];
  /** It is not safe to automate. */
  readonly review: boolean;
  /** Why not to trust it, such as a text that was cut. */
  readonly warning?: string;
}

export interface CurvePoint {
  readonly labels: number;
  readonly accuracy: number;
  /** The share of rows that could be automated. */
  readonly automated: number;
}

/** What more labels should bring. These are estimates, and no part of the promise. */
export type Outlook =
  /** Too few labels to say. `labels` more are needed first. */
  | { readonly kind: 'starting'; readonly labels: number }
  /** About `labels` more should automate this share. */
  | { readonly kind: 'growing'; readonly labels: number; readonly automated: number }
  /** More labels would add little. */
  | { readonly kind: 'level' }
  | { readonly kind: 'out_of_reach' }
  /** The labels look picked by confidence, or were all chosen, so nothing is promised. */
  | { readonly kind: 'not_random' };

export interface QuestionStanding {
  readonly labels: number;
  /** Those of the labels that count as a random sample. */
  readonly evidence: number;
  /** On rows that the answers were not fitted on. Null until there are enough labels. */
  readonly accuracy: number | null;
  /** The share of rows that can be automated within the error rate. */
  readonly automated: number;
  /** How high the error rate of those rows could be. Null while none can be automated. */
  readonly error_bound: number | null;
  /** While none can be: a looser rate that could be promised now. */
  readonly alternative: { readonly max_error: number; readonly automated: number } | null;
  readonly outlook: Outlook;
  /** All of the above, for a person. */
  readonly sentence: string;
  /** By number of labels. The last point is the present one. */
  readonly curve: readonly CurvePoint[];
}

export interface Standing<Id extends string = string> {
  readonly rows: number;
  /** Different texts that have a label. */
  readonly labelled: number;
  readonly max_error: number;
  /** False while the newest labels are still being learned. */
  readonly is_current: boolean;
  readonly questions: Readonly<Record<Id, QuestionStanding>>;
}

import type { QuestionStanding } from './labelling.js';

// What the playground's page and its routes agree on. A "sitting" is one file that someone is labelling.

/** The manual states these to users. They do not apply to the file that `kev-serve label` was given. */
export const PLAYGROUND_LIMITS = {
  /** Of a dropped file, of the rows read from it, and of its labels. */
  bytes: 32 * 2 ** 20,
  rows: 20_000,
  columns: 1000,
  readMs: 30_000,
  /** Held in memory at once. One more takes the place of the one that was used longest ago. */
  sittings: 4,
  idleMs: 30 * 60_000,
} as const;

/** How to read a file, where that cannot be guessed. Each is named after the flag of `batch` that does the same. */
export const READING_SETTINGS = ['input-format', 'delimiter', 'header-line', 'encoding', 'sheet'] as const;
export type ReadingSettings = Partial<Record<(typeof READING_SETTINGS)[number], string>>;

export interface ServerStart {
  /** New each time the server starts. */
  readonly id: string;
  readonly needsKey: boolean;
  /** Under `kev-serve label`: the id of its one sitting, which is the same whenever the labels file is. */
  readonly sitting?: string | undefined;
}

export interface Questions {
  /** A request's `questions`. */
  readonly json: string;
  /** They are all yes/no questions, and are labelled together as a list. */
  readonly areTags: boolean;
  /** For each question, its own key and then one for each option. Keys outlast new names, so labels follow them. */
  readonly keys: readonly (readonly string[])[];
}

export interface Setup {
  readonly questions?: Questions | undefined;
  /** Those that hold the text. */
  readonly columns?: readonly string[] | undefined;
  readonly maxError?: number | undefined;
}

/** What a person answers in one go: a question, or all the tags. */
export interface Field {
  readonly key: string;
  /** Differs from every other field's. */
  readonly title: string;
  readonly type: 'noul' | 'choice' | 'score' | 'tags';
  readonly choices: readonly string[];
}

/** Names of a field's choices: any number of tags, or else one, which may be "none of these". */
export type Label = readonly string[];

export type Texts = readonly (readonly [column: string, text: string])[];

export interface FieldAnswer {
  readonly picks: Label;
  /** For each of the field's choices. */
  readonly shares: readonly number[];
  readonly review: boolean;
}

/** A row as it is shown. */
export interface Card {
  /** Equal for copies of a text. */
  readonly id: string;
  /** Absent for a labelled text that the file no longer has. */
  readonly line?: number | undefined;
  readonly texts: Texts;
  /** For each field. */
  readonly labels: readonly (Label | null)[];
  readonly isSkipped: boolean;
  /** For each field. Absent until the row has been answered. */
  readonly answers?: readonly (FieldAnswer | null)[] | undefined;
  readonly warning?: string | undefined;
  /** Why the row can be neither answered nor labelled. */
  readonly error?: string | undefined;
}

/** It names its text and its fields in full, so it means the same to a server that has been started again. */
export interface Change {
  readonly texts: Texts;
  /** Null takes a label away. */
  readonly labels: readonly (readonly [title: string, label: Label | null])[];
  readonly isSkip?: boolean | undefined;
}

/** Where labels could be taken from: a column of the file, or a question or option that is no longer asked. */
export interface LabelSource {
  readonly kind: 'column' | 'earlier';
  readonly name: string;
}

export interface SourceValue {
  readonly value: string;
  readonly rows: number;
  /** The choice that it seems to name. */
  readonly choice: string | null;
}

/** Labels that can be discarded together: earlier ones by name, those from columns, or those of texts the file lacks. */
export type Discard = { readonly earlier: string } | 'imported' | 'absent';

export const LISTS = ['review', 'doubtful', 'labelled', 'all'] as const;
export type ListName = (typeof LISTS)[number];

export interface Listing {
  readonly counts: Readonly<Record<ListName, number>>;
  /** The rows that have been answered so far. */
  readonly answered: number;
  readonly cards: readonly Card[];
  readonly hasMore: boolean;
}

export const DOWNLOADS = ['answers', 'review', 'labels', 'taught', 'questions'] as const;
export type Download = (typeof DOWNLOADS)[number];

/** All that the page shows of a sitting. */
export interface View {
  /** Grows with each change. */
  readonly version: number;
  readonly file: {
    readonly name: string;
    readonly rows: number;
    /** Those that can be chosen. Plain lines have none. */
    readonly columns: readonly string[];
    readonly notices: readonly string[];
    /** The first few rows. */
    readonly sample: readonly Texts[];
  };
  readonly setup: Setup & { readonly maxError: number; readonly columns: readonly string[] };
  readonly fields: readonly Field[];
  /** The next rows to label, in order. */
  readonly upcoming: readonly Card[];
  readonly counts: {
    readonly labelled: number;
    readonly imported: number;
    readonly absent: number;
    readonly earlier: readonly (readonly [name: string, labels: number])[];
  };
  /** Columns that are named after a field, and hold labels that have not been taken. */
  readonly offers: readonly (readonly [title: string, column: string])[];
  /** For each field. */
  readonly standings: readonly (QuestionStanding & { readonly title: string })[];
  readonly isLearning: boolean;
  /** Why another model would suit these rows better. */
  readonly advice: string | undefined;
  readonly problem: string | undefined;
  /** Of the downloads, or of the files on disk. */
  readonly names: Readonly<Record<Download, string>>;
  readonly commands: Readonly<Record<'batch' | 'serve', readonly string[]>>;
}

/** The reply to a change. */
export interface Changed {
  readonly view: View;
  /** Under `serve`: the text of the labels file, which the browser keeps in place of a disk. */
  readonly saved?: string | undefined;
}

import { EventEmitter, once } from 'node:events';
import { KevError, messageOf } from '../../core/errors.js';
import { writeJson } from '../../core/json/write.js';
import type {
  Change,
  Changed,
  Discard,
  Download,
  LabelSource,
  Questions,
  Setup,
  SourceValue,
  View,
} from '../../core/playground.js';
import type { QuestionSet } from '../../core/question-set.js';
import { quote } from '../../core/wording.js';
import { fieldsOf, type LabelField, setOf } from '../../labelling/fields.js';
import { idOf, LabelSheet } from '../../labelling/label-sheet.js';
import { type LabelsFile, labelsText } from '../../labelling/labels-file.js';
import { checkDistinct } from '../../labelling/teach.js';
import type { Decider } from '../../runtime/decider.js';
import { Inbox, type InboxFile } from './inbox.js';
import { discard, findLabels, likelyColumn, namedColumn, takeLabels, valuesOf } from './label-sources.js';
import { languageAdvice } from './language-advice.js';
import { Learner } from './learner.js';
import { answersTable, type Work } from './results.js';

const DEFAULT_MAX_ERROR = 0.1;
const SAMPLE = { rows: 8, characters: 2000 };

/** The two files of `kev-serve label`. A sitting can write nothing else. */
export interface Disk {
  readonly paths: { readonly labels: string; readonly taught: string };
  /** The labels file, if something else has changed it since it was last read or saved. */
  readChanged(questions: Questions | undefined): Promise<LabelsFile | undefined>;
  saveLabels(text: string): Promise<void>;
  saveTaught(json: string): Promise<void>;
}

export interface SittingOptions {
  readonly file: InboxFile;
  /** What the last sitting left. */
  readonly saved?: LabelsFile | undefined;
  /** Where it differs from what was saved. */
  readonly setup?: Setup;
  /** Its name, route and other settings go into the taught file, for as long as its questions are asked. */
  readonly set?: QuestionSet | undefined;
  readonly embedder?: string | undefined;
  /** For the commands that the page offers. */
  readonly flags: { readonly model: readonly string[]; readonly serve: readonly string[] };
  readonly disk?: Disk;
  /** Hears the advice that the page shows. */
  readonly notify?: (message: string) => void;
}

/** One file that someone is labelling. Every tab that shows it shares this one. */
export class Sitting {
  private setup: Setup;
  private decider: Decider | undefined;
  private learner: Learner | undefined;
  private advice: string | undefined;
  private offers: View['offers'] = [];
  /** Starts from the clock, so that it also grows over a restart. */
  private version = Date.now();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private changing: Promise<unknown> = Promise.resolve();
  private isUnsaved = false;
  private savingTaught: Promise<void> | undefined;
  private isTaughtStale = false;
  private taughtProblem: string | undefined;

  private constructor(
    private readonly options: SittingOptions,
    private inbox: Inbox,
    private sheet: LabelSheet,
  ) {
    const [given, saved] = [options.setup, options.saved?.setup];
    this.setup = { questions: given?.questions ?? saved?.questions, maxError: given?.maxError ?? saved?.maxError };
  }

  /** Reads the file, and needs no model yet. */
  static async open(options: SittingOptions): Promise<Sitting> {
    const { file, saved, setup } = options;
    const before = saved?.setup.columns;
    const inbox = await (setup?.columns ? Inbox.read(file, setup.columns) : Inbox.readAsBefore(file, before));
    const sheet = new LabelSheet(saved?.records ?? [], before ?? inbox.columns, fieldsOf(saved?.setup.questions));
    const sitting = new Sitting(options, inbox, sheet);
    await sitting.fitSheet();
    return sitting;
  }

  async start(decider: Decider): Promise<void> {
    this.decider = decider;
    if (this.setup.questions) await decider.checkQuestions(this.setup.questions.json);
    await this.checkLanguage();
    this.restart();
  }

  get work(): Work {
    const { inbox, sheet, learner } = this;
    if (!learner) throw new KevError('invalid_request', 'there is no question yet; write one first');
    return { inbox, sheet, learner };
  }

  get rows(): Inbox {
    return this.inbox;
  }

  get fields(): readonly LabelField[] {
    return this.sheet.fields;
  }

  /** Waits until the view is another than `version`, or `signal` aborts. */
  async changeAfter(version: number | undefined, signal: AbortSignal): Promise<void> {
    if (version === this.version) await once(this.events, 'change', { signal }).catch(() => undefined);
  }

  label(changes: readonly Change[]): Promise<Changed> {
    return this.change(() => {
      const { sheet, learner } = this;
      for (const { texts, labels, isSkip = false } of changes) {
        sheet.put(texts, labels, 'chosen');
        if (sheet.has(idOf(texts))) learner?.follow(idOf(texts), isSkip);
      }
      learner?.settle();
      sheet.prune();
    });
  }

  configure({ questions, columns, maxError }: Setup): Promise<Changed> {
    return this.change(async () => {
      if (questions) {
        checkDistinct(setOf(questions).rendered);
        await this.decider?.checkQuestions(questions.json);
      }
      if (columns) this.inbox = await Inbox.read(this.inbox.file, columns);
      this.setup = { questions: questions ?? this.setup.questions, maxError: maxError ?? this.setup.maxError };
      if (maxError !== undefined) this.learner?.session.setMaxError(maxError);
      if (questions ?? columns) await this.refit();
    });
  }

  /** Such as a newer export. The text columns stay, if it has them. */
  replaceFile(file: InboxFile): Promise<Changed> {
    return this.change(async () => {
      this.inbox = await Inbox.readAsBefore(file, this.inbox.table.columns);
      await this.refit();
    });
  }

  async values(title: string, source: LabelSource): Promise<SourceValue[]> {
    const field = this.fieldTitled(title);
    return valuesOf(await findLabels(this.inbox, this.sheet, field, source), field);
  }

  async take(
    title: string,
    source: LabelSource,
    meanings: ReadonlyMap<string, string>,
  ): Promise<Changed & { taken: number }> {
    let taken = 0;
    const changed = await this.change(async () => {
      const field = this.fieldTitled(title);
      taken = takeLabels(this.sheet, await findLabels(this.inbox, this.sheet, field, source), field, meanings);
      this.restart();
    });
    return { ...changed, taken };
  }

  discard(which: Discard): Promise<Changed> {
    return this.change(() => {
      discard(this.inbox, this.sheet, which);
      this.restart();
    });
  }

  async download(which: Download, signal: AbortSignal): Promise<string> {
    if (which === 'labels') return this.labelsText();
    const { work } = this;
    if (which === 'answers' || which === 'review') return answersTable(work, which === 'review', signal);
    const { json, areTags } = this.setup.questions as Questions;
    if (which === 'questions') return `{"version": 1, ${areTags ? '"tags": true, ' : ''}"questions": ${json}}\n`;
    const taught = await work.learner.session.taughtJson();
    if (taught === undefined)
      throw new KevError('invalid_request', 'there are too few labels to teach from; label more rows');
    return taught;
  }

  view(): View {
    const { inbox, sheet, learner, options } = this;
    const { name, flags } = inbox.file;
    const standing = learner?.session.standing();
    const labelled = sheet.ids().filter((id) => sheet.labelsAt(id).some(Boolean));
    const imported = labelled.filter((id) => sheet.pickedAt(id) === 'unknown');
    const isImported = (title: string): boolean =>
      imported.some((id) => sheet.labelsAt(id)[sheet.fields.indexOf(this.fieldTitled(title))]);
    const stem = stemOf(name);
    const { labels = `${stem}.labels.csv`, taught = `${stem}.taught.json` } = options.disk?.paths ?? {};
    const asPath = (path: string): string => path.replace(/^-/, './-');
    const upcoming = learner?.upcoming() ?? [];
    return {
      version: this.version,
      file: {
        name,
        rows: inbox.rows.length,
        columns: inbox.choosable,
        notices: inbox.table.notices,
        sample: inbox.items
          .slice(0, SAMPLE.rows)
          .map(({ texts }) => texts.map(([column, text]) => [column, text.slice(0, SAMPLE.characters)])),
      },
      setup: this.fullSetup(),
      fields: sheet.fields.map(({ key, title, type, choices }) => ({ key, title, type, choices })),
      upcoming,
      counts: {
        labelled: labelled.length,
        imported: imported.length,
        absent: labelled.filter((id) => !inbox.byId.has(id)).length,
        earlier: Array.from(sheet.earlier(), ([title, records]) => [title, records.length]),
      },
      offers: this.offers.filter(([title]) => upcoming.length > 0 && !isImported(title)),
      // Tags have one promise, about the whole list, so the first tag's standing is that of all.
      standings: sheet.fields.flatMap(({ title, questions }) => {
        const own = standing?.questions[questions[0]?.id ?? ''];
        return own ? { ...own, title } : [];
      }),
      isLearning: standing?.is_current === false && !learner?.problem,
      advice: this.advice,
      problem: learner?.problem ?? this.taughtProblem,
      names: {
        labels,
        taught,
        answers: `${stem}.answers.csv`,
        review: `${stem}.review.csv`,
        questions: `${stem}.questions.json`,
      },
      commands: {
        batch: [
          'batch',
          asPath(name),
          '--questions',
          asPath(taught),
          ...flags,
          ...options.flags.model,
          '--out',
          'answers.csv',
        ],
        serve: ['serve', '--taught', asPath(taught), ...options.flags.model, ...options.flags.serve],
      },
    };
  }

  /** Takes in a last edit of the labels file, and saves what is still unsaved. Throws if it cannot. */
  async finish(): Promise<void> {
    await this.changing;
    if (this.isUnsaved || this.sheet.records.length > 0) await this.change(() => undefined);
    await this.learner?.session.settled();
    await this.saveTaught();
    if (this.taughtProblem) throw new KevError('file_unwritable', this.taughtProblem);
  }

  async close(): Promise<void> {
    this.decider = undefined;
    await Promise.all([this.savingTaught, this.learner?.close()]);
  }

  /** Changes happen one at a time, and each is on disk before it is acknowledged. */
  private change(apply: () => void | Promise<void>): Promise<Changed> {
    const { disk } = this.options;
    const done = this.changing.then(async () => {
      const edited = await disk?.readChanged(this.setup.questions);
      if (edited) {
        const before = this.sheet;
        this.sheet = new LabelSheet(edited.records, edited.setup.columns, fieldsOf(edited.setup.questions));
        await this.fitSheet();
        this.sheet.keepNewestOf(before);
        this.restart();
      }
      await apply();
      this.changed();
      if (!disk) return { view: this.view(), saved: this.labelsText() };
      this.isUnsaved = true;
      await disk.saveLabels(this.labelsText());
      this.isUnsaved = false;
      return { view: this.view() };
    });
    this.changing = done.catch(() => undefined);
    return done;
  }

  private async checkLanguage(): Promise<void> {
    const advice = this.decider && (await languageAdvice(this.decider, this.inbox));
    if (advice && advice !== this.advice) this.options.notify?.(advice);
    this.advice = advice;
  }

  private async refit(): Promise<void> {
    await this.fitSheet();
    await this.checkLanguage();
    this.restart();
  }

  /** Brings the labels along to today's questions and columns. */
  private async fitSheet(): Promise<void> {
    const { inbox, sheet } = this;
    if (sheet.columns.join('\n') !== inbox.columns.join('\n')) {
      const before = sheet.records.length > 0 ? await Inbox.tryRead(inbox.file, sheet.columns) : undefined;
      const byLine = new Map(inbox.items.map(({ line, texts }) => [line, texts]));
      sheet.setColumns(inbox.columns, before && ((id) => byLine.get(before.byId.get(id)?.line ?? -1)));
    }
    sheet.setFields(fieldsOf(this.setup.questions));
    this.offers = sheet.fields.flatMap((field) => {
      const column = namedColumn(inbox, field, sheet.fields.length === 1) ?? likelyColumn(inbox, field);
      return column === undefined ? [] : [[field.title, column] as const];
    });
  }

  private restart(): void {
    const { decider, inbox, sheet } = this;
    const { questions, maxError } = this.fullSetup();
    void this.learner?.close();
    sheet.prune();
    if (!decider || !questions) return;
    const { set: given, embedder } = this.options;
    const isGiven = given && writeJson(given.questions) === questions.json && !!given.tags === questions.areTags;
    const options = { set: isGiven ? given : setOf(questions), columns: inbox.table.columns, maxError, embedder };
    this.learner = new Learner(decider, inbox, sheet, options, (hasLearned) => {
      this.changed();
      if (hasLearned) void this.saveTaught();
    });
  }

  /** One write at a time, and one more if the session has learned meanwhile. */
  private saveTaught(): Promise<void> {
    const { disk } = this.options;
    const save = async (): Promise<void> => {
      while (this.isTaughtStale) {
        this.isTaughtStale = false;
        const json = disk && (await this.learner?.session.taughtJson());
        if (json !== undefined) await disk?.saveTaught(json);
      }
      this.taughtProblem = undefined;
    };
    this.isTaughtStale = true;
    this.savingTaught ??= save()
      .catch((error) => {
        this.taughtProblem = messageOf(error);
        this.changed();
      })
      .finally(() => {
        this.savingTaught = undefined;
      });
    return this.savingTaught;
  }

  private changed(): void {
    this.version++;
    this.events.emit('change');
  }

  private fullSetup(): View['setup'] {
    return {
      questions: this.setup.questions,
      columns: this.sheet.columns,
      maxError: this.setup.maxError ?? DEFAULT_MAX_ERROR,
    };
  }

  private labelsText(): string {
    return labelsText({ setup: this.fullSetup(), records: this.sheet.records }, this.sheet.fields);
  }

  private fieldTitled(title: string): LabelField {
    const field = this.sheet.fields.find((each) => each.title === title);
    if (!field) throw new KevError('invalid_request', `${quote(title)} is no longer asked; choose another question`);
    return field;
  }
}

/** A file's path without its extensions, such as .csv.gz. */
export const stemOf = (path: string): string => path.replace(/(?<=[^\\/])\.\w{1,6}(\.gz)?$/i, '');

import type { Card, Change, Changed, View } from '../../core/playground.js';
import { newKey } from '../form.js';
import { ServerError, send } from '../server.js';
import { readLarge, readSmall, removeSmall, saveLarge, saveSmall, smallNames } from '../storage.js';
import { hasOldLabels, oldFile, oldLabelsOf, type SavedFile } from './old-work.js';

const RETRY_MS = 1500;
const OUTBOX = 'outbox/';
const NEVER = new AbortController().signal;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** A change that has not been saved yet, and its row as the change leaves it. */
interface Unsent {
  readonly change: Change;
  readonly card?: Card;
}

/**
 * The page's end of a sitting. A label takes effect here at once, and waits in the browser's storage until the server
 * has saved it. Under `serve` the browser also keeps the file and the labels, and hands them to a server that lacks them.
 */
export class SittingClient {
  view: View | undefined;
  /** There is no file yet. */
  isEmpty = false;
  unsent: Unsent[] = [];
  /** Why `unsent` is still waiting. */
  saveProblem: string | undefined;
  /** Why there is no view. */
  openProblem: string | undefined;
  onChange = (): void => undefined;
  readonly isOnDisk: boolean;
  private readonly id: string;
  private readonly outbox = OUTBOX + newKey();
  private opening: Promise<void> | undefined;
  private changing: Promise<unknown> = Promise.resolve();
  private isFlushing = false;
  /** Whether the browser could save the last copy of the labels. */
  private isKept = true;

  constructor(idOnDisk: string | undefined) {
    this.isOnDisk = idOnDisk !== undefined;
    // Whoever knows the id can read the rows, so it cannot be guessed. The browser's tabs share it.
    this.id = idOnDisk ?? readSmall('sitting', crypto.getRandomValues(new BigUint64Array(2)).join('-'));
    saveSmall('sitting', this.id);
    const left = smallNames().filter((name) => name.startsWith(OUTBOX));
    this.unsent = left.flatMap((name) => readSmall<Change[]>(name, [])).map((change) => ({ change }));
    if (this.keepUnsent()) left.forEach(removeSmall);
  }

  /** Follows the server's view until `signal` aborts. */
  async follow(signal: AbortSignal): Promise<void> {
    void this.flush();
    while (!signal.aborted) {
      try {
        // A browser has few connections to one server, so tabs that are out of sight leave them free.
        if (!document.hidden || !this.view) this.show(await this.call('view', { after: this.view?.version }, signal));
        await pause(document.hidden ? 500 : 50);
      } catch (error) {
        if (signal.aborted) return;
        this.openProblem = this.isEmpty || (error as ServerError).trouble ? undefined : (error as Error).message;
        this.onChange();
        // Without a file that can be read, there is nothing to ask for until one is chosen.
        const [{ view }, isRefused] = [this, [413, 422].includes((error as ServerError).status ?? 0)];
        do await pause(RETRY_MS);
        while (!signal.aborted && this.view === view && (isRefused || (this.isEmpty && !(await readLarge('file')))));
      }
    }
  }

  label(change: Change, card: Card): void {
    this.unsent = [...this.unsent, { change, card }];
    this.keepUnsent();
    this.onChange();
    void this.flush();
  }

  async call<Reply>(action: string, body: object, signal = NEVER): Promise<Reply> {
    return (await this.request(action, body, signal)).json();
  }

  async request(action: string, body: object, signal = NEVER): Promise<Response> {
    const post = () => send(this.path(action), JSON.stringify(body), signal);
    return post().catch(async (error) => {
      if (this.isOnDisk || (error as ServerError).status !== 404) throw error;
      this.opening ??= this.reopen().finally(() => {
        this.opening = undefined;
      });
      await this.opening;
      return post();
    });
  }

  /** Changes go one at a time, so that an older copy of the labels never replaces a newer one. */
  change(action: string, body: object, onSaved?: () => void): Promise<void> {
    const done = this.changing.then(async () => this.accept(await this.call(action, body), onSaved));
    this.changing = done.catch(() => undefined);
    return done;
  }

  /** The file before it stays, unless this one can be read. */
  async open(file: SavedFile, signal = NEVER): Promise<void> {
    const { name, bytes, settings, column } = file;
    const given = Object.entries({ name, column, ...settings }).filter(([, value]) => value) as [string, string][];
    const labels = new Blob([(await readLarge<string>('labels-file')) ?? '']);
    const query = new URLSearchParams([...given, ['labels-bytes', String(labels.size)]]);
    const reply = await send(`${this.path('file')}?${query}`, new Blob([labels, bytes]), signal);
    const changed: Changed = await reply.json();
    await saveLarge('file', file);
    await this.accept(changed);
  }

  /** Brings over whatever version 0.1 saved for this file and these questions. */
  async takeOldLabels(): Promise<void> {
    if (this.isOnDisk || !this.view || !hasOldLabels(this.view) || this.view.setup.columns.length !== 1) return;
    const { changes, forget } = oldLabelsOf(await this.call('texts', {}), this.view);
    if (changes.length > 0) await this.change('labels', { changes }, () => this.isKept && forget());
  }

  /** Has the server drop its copy. */
  async close(): Promise<void> {
    await send(this.path('close'), '{}', NEVER).catch(() => undefined);
  }

  private path(action: string): string {
    return `playground/sittings/${this.id}/${action}`;
  }

  private async reopen(): Promise<void> {
    const file = (await readLarge<SavedFile>('file')) ?? (await oldFile());
    this.isEmpty = !file;
    if (!file) throw new ServerError('Choose a file first.');
    await this.open(file);
  }

  private async accept({ view, saved }: Changed, onSaved?: () => void): Promise<void> {
    if (saved !== undefined) this.isKept = await saveLarge('labels-file', saved);
    onSaved?.();
    this.show(view);
  }

  private show(view: View): void {
    if (!this.view || view.version >= this.view.version) this.view = view;
    [this.isEmpty, this.openProblem] = [false, undefined];
    this.onChange();
  }

  private keepUnsent(): boolean {
    if (this.unsent.length === 0) return removeSmall(this.outbox);
    return saveSmall(
      this.outbox,
      this.unsent.map(({ change }) => change),
    );
  }

  private async flush(): Promise<void> {
    if (this.isFlushing) return;
    this.isFlushing = true;
    while (this.unsent.length > 0) {
      const changes = this.unsent.map(({ change }) => change);
      await this.change('labels', { changes }, () => {
        this.unsent = this.unsent.slice(changes.length);
        this.saveProblem = undefined;
        this.keepUnsent();
      }).catch((error: Error) => {
        this.saveProblem = error.message;
        this.onChange();
        return pause(RETRY_MS);
      });
    }
    this.isFlushing = false;
  }
}

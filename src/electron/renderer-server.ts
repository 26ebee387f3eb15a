import { fileURLToPath } from 'node:url';
import type { IpcMain, IpcMainInvokeEvent, WebContents } from 'electron';
import type { Labelling } from '../api/types.js';
import { abortable } from '../core/abort.js';
import { asKevError, KevError } from '../core/errors.js';
import type { LoadProgress } from '../core/options.js';
import { quote } from '../core/wording.js';
import type { HostedKev } from './hosted-kev.js';
import { PageCalls, readPageCall } from './page-calls.js';
import { trustedPages } from './trusted-pages.js';
import { CHANNELS, type PageReply, toWire } from './wire.js';

/** For a window's `webPreferences.preload`. */
export const PRELOAD_PATH = fileURLToPath(new URL('./preload.cjs', import.meta.url));

export interface RendererServerOptions {
  /** The app's own pages. A URL that ends in a slash covers every page below it. */
  readonly pages: readonly (string | URL)[];
  /** Lets the pages read this session's answers, and correct them. */
  readonly labelling?: PageLabelling | Promise<PageLabelling> | undefined;
  /** The place to store the labels. The page's call waits for it, and fails if it does. */
  readonly onCorrect?: (() => unknown) | undefined;
}

type PageLabelling = Pick<Labelling, 'answers' | 'correct'>;

export interface RendererServer {
  /** Passes load progress on to the pages that listen. */
  reportProgress(progress: LoadProgress): void;
  /** Stops serving and aborts the pages' calls. The model stays loaded. */
  close(): void;
}

interface Visitor {
  readonly calls: PageCalls;
  isWatching: boolean;
}

/** Lets the app's pages use a model, which may still be loading. If its load fails, their calls get that error. */
export function serveRenderers(
  ipcMain: IpcMain,
  model: HostedKev | Promise<HostedKev>,
  options: RendererServerOptions,
): RendererServer {
  const isTrusted = trustedPages(options?.pages);
  const loading = Promise.resolve(model);
  const starting = Promise.resolve(options.labelling);
  for (const each of [loading, starting]) each.catch(() => undefined);
  const visitors = new Map<WebContents, Visitor>();
  let latest: LoadProgress | undefined;

  function admit({ sender, senderFrame }: IpcMainInvokeEvent): Visitor {
    if (!senderFrame || senderFrame.parent !== null || !isTrusted(senderFrame.url)) {
      const message = `the frame ${quote(senderFrame?.url ?? '')} may not use the model; only the top frames of serveRenderers' pages may`;
      throw new KevError('forbidden', message);
    }
    const known = visitors.get(sender);
    if (known) return known;
    const visitor = { calls: new PageCalls(), isWatching: false };
    const leave = (): void => {
      visitor.calls.cancelAll();
      visitors.delete(sender);
      sender.off('did-navigate', leave).off('render-process-gone', leave).off('destroyed', leave);
    };
    sender.on('did-navigate', leave).on('render-process-gone', leave).on('destroyed', leave);
    visitors.set(sender, visitor);
    return visitor;
  }

  async function session(): Promise<PageLabelling> {
    const labelling = await starting;
    if (labelling) return labelling;
    throw new KevError(
      'forbidden',
      'this app does not let pages correct answers; give serveRenderers the option labelling',
    );
  }

  async function answer(event: IpcMainInvokeEvent, message: unknown): Promise<unknown> {
    const visitor = admit(event);
    const call = readPageCall(message);
    switch (call.method) {
      case 'info':
        return (await loading).info;
      case 'watch':
        visitor.isWatching = true;
        return latest && event.sender.send(CHANNELS.progress, latest);
      case 'cancel':
        return visitor.calls.cancel(call.id);
      case 'answers':
        return visitor.calls.run(call.id, '', async (signal) => abortable((await session()).answers(), signal));
      case 'correct':
        // A correction is a person's work, so it is kept even if the page has gone.
        return visitor.calls.run(call.id, toWire([call.state, call.labels], {}).json, async () => {
          await (await session()).correct(call.state, call.labels);
          await options.onCorrect?.();
        });
      default:
        return visitor.calls.run(call.id, call.json, async (signal) =>
          (await abortable(loading, signal))[call.method](call.json, { ...call.options, signal }),
        );
    }
  }

  ipcMain.handle(CHANNELS.call, async (event, message) => {
    const reply = await answer(event, message).then((result): PageReply => ({ result }), failureReply);
    return JSON.stringify(reply);
  });

  return {
    reportProgress(progress) {
      latest = progress;
      for (const [page, { isWatching }] of visitors) {
        if (isWatching && !page.isDestroyed()) page.send(CHANNELS.progress, progress);
      }
    },
    close() {
      ipcMain.removeHandler(CHANNELS.call);
      for (const { calls } of visitors.values()) calls.cancelAll();
      visitors.clear();
    },
  };
}

function failureReply(error: unknown): PageReply {
  const { code, message, details } = asKevError(error);
  return { error: { code, message, details } };
}

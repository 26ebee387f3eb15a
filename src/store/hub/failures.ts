import { setTimeout as sleep } from 'node:timers/promises';
import { abortable, throwIfAborted } from '../../core/abort.js';
import { KevError, messageOf, systemCodeOf } from '../../core/errors.js';
import { oneLine } from '../../core/wording.js';

// What goes wrong in a download, in users' words, and which of it is worth another try.

/** As in huggingface_hub, the Hub's own client. */
const RETRY_WAITS_MS = [1000, 2000, 4000, 8000, 8000];
const LONGEST_RETRY_AFTER_SECONDS = 10;

export type Headers = Readonly<Record<string, string | undefined>>;

export interface Refusal {
  readonly status: number;
  readonly headers: Headers;
  readonly host: string;
  /** What was asked for. */
  readonly subject: string;
  /** Where the user's credentials come from, if there are any. */
  readonly tokenSource: string | undefined;
}

export function refused({ status, headers, host, subject, tokenSource }: Refusal): KevError {
  const details = { status, host };
  if (status === 401 || status === 403) {
    // The Hub also answers 401 for a repository that does not exist.
    const remedy = tokenSource
      ? `check the name, and that your token (in ${tokenSource}) is valid, has not expired and has access to it`
      : 'check the name, and if the model is private or gated, set HF_TOKEN to a token with access to it';
    const network = status === 403 ? '; if a proxy or mirror blocks it, copy the model here and use --model-dir' : '';
    const message = `${host} refused access to ${subject} (${status}); ${remedy}${network}`;
    return new KevError('hub_unauthorized', message, { details });
  }
  if (status === 404) {
    const part = headers['x-error-code'] === 'RevisionNotFound' ? 'the revision after the @' : 'the name and revision';
    return new KevError('model_not_found', `${host} does not have ${subject} (404); check ${part}`, { details });
  }
  if (status === 429) {
    const seconds = secondsToWait(headers);
    const remedy = `try again ${seconds ? `in ${seconds} s` : 'later'}${tokenSource ? '' : ', or set HF_TOKEN for a higher limit'}`;
    return new KevError('hub_rate_limited', `${host} is limiting your requests (429); ${remedy}`, {
      details: { ...details, retry_after: seconds, transient: (seconds ?? 0) <= LONGEST_RETRY_AFTER_SECONDS },
    });
  }
  const isOutage = status >= 500 || status === 408;
  return new KevError('download_failed', `${host} answered ${status} for ${subject}; try again later`, {
    details: { ...details, transient: isOutage, unreachable: isOutage },
  });
}

/** From the standard header, or from the Hub's own `RateLimit: "api";r=0;t=55`. */
function secondsToWait({ 'retry-after': retryAfter = '', ratelimit = '' }: Headers): number | undefined {
  const stated = /^\d+$/.exec(retryAfter)?.[0] ?? /;\s*t=(\d+)/.exec(ratelimit)?.[1];
  const seconds = stated ? Number(stated) : Math.ceil((Date.parse(retryAfter) - Date.now()) / 1000);
  return seconds >= 0 ? seconds : undefined;
}

export function connectionFailed(cause: unknown, host: string, proxy: URL | undefined): KevError {
  const reason = oneLine(messageOf(cause) || (systemCodeOf(cause) ?? 'no reason given'));
  const route = proxy ? `${host} through the proxy ${proxy.host}` : host;
  const remedy = /certificate/i.test(reason)
    ? "set NODE_EXTRA_CA_CERTS to a file with your network's certificate authority"
    : 'check the network and any proxy, then try again: a download resumes where it stopped';
  return new KevError('download_failed', `the connection to ${route} failed (${reason}); ${remedy}`, {
    details: { host, transient: true, unreachable: true },
    cause,
  });
}

export function notAHub(host: string, problem: string): KevError {
  const message = `${host} ${problem}; check HF_ENDPOINT, and that no proxy or sign-in page answers in the Hub's place`;
  return new KevError('download_failed', message, { details: { host } });
}

/** Explains a system error met while writing to the Hub cache. Any other error passes through. */
export function explainCacheError(error: unknown, root: string): unknown {
  if (!(error instanceof Error && 'syscall' in error)) return error;
  const code = systemCodeOf(error);
  if (code === 'ENOSPC' || code === 'EDQUOT') return diskFull(root, 'is full');
  const message = `cannot write to the Hub cache ${root} (${code}); set HF_HUB_CACHE to a writable folder`;
  return new KevError('cache_unwritable', message, { details: { path: root }, cause: error });
}

export function diskFull(root: string, problem: string): KevError {
  const remedy = 'free some space and try again, or set HF_HUB_CACHE to a folder on another disk';
  return new KevError('disk_full', `the disk that holds the Hub cache ${root} ${problem}; ${remedy}`, {
    details: { path: root },
  });
}

/** Tries again after a passing failure. The count starts afresh whenever `progress` has grown. */
export async function withRetries<Result>(
  attempt: () => Promise<Result>,
  signal: AbortSignal | undefined,
  progress: () => number = () => 0,
): Promise<Result> {
  for (let failures = 0; ; failures++) {
    const before = progress();
    try {
      return await attempt();
    } catch (error) {
      throwIfAborted(signal);
      if (progress() > before) failures = 0;
      const wait = RETRY_WAITS_MS[failures];
      if (wait === undefined || !(error instanceof KevError && error.details.transient)) throw error;
      const asked = Number(error.details.retry_after ?? 0) * 1000;
      await abortable(sleep(Math.max(wait, asked), undefined, { signal }), signal);
    }
  }
}

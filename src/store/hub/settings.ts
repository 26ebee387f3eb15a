import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { decodeText } from '../../core/decode-text.js';
import { KevError, systemCodeOf } from '../../core/errors.js';
import { homeDir } from '../home-dir.js';

// The HF_* variables, read as Python's huggingface_hub reads them.

const DEFAULT_ENDPOINT = 'https://huggingface.co';
const DEFAULT_TIMEOUT_SECONDS = 10;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function hubCacheDir(): string {
  return pathFrom('HF_HUB_CACHE') ?? pathFrom('HUGGINGFACE_HUB_CACHE') ?? join(hubHome(), 'hub');
}

export function isSwitchedOn(variable: `HF_${string}`): boolean {
  return /^(1|on|yes|true)$/i.test(process.env[variable]?.trim() ?? '');
}

export function hubEndpoint(): URL {
  const text = process.env.HF_ENDPOINT?.trim() || DEFAULT_ENDPOINT;
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new KevError('invalid_option', `HF_ENDPOINT is not a web address; give one such as ${DEFAULT_ENDPOINT}`);
}

export interface HubToken {
  readonly value: string;
  /** For messages: the variable or the file that holds it. */
  readonly source: string;
}

export function hubToken(): HubToken | undefined {
  if (isSwitchedOn('HF_HUB_DISABLE_IMPLICIT_TOKEN')) return undefined;
  const variable = ['HF_TOKEN', 'HUGGING_FACE_HUB_TOKEN'].find((name) => process.env[name]?.trim());
  const source = variable ?? pathFrom('HF_TOKEN_PATH') ?? join(hubHome(), 'token');
  const value = variable ? process.env[variable]?.trim() : storedToken(source);
  if (!value) return undefined;
  if (/^[!-~]+$/.test(value)) return { value, source };
  const message = `the Hub token in ${source} has a space or an unusual character; set HF_TOKEN to it afresh`;
  throw new KevError('invalid_option', message);
}

export function timeoutMs(variable: 'HF_HUB_ETAG_TIMEOUT' | 'HF_HUB_DOWNLOAD_TIMEOUT'): number {
  const seconds = Number(process.env[variable]?.trim() || DEFAULT_TIMEOUT_SECONDS);
  if (seconds > 0) return Math.min(Math.ceil(seconds * 1000), LONGEST_TIMER_MS);
  throw new KevError('invalid_option', `${variable} is not a number above 0; give it in seconds`);
}

function storedToken(path: string): string | undefined {
  try {
    return decodeText(readFileSync(path)).text.trim();
  } catch (cause) {
    if (['ENOENT', 'ENOTDIR'].includes(systemCodeOf(cause) ?? '')) return undefined;
    const message = `cannot read the Hub token in ${path}; correct that file, or set HF_HUB_DISABLE_IMPLICIT_TOKEN=1`;
    throw new KevError('file_unreadable', message, { details: { path }, cause });
  }
}

function hubHome(): string {
  return pathFrom('HF_HOME') ?? join(pathFrom('XDG_CACHE_HOME') ?? join(homeDir(), '.cache'), 'huggingface');
}

function pathFrom(variable: string): string | undefined {
  const path = process.env[variable];
  return path ? resolve(path.replace(/^~(?=$|[\\/])/, homeDir)) : undefined;
}

import type { IncomingMessage } from 'node:http';
import { onAbort, throwIfAborted } from '../../core/abort.js';
import { requestTooLarge } from '../../core/limits.js';
import { overLimit } from '../failure.js';
import { HTTP_LIMITS, seconds } from '../limits.js';
import type { BodyShare } from './budget.js';

const DISCARD_MS = 1000;

export interface UploadLimit {
  readonly bytes: number;
  refusal(): Error;
}

const USUAL_LIMIT: UploadLimit = { bytes: HTTP_LIMITS.bodyBytes, refusal: requestTooLarge };

/** The next bytes of a body, or undefined at its end. Nothing is read between calls, which holds the sender back. */
export async function nextChunk(
  request: IncomingMessage,
  stallMs: number,
  signal: AbortSignal,
): Promise<Buffer | undefined> {
  for (let isLate = false; ; isLate = !(await hasNews(request, stallMs, signal))) {
    throwIfAborted(signal);
    const chunk: Buffer | null = request.read();
    if (chunk) return chunk;
    if (request.complete) return undefined;
    if (isLate) {
      const message = `the upload sent nothing for ${seconds(stallMs)}, which is the limit; send the request again`;
      throw overLimit(408, 'uploadStallMs', stallMs, message);
    }
  }
}

function hasNews(request: IncomingMessage, waitMs: number, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const settle = (isNews: boolean): void => {
      clearTimeout(timer);
      stopListening();
      request.off('readable', onNews);
      resolve(isNews);
    };
    const onNews = (): void => settle(true);
    // After a pause of this process timers run first, so bytes that arrived meanwhile get one turn.
    const timer = setTimeout(() => setImmediate(settle, false), waitMs);
    const stopListening = onAbort(signal, onNews);
    request.on('readable', onNews);
  });
}

/** The body as it was sent. */
export async function readUpload(
  request: IncomingMessage,
  share: BodyShare,
  signal: AbortSignal,
  { bytes: bodyBytes, refusal } = USUAL_LIMIT,
): Promise<Buffer> {
  const { smallBodyBytes, uploadMs, uploadStallMs } = HTTP_LIMITS;
  const most = Number(request.headers['content-length'] ?? bodyBytes);
  if (most > bodyBytes) throw refusal();
  const deadline = performance.now() + uploadMs;
  // Each chunk is copied at once. Chunks that were kept until the end would be freed only by a full collection.
  let body = Buffer.alloc(Math.min(most, smallBodyBytes));
  let size = 0;
  for (;;) {
    const chunk = await nextChunk(request, uploadStallMs, signal);
    if (!chunk) return body.subarray(0, size);
    size += chunk.length;
    if (size > bodyBytes) throw refusal();
    if (performance.now() > deadline) {
      const message = `the upload took over the limit of ${seconds(uploadMs)}; send less, or compress it`;
      throw overLimit(408, 'uploadMs', uploadMs, message);
    }
    share.hold(chunk.length);
    if (size > body.length) {
      const start = body;
      body = Buffer.alloc(most);
      body.set(start);
    }
    body.set(chunk, size - chunk.length);
  }
}

/** Reads on for a moment before a refusal: many clients see no reply until they have sent everything. */
export async function discardUpload(request: IncomingMessage, signal: AbortSignal): Promise<void> {
  const deadline = performance.now() + DISCARD_MS;
  for (let left = DISCARD_MS; left > 0; left = deadline - performance.now()) {
    if (!(await nextChunk(request, left, signal).catch(() => undefined))) return;
  }
}

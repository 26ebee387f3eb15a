import { LIMITS } from '../core/limits.js';

const MIB = 2 ** 20;

/** The server's own limits, beside those of every request. docs/http.md states them to users. */
export const HTTP_LIMITS = {
  /** As sent, and again once decompressed. */
  bodyBytes: LIMITS.requestBytes,
  /** The bodies of all unanswered requests together. */
  heldBytes: 64 * MIB,
  /** The part of `heldBytes` that large bodies may fill, so that they cannot shut out small ones. */
  heldLargeBytes: 48 * MIB,
  smallBodyBytes: 64 * 1024,
  questions: 1024,
  /** System One's limit on a state. It bounds the cost of a scan that nobody asked for by name. */
  stateTokens: 65_536,
  rows: 128,
  /** The questions, or the names of the columns, of one request, counted once for each of its rows. */
  repeatedBytes: 8 * MIB,
  /** The rows of one request that are under way at once. */
  rowsAtOnce: 32,
  /** Rows that are longer than this together share one limit on the counting of their tokens. */
  countedRowsCharacters: 256 * 1024,
  /** Of each list or object of settings that a reply repeats entry by entry, such as Seldon's tags. */
  echoedEntries: 10_000,
  permutations: 64,
  seedDigits: 1000,
  headerBytes: 16 * 1024,
  headersMs: 10_000,
  uploadStallMs: 5000,
  uploadMs: 60_000,
  decodeMs: 5000,
  /** How long a client may leave its reply unread. */
  unreadMs: 30_000,
  streamIdleMs: 300_000,
  /** The states of one stream that are under way at once. */
  streamStates: 16,
  /** How long a request waits for a model that is still loading. */
  loadingWaitMs: 5000,
  /** The lines of the request log that may wait for the disk. */
  logBacklogBytes: 16 * MIB,
  /** How long a stopping server waits for the reader of its request log. */
  logCloseMs: 5000,
} as const;

export const seconds = (ms: number): string => `${ms / 1000} s`;

const MIB = 2 ** 20;

/** MCP's own limits, beside those of every request. The manual states them to users. */
export const MCP_LIMITS = {
  /** One line of input. It is far above a request's own limit, whose error says more. */
  messageBytes: 64 * MIB,
  /** A reply holds the result twice, once escaped, and the SDK's clients hang up on a line of over 10 MiB. */
  resultBytes: 3 * MIB,
  states: 1000,
  /** How long a call waits for a model that is still loading. Hosts commonly give up on it after a minute. */
  loadingWaitMs: 45_000,
} as const;

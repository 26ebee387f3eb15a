// Calls to the server. Paths are relative, so the page also works under a proxy's prefix.

export type Trouble = 'locked' | 'down';

export class ServerError extends Error {
  constructor(
    message: string,
    /** Set when every call would fail alike. */
    readonly trouble?: Trouble,
    readonly status?: number,
  ) {
    super(message);
  }
}

export const session = { key: '', onTrouble: (_: Trouble): void => undefined };

function troubled(trouble: Trouble): ServerError {
  session.onTrouble(trouble);
  const message = trouble === 'down' ? 'The server did not answer.' : 'The server needs its API key, at the top.';
  return new ServerError(message, trouble);
}

function cutOff(signal: AbortSignal): never {
  signal.throwIfAborted();
  throw troubled('down');
}

export async function send(path: string, body: string | Blob | undefined, signal: AbortSignal): Promise<Response> {
  const key = session.key.trim();
  // No server's key holds anything else, and a header cannot.
  if (!/^[ -~]*$/.test(key)) throw troubled('locked');
  const headers = {
    ...(typeof body === 'string' && { 'content-type': 'application/json' }),
    ...(key && { authorization: `Bearer ${key}` }),
  };
  const method = body === undefined ? 'GET' : 'POST';
  const response = await fetch(path, { method, headers, body, signal }).catch(() => cutOff(signal));
  if (response.ok) return response;
  if (response.status === 401) throw troubled('locked');
  const reply = await response.json().catch(() => undefined);
  throw new ServerError(reply?.error ?? `The server answered ${response.status}.`, undefined, response.status);
}

export async function call<Reply>(path: string, body: string | Blob | undefined, signal: AbortSignal): Promise<Reply> {
  return (await send(path, body, signal)).json().catch(() => cutOff(signal));
}

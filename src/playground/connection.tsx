import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import type { ServerStart } from '../core/playground.js';
import { Notice } from './parts.js';
import { call, type ServerError, session, type Trouble } from './server.js';

const TYPING_PAUSE_MS = 300;
const WATCH_MS = 2000;

interface Model {
  readonly run: string;
  readonly backend: string;
}

interface Connection {
  /** Absent while the server cannot be used. */
  readonly model?: Model | undefined;
  readonly trouble?: Trouble | undefined;
  /** Why the server refuses, where that is no `trouble`. */
  readonly refusal?: string | undefined;
  readonly needsKey: boolean;
  readonly key: string;
  setKey(key: string): void;
}

export const ConnectionContext = createContext<Connection>({ needsKey: false, key: '', setKey: () => undefined });

/** Finds out whether the server can be used, and keeps trying while it cannot. The key is never saved. */
export function useConnection(start: ServerStart): Connection {
  const [key, setKey] = useState('');
  const [status, setStatus] = useState<Pick<Connection, 'model' | 'trouble' | 'refusal'>>({});
  const [tries, setTries] = useState(0);
  const [server, setServer] = useState(start);
  session.key = key;
  session.onTrouble = (trouble) => setStatus({ trouble });

  useEffect(() => {
    const stopper = new AbortController();
    const check = () =>
      call<{ models: Model[] }>('v1/models', undefined, stopper.signal).then(
        ({ models }) => setStatus({ model: models[0] }),
        (error: ServerError) => stopper.signal.aborted || error.trouble || setStatus({ refusal: error.message }),
      );
    const timer = setTimeout(check, key ? TYPING_PAUSE_MS : 0);
    return () => {
      clearTimeout(timer);
      stopper.abort();
    };
  }, [key, tries, server.id]);

  useEffect(() => {
    if (status.trouble !== 'down' && !status.refusal) return;
    const timer = setTimeout(() => setTries(tries + 1), WATCH_MS);
    return () => clearTimeout(timer);
  }, [status]);

  // A server that was started again may have another model or key.
  useEffect(() => {
    const look = () =>
      call<ServerStart>('playground/start', undefined, AbortSignal.timeout(WATCH_MS * 10)).then(
        // The browser keeps the work for each labels file apart.
        (now) =>
          now.sitting === start.sitting ? setServer((last) => (last.id === now.id ? last : now)) : location.reload(),
        () => undefined,
      );
    const timer = setInterval(() => document.hidden || look(), WATCH_MS);
    return () => clearInterval(timer);
  }, []);

  return { ...status, needsKey: server.needsKey, key, setKey };
}

export function ConnectionBar() {
  const { model, trouble, refusal, needsKey, key, setKey } = useContext(ConnectionContext);
  const [isTyping, setIsTyping] = useState(false);
  if (trouble === 'down') {
    return (
      <Notice kind="error">The server does not answer. Is kev-serve still running? This page keeps trying.</Notice>
    );
  }
  if (refusal) return <Notice kind="warning">The server is not ready: {refusal}.</Notice>;
  // The field stays while it has the focus, which would otherwise be lost.
  if (trouble !== 'locked' && !(isTyping && needsKey)) return null;
  return (
    <Notice kind={model ? 'info' : 'warning'}>
      <label>
        API key{' '}
        <input
          type="password"
          autocomplete="off"
          value={key}
          onInput={({ currentTarget }) => setKey(currentTarget.value)}
          onFocus={() => setIsTyping(true)}
          // Later than the click that takes the focus, so that nothing moves under the pointer.
          onBlur={() => setTimeout(setIsTyping, TYPING_PAUSE_MS, false)}
        />
      </label>
      {model ? 'That key works.' : key ? 'That key is wrong.' : 'This server needs the key that it was started with.'}
    </Notice>
  );
}

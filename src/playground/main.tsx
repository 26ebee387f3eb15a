import { render } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import type { ServerStart } from '../core/playground.js';
import { App } from './app.js';
import { Notice } from './parts.js';
import { forgetAll, keepApart } from './storage.js';

/** Without a way out, saved work that cannot be shown would break the page at every reload. */
function Guarded({ start }: { start: ServerStart }) {
  const [error] = useErrorBoundary();
  if (!error) return <App start={start} />;
  return (
    <Notice kind="error">
      The page failed ({String(error)}). If a reload does not help, its saved work may be damaged.
      <button type="button" onClick={forgetAll}>
        Forget the saved work
      </button>
    </Notice>
  );
}

// If this fails, the page finds the server when it is back, and loads again if it must.
const start: ServerStart = await fetch('playground/start')
  .then((reply) => reply.json())
  .catch(() => ({ id: '', needsKey: false }));
if (start.sitting) keepApart(start.sitting);
render(<Guarded start={start} />, document.getElementById('app') as HTMLElement);

import { render } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { App } from './app.js';
import { Notice } from './parts.js';
import { forgetAll } from './storage.js';

/** Without a way out, saved work that cannot be shown would break the page at every reload. */
function Guarded() {
  const [error] = useErrorBoundary();
  if (!error) return <App />;
  return (
    <Notice kind="error">
      The page failed ({String(error)}). If a reload does not help, its saved work may be damaged.
      <button type="button" onClick={forgetAll}>
        Forget the saved work
      </button>
    </Notice>
  );
}

render(<Guarded />, document.getElementById('app') as HTMLElement);

import { useContext, useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { writeJson } from '../../core/json/write.js';
import { type DecisionReply, SCAN } from '../answers.js';
import { ConnectionContext } from '../connection.js';
import { type Asking, type Draft, stateOf } from '../form.js';
import { Busy, CopyButton, Notice, StartButton } from '../parts.js';
import { call } from '../server.js';
import { useSaved, useSavedLarge } from '../storage.js';
import { useTask } from '../use-task.js';
import { EXAMPLES } from './examples.js';
import { FormView } from './form-view.js';
import { JsonView, tryPasted } from './json-view.js';
import { LengthNote, useTokenCount } from './length-note.js';
import { type Decided, Results } from './results.js';
import { type Call, curlSnippet, typeScriptSnippet } from './snippets.js';
import { UndoButtons, type Undoing } from './undo.js';

const VIEWS = ['Form', 'JSON'] as const;
/** As in the styles. */
const NARROW = '(max-width: 52rem)';

interface Props {
  readonly isShown: boolean;
  readonly draft: Draft;
  readonly asking: Asking;
  readonly undoing: Undoing;
}

type Request = Omit<Decided, 'reply' | 'questions'>;

function requestOf(draft: Draft, { json, problem }: Asking): Request | Error {
  if (problem) return new Error(problem);
  try {
    const stateJson = draft.isJson ? writeJson(stateOf(draft)) : JSON.stringify(draft.text);
    return { stateJson, body: `{"state": ${stateJson}, "questions": ${json}}` };
  } catch (error) {
    return error as Error;
  }
}

export function Ask({ isShown, draft, asking, undoing }: Props) {
  const [view, setView] = useSaved<(typeof VIEWS)[number]>('view', 'Form');
  const { edit } = undoing;
  const [decided, setDecided] = useSavedLarge<Decided>('decided');
  // The server may have been restarted with another model since answers were saved.
  const [isFresh, setIsFresh] = useState(false);
  const { needsKey, model } = useContext(ConnectionContext);
  useEffect(() => setIsFresh(false), [model]);
  const examples = useRef<HTMLDetailsElement>(null);
  const answers = useRef<HTMLElement>(null);

  const { typed } = draft;
  const pasted = useMemo(() => (typed === undefined ? undefined : tryPasted(typed)), [typed]);
  const request = useMemo(
    () => (view === 'JSON' && pasted instanceof Error ? new Error('Mend the JSON first.') : requestOf(draft, asking)),
    [draft, view],
  );
  const body = request instanceof Error ? undefined : request.body;
  const count = useTokenCount(body);
  const task = useTask([draft, view]);

  const decide = () =>
    task.start(async (signal) => {
      if (request instanceof Error) throw request;
      const reply = await call<DecisionReply>(`v1/systemone${SCAN}`, request.body, signal);
      setDecided({ ...request, questions: asking.questions, reply });
      setIsFresh(true);
      // On a phone they are below the form.
      if (matchMedia(NARROW).matches) requestAnimationFrame(() => answers.current?.scrollIntoView());
    });

  const latestDecide = useRef(decide);
  latestDecide.current = decide;
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (!isShown || event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      latestDecide.current();
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, [isShown]);

  function showExample(name: string): void {
    undoing.startFrom((EXAMPLES[name] as () => Draft)());
    examples.current?.removeAttribute('open');
    examples.current?.querySelector('summary')?.focus();
  }

  const snippet = (write: (call: Call) => string) => {
    const url = new URL(`v1/systemone${SCAN}`, location.href).href;
    return body === undefined ? undefined : () => write({ url, body, needsKey });
  };

  return (
    <div class="ask" hidden={!isShown}>
      <section class="pane" aria-label="Request">
        <div class="line">
          <details class="menu" ref={examples}>
            <summary class="button">Start from…</summary>
            <div class="card">
              {Object.keys(EXAMPLES).map((name) => (
                <button key={name} type="button" class="quiet" onClick={() => showExample(name)}>
                  {name}
                </button>
              ))}
            </div>
          </details>
          <div class="segments" role="radiogroup" aria-label="View">
            {VIEWS.map((name) => (
              <label key={name}>
                <input type="radio" name="view" checked={name === view} onChange={() => setView(name)} />
                {name}
              </label>
            ))}
          </div>
        </div>
        {view === 'Form' && pasted instanceof Error && (
          <Notice kind="warning">
            The JSON view has edits that cannot be read yet, so the form does not show them.
            <button type="button" onClick={() => setView('JSON')}>
              Mend the JSON
            </button>
          </Notice>
        )}
        <div class="scrolls">
          {view === 'Form' ? (
            <FormView draft={draft} edit={edit}>
              <LengthNote count={count} />
            </FormView>
          ) : (
            <>
              <JsonView {...{ draft, asking, pasted, edit }} />
              <LengthNote count={count} />
            </>
          )}
        </div>
        <div class="actions">
          <StartButton
            task={task}
            title="Ctrl+Enter, or ⌘+Enter on a Mac"
            aria-keyshortcuts="Control+Enter Meta+Enter"
            onClick={decide}
          >
            Decide
          </StartButton>
          <Busy task={task}>Deciding…</Busy>
          <UndoButtons undoing={undoing} />
          <span class="copies">
            <CopyButton text={snippet(curlSnippet)}>Copy as curl</CopyButton>
            <CopyButton text={snippet(typeScriptSnippet)}>Copy as TypeScript</CopyButton>
          </span>
        </div>
      </section>
      <section class="pane" aria-labelledby="answers" aria-busy={task.isBusy} ref={answers}>
        <div class="line">
          <h2 id="answers">Answers</h2>
          <span class="hint" role="status">
            {decided &&
              decided.body === body &&
              (isFresh ? `${Math.round(decided.reply.latency_ms)} ms in the model` : 'Saved from last time')}
          </span>
        </div>
        <div class="scrolls">
          {decided ? (
            <Results decided={decided} isStale={decided.body !== body} />
          ) : (
            <p class="empty">
              Press Decide to answer the questions about the text. Then put in a text and questions of your own.
            </p>
          )}
        </div>
        <div class="actions">
          <a class="button next" href="#label">
            Next: label a whole file →
          </a>
        </div>
      </section>
    </div>
  );
}

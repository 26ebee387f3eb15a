import { useEffect, useMemo, useState } from 'preact/hooks';
import { Ask } from './ask/ask.js';
import { FIRST_DRAFT } from './ask/examples.js';
import { ConnectionBar, ConnectionContext, useConnection } from './connection.js';
import { askingOf } from './form.js';
import { Notice } from './parts.js';
import type { Labels } from './rows/labels.js';
import { Rows } from './rows/rows.js';
import { linesOf, type Sheet } from './rows/sheet.js';
import { forgetAll, useIsSaving, useSaved, useSavedLarge } from './storage.js';
import { Teach } from './teach/teach.js';

const STEPS = [
  { hash: '#ask', name: 'Ask' },
  { hash: '#rows', name: 'Rows' },
  { hash: '#teach', name: 'Teach' },
] as const;
const currentStep = () => STEPS.find(({ hash }) => hash === location.hash) ?? STEPS[0];

export function App() {
  const connection = useConnection();
  const [step, setStep] = useState(currentStep);
  const [draft, setDraft] = useSaved('draft', FIRST_DRAFT);
  const [labels, setLabels] = useSaved<Labels>('labels', {});
  const [sheet, setSheet] = useSavedLarge<Sheet>('sheet');
  const asking = useMemo(() => askingOf(draft.questions), [draft.questions]);
  const lines = useMemo(() => (sheet ? linesOf(sheet) : []), [sheet]);
  const isSaving = useIsSaving();

  useEffect(() => {
    const follow = (): void => {
      setStep(currentStep);
      scrollTo(0, 0);
    };
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);

  const startOver = () =>
    confirm('Forget the text, questions, rows and labels that this browser has saved?') && forgetAll();

  // Hidden steps stay mounted, so their work goes on.
  return (
    <ConnectionContext.Provider value={connection}>
      <header>
        <h1>kev-serve</h1>
        <nav aria-label="Steps">
          {STEPS.map(({ hash, name }, at) => (
            <a key={hash} href={hash} aria-current={hash === step.hash ? 'step' : undefined}>
              <span aria-hidden="true">{at + 1}</span>
              {name}
            </a>
          ))}
        </nav>
        <p id="engine">{connection.model && `${connection.model.run} · ${connection.model.backend} engine`}</p>
        <button type="button" class="quiet" onClick={startOver}>
          Start over
        </button>
      </header>
      <ConnectionBar />
      {!isSaving && (
        <Notice kind="warning">
          This browser has no room for your work, or does not allow saving it, so a reload may lose it. Download your
          labels and questions from Rows before you leave.
        </Notice>
      )}
      <main>
        <Ask isShown={step.name === 'Ask'} {...{ draft, setDraft, asking }} />
        <Rows isShown={step.name === 'Rows'} {...{ sheet, setSheet, lines, asking, labels, setLabels }} />
        <Teach isShown={step.name === 'Teach'} {...{ sheet, lines, asking, labels }} />
      </main>
    </ConnectionContext.Provider>
  );
}

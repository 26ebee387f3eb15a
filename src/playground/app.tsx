import { useEffect, useMemo, useState } from 'preact/hooks';
import type { ServerStart } from '../core/playground.js';
import { counted } from '../core/wording.js';
import { Ask } from './ask/ask.js';
import { blankDraft, FIRST_DRAFT } from './ask/examples.js';
import { UndoButtons, useUndo } from './ask/undo.js';
import { ConnectionBar, ConnectionContext, useConnection } from './connection.js';
import { askingOf } from './form.js';
import { LabelStep, QuestionsEditor } from './label/label-step.js';
import { useReading } from './label/use-reading.js';
import { useSharedQuestions, useSitting } from './label/use-sitting.js';
import { Notice } from './parts.js';
import { ResultsStep } from './results/results-step.js';
import { forgetAll, useIsSaving, useSaved } from './storage.js';

const STEPS = ['Ask', 'Label', 'Results'] as const;
const hashOf = (step: string): string => `#${step.toLowerCase()}`;

export function App({ start }: { start: ServerStart }) {
  const connection = useConnection(start);
  const isOnDisk = start.sitting !== undefined;
  const currentStep = () => STEPS.find((name) => hashOf(name) === location.hash) ?? (isOnDisk ? 'Label' : 'Ask');
  const [step, setStep] = useState(currentStep);
  // Someone who only asks costs the server no reading or learning.
  const sitting = useSitting(start.sitting, !!connection.model && (isOnDisk || step !== 'Ask'));
  const { view, unsent, saveProblem } = sitting;
  const reading = useReading(sitting);
  const [draft, setDraft] = useSaved('draft', isOnDisk ? blankDraft() : FIRST_DRAFT);
  const undoing = useUndo(draft, setDraft);
  const asking = useMemo(() => askingOf(draft.questions), [draft.questions]);
  const [isEditing, setIsEditing] = useState(false);
  const isReady = step !== 'Ask' && !isEditing;
  const { isShared, problem } = useSharedQuestions({ sitting, draft, asking, isReady, setDraft });
  const isSaving = useIsSaving();

  useEffect(() => {
    const follow = (): void => {
      setStep(currentStep);
      setIsEditing(false);
      scrollTo(0, 0);
    };
    const closeMenus = ({ target }: Event): void => {
      for (const menu of document.querySelectorAll('details')) menu.open &&= menu.contains(target as Node);
    };
    addEventListener('hashchange', follow);
    addEventListener('pointerdown', closeMenus);
    return () => {
      removeEventListener('hashchange', follow);
      removeEventListener('pointerdown', closeMenus);
    };
  }, []);

  const startOver = () =>
    confirm('Forget the text, questions, rows and labels that this browser has saved?') &&
    sitting.close().then(forgetAll);

  const editor = view && (isEditing || problem) && (
    <QuestionsEditor
      {...{ view, draft, asking }}
      refusal={asking.problem ? undefined : problem}
      edit={(change, loss) => {
        setIsEditing(true);
        undoing.edit(change, loss);
      }}
      onDone={() => setIsEditing(false)}
    >
      <UndoButtons undoing={undoing} />
    </QuestionsEditor>
  );

  return (
    <ConnectionContext.Provider value={connection}>
      <header>
        <h1>kev-serve</h1>
        <nav aria-label="Steps">
          {STEPS.map((name, at) => (
            <a key={name} href={hashOf(name)} aria-current={name === step ? 'step' : undefined}>
              <span aria-hidden="true">{at + 1}</span>
              {name}
            </a>
          ))}
        </nav>
        <p id="engine">{connection.model && `${connection.model.run} · ${connection.model.backend} engine`}</p>
        {!isOnDisk && (
          <button type="button" class="quiet" onClick={startOver}>
            Start over
          </button>
        )}
      </header>
      <ConnectionBar />
      {saveProblem && (
        <Notice kind="error">
          Not saved yet: your last {counted(unsent.length, 'change')}. This browser keeps them, and tries again. The
          reason: {saveProblem}
        </Notice>
      )}
      {!isSaving && !isOnDisk && (
        <Notice kind="warning">
          This browser has no room for your work, or does not allow saving it, so a reload may lose it. Download your
          labels from Results before you leave.
        </Notice>
      )}
      <main class={reading.isOver ? 'drop-target' : undefined}>
        {/* It stays mounted, so that its work goes on. */}
        <Ask isShown={step === 'Ask'} {...{ draft, undoing, asking }} />
        {step === 'Results' && view && isShared && view.fields.length > 0 && !editor ? (
          <ResultsStep {...{ sitting, view }} />
        ) : (
          step !== 'Ask' && <LabelStep {...{ sitting, reading, editor, isShared }} onEdit={() => setIsEditing(true)} />
        )}
      </main>
    </ConnectionContext.Provider>
  );
}

import { useEffect, useState } from 'preact/hooks';
import { NONE_OF_THESE } from '../../core/labelling.js';
import type { Discard, Field, LabelSource, SourceValue, View } from '../../core/playground.js';
import { counted } from '../../core/wording.js';
import { Notice } from '../parts.js';
import { useTask } from '../use-task.js';
import type { SittingClient } from './sitting-client.js';

export interface Taking {
  readonly title: string;
  readonly source?: LabelSource;
}

interface Props {
  readonly sitting: SittingClient;
  readonly view: View;
  /** The form that is open. */
  readonly taking: Taking | undefined;
  setTaking(taking: Taking | undefined): void;
}

/** Labels that come from elsewhere than the keys: a column, an earlier question, or an earlier file. */
export function LabelSources({ sitting, view, taking, setTaking }: Props) {
  const { counts, offers, fields } = view;
  const [hidden, setHidden] = useState<readonly string[]>([]);
  const task = useTask([]);
  const title = fields[0]?.title ?? '';
  const discard = (which: Discard, count: number) => (
    <button
      type="button"
      class="quiet"
      onClick={() =>
        confirm(
          `Discard these labels of ${counted(count, 'row')}${which === 'imported' ? ', and any that you gave those rows' : ''}? This cannot be undone.`,
        ) && task.start(() => sitting.change('discard', { which }))
      }
    >
      Discard
    </button>
  );
  const use = (chosen: Taking) => (
    <button type="button" onClick={() => setTaking(chosen)}>
      Use them…
    </button>
  );
  const notes = [
    ...offers.map(([field, name]) => ({
      id: `column ${name}`,
      words: `The column “${name}” seems to hold labels.`,
      buttons: [use({ title: field, source: { kind: 'column', name } })],
    })),
    ...counts.earlier.map(([name, count]) => ({
      id: `earlier ${name}`,
      words: `Kept aside: ${counted(count, 'label')} for “${name}”, whose question or option is no longer asked.`,
      buttons: [
        use({ title: fields.some((field) => field.title === name) ? name : title, source: { kind: 'earlier', name } }),
        discard({ earlier: name }, count),
      ],
    })),
    counts.absent > 0 && {
      id: 'absent',
      words: `This file lacks ${counted(counts.absent, 'row')} that you labelled. Those labels still teach.`,
      buttons: [discard('absent', counts.absent)],
    },
    counts.imported > 0 && {
      id: 'imported',
      words: `The labels of ${counted(counts.imported, 'row')} came from a column.`,
      buttons: [discard('imported', counts.imported)],
    },
  ].filter((note) => note !== false);

  if (taking) return <TakeForm key={JSON.stringify(taking)} {...{ sitting, view, taking, setTaking }} />;
  return (
    <>
      {notes
        .filter(({ id }) => !hidden.includes(id))
        .map(({ id, words, buttons }) => (
          <Notice key={id} kind="info">
            {words}
            {buttons}
            <button type="button" class="remove" aria-label="Hide this note" onClick={() => setHidden([...hidden, id])}>
              ×
            </button>
          </Notice>
        ))}
      {task.error && <Notice kind="error">{task.error}</Notice>}
    </>
  );
}

/** Asks what each value of a source means. */
function TakeForm({ sitting, view, taking, setTaking }: Props & { taking: Taking }) {
  const { title, source } = taking;
  const { choices, type } = view.fields.find((field) => field.title === title) ?? (view.fields[0] as Field);
  const [values, setValues] = useState<readonly SourceValue[]>([]);
  const task = useTask([]);
  useEffect(() => {
    if (source) task.start(async (signal) => setValues(await sitting.call('values', taking, signal)));
  }, []);
  const rows = values.reduce((count, each) => count + (each.choice === null ? 0 : each.rows), 0);

  async function take(): Promise<void> {
    const meanings = values.flatMap(({ value, choice }) => (choice === null ? [] : [[value, choice]]));
    await sitting.change('take', { ...taking, meanings });
    setTaking(undefined);
  }

  return (
    <section class="card stack take" aria-label="Take labels">
      <div class="line wraps">
        <label>
          Take labels for{' '}
          <select value={title} onChange={({ currentTarget }) => setTaking({ source, title: currentTarget.value })}>
            {view.fields.map((field) => (
              <option key={field.key} value={field.title}>
                {field.title}
              </option>
            ))}
          </select>
        </label>
        {source?.kind === 'earlier' ? (
          <span>from those kept for “{source.name}”</span>
        ) : (
          <label>
            from the column{' '}
            <select
              value={source?.name ?? ''}
              onChange={({ currentTarget }) =>
                setTaking({ title, source: { kind: 'column', name: currentTarget.value } })
              }
            >
              <option value="" disabled>
                Choose…
              </option>
              {view.file.columns
                .filter((name) => !view.setup.columns.includes(name))
                .map((name) => (
                  <option key={name} value={name}>
                    {name}
                  </option>
                ))}
            </select>
          </label>
        )}
      </div>
      <div class="meanings">
        {values.map((each, at) => (
          <label key={each.value} class="line">
            <span>
              <bdi>{each.value}</bdi> <span class="hint">({counted(each.rows, 'row')})</span> means
            </span>
            <select
              aria-label={`Meaning of ${each.value}`}
              value={each.choice ?? ''}
              onChange={({ currentTarget }) =>
                setValues(values.with(at, { ...each, choice: currentTarget.value || null }))
              }
            >
              <option value="">Leave out</option>
              {[...choices, ...(type === 'noul' ? [] : [NONE_OF_THESE])].map((name) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
          </label>
        ))}
      </div>
      {task.error && <Notice kind="error">{task.error}</Notice>}
      <div class="line wraps">
        <button type="button" class="primary" disabled={rows === 0 || task.isBusy} onClick={() => task.start(take)}>
          Take the labels
        </button>
        <button type="button" onClick={() => setTaking(undefined)}>
          Cancel
        </button>
        <span class="hint">A row that already has a label keeps it.</span>
      </div>
    </section>
  );
}

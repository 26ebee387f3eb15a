import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { NONE_OF_THESE } from '../../core/labelling.js';
import { folded } from '../../core/names.js';
import type { Card, Field, FieldAnswer, Label, Texts } from '../../core/playground.js';
import { formatCount } from '../../core/wording.js';
import { FEW_CHOICES } from '../answers.js';
import { Bar, Notice, once } from '../parts.js';
import { useKeys } from './use-keys.js';

const CHARACTERS_SHOWN = 20_000;

export const labelWords = (label: Label): string => label.join(', ') || 'no tags';

export function RowTexts({ texts }: { texts: Texts }) {
  return texts.map(([column, text]) => (
    <div key={column}>
      {texts.length > 1 && <bdi class="hint column">{column}</bdi>}
      <p class="text" dir="auto">
        {text.slice(0, CHARACTERS_SHOWN)}
      </p>
      {text.length > CHARACTERS_SHOWN && <p class="hint">Only the start of this text is shown.</p>}
    </div>
  ));
}

interface Props {
  readonly card: Card;
  readonly fields: readonly Field[];
  /** The place of the field that the keys answer. */
  readonly active: number;
  /** Buttons beside the field's own. */
  readonly children: ComponentChildren;
  onActivate(at: number): void;
  onLabel(label: Label): void;
}

/** One row, and the choices for one of its fields. */
export function RowCard({ card, fields, active, children, onActivate, onLabel }: Props) {
  const { line, texts, labels, answers, warning, error } = card;
  const field = fields[active] as Field;
  const answer = answers?.[active] ?? undefined;
  return (
    <section class="card row-card" aria-label="The row to label">
      <div class="line wraps marks">
        <span class="hint">{line === undefined ? 'From an earlier file' : `Line ${formatCount(line)}`}</span>
        {answer && !labels[active] && (
          <span class={answer.review ? 'chip unsure' : 'chip good'}>
            {answer.review ? 'would need a person' : 'would be automated'}
          </span>
        )}
      </div>
      <div class="reading" key={card.id} aria-live="polite">
        <RowTexts texts={texts} />
        {warning && <Notice kind="warning">Warning: {warning}</Notice>}
        {error && <Notice kind="warning">This row was not answered: {error}.</Notice>}
      </div>
      {fields.length > 1 && (
        <div class="chips">
          {fields.map(({ key, title }, at) => (
            <button key={key} type="button" class="field" aria-pressed={at === active} onClick={() => onActivate(at)}>
              <bdi>{title}</bdi> {labels[at] && <b>✓ {labelWords(labels[at])}</b>}
            </button>
          ))}
        </div>
      )}
      {texts.length > 0 ? (
        <Choices key={`${card.id}/${field.key}`} {...{ field, answer, onLabel }} label={labels[active] ?? undefined}>
          {children}
        </Choices>
      ) : (
        <div class="moves">{children}</div>
      )}
    </section>
  );
}

interface ChoicesProps extends Pick<Props, 'children' | 'onLabel'> {
  readonly field: Field;
  readonly answer: FieldAnswer | undefined;
  readonly label: Label | undefined;
}

function Choices({ field, answer: latest, label, children, onLabel }: ChoicesProps) {
  const { title, type, choices } = field;
  // Learning goes on meanwhile. What Enter confirms must not change between the look and the key press.
  const first = useRef(latest);
  first.current ??= latest;
  const answer = first.current;
  const [sought, setSought] = useState('');
  const [toggled, setToggled] = useState<Label | undefined>(undefined);
  const search = useRef<HTMLInputElement>(null);
  const hasMany = choices.length > FEW_CHOICES;
  const isTags = type === 'tags';

  const shareOf = (name: string): number => answer?.shares[choices.indexOf(name)] ?? 0;
  const ordered = hasMany && type === 'choice' ? choices.toSorted((a, b) => shareOf(b) - shareOf(a)) : choices;
  const rank = (name: string): number => (folded(name) === folded(sought) ? -1 : folded(name).indexOf(folded(sought)));
  const shown = sought
    ? ordered.filter((name) => folded(name).includes(folded(sought))).sort((a, b) => rank(a) - rank(b))
    : ordered;
  const proposed = toggled ?? label ?? answer?.picks;

  function pick(name: string | undefined): void {
    if (name === undefined) return;
    if (isTags) setToggled(choices.filter((each) => !!proposed?.includes(each) !== (each === name)));
    else onLabel([name]);
    setSought('');
    search.current?.blur();
  }
  const confirm = () => proposed && onLabel(proposed);
  const none = type === 'noul' ? undefined : () => onLabel(isTags ? [] : [NONE_OF_THESE]);

  useKeys({
    ...Object.fromEntries(shown.slice(0, FEW_CHOICES).map((name, at) => [at + 1, () => pick(name)])),
    ...(type === 'noul' && { y: () => pick(choices[0]), n: () => pick(choices[1]) }),
    enter: confirm,
    0: none,
    '/': hasMany ? () => search.current?.focus() : undefined,
  });
  // A button that kept the focus would take Enter for itself.
  useLayoutEffect(() => {
    if (document.activeElement?.matches('.row-card button, nav a')) (document.activeElement as HTMLElement).blur();
  }, [toggled]);

  const keyFor = (at: number): string =>
    type === 'noul' ? 'YN'.charAt(at) : !sought && at < FEW_CHOICES ? `${at + 1}` : '';
  return (
    <fieldset class="labelling">
      <legend dir="auto">{isTags ? 'Which tags fit?' : title}</legend>
      {hasMany && (
        <input
          type="search"
          ref={search}
          aria-label="Find an option"
          placeholder="Press / to find an option, then Enter"
          value={sought}
          onInput={({ currentTarget }) => setSought(currentTarget.value)}
          onKeyDown={({ key, isComposing, currentTarget }) => {
            if (key === 'Enter' && !isComposing && sought) pick(shown[0]);
            if (key === 'Escape') currentTarget.blur();
          }}
        />
      )}
      <div class={hasMany ? 'choices many' : 'choices'}>
        {shown.map((name, at) => (
          <button
            key={name}
            type="button"
            class={(sought ? at === 0 : proposed?.includes(name)) ? 'choice top' : 'choice'}
            aria-pressed={isTags ? !!proposed?.includes(name) : undefined}
            onClick={isTags ? () => pick(name) : once(() => pick(name))}
          >
            {keyFor(at) && <kbd>{keyFor(at)}</kbd>}
            <bdi>{name}</bdi>
            {label?.includes(name) && <span class="chip good">your label</span>}
            {answer && <Bar share={shareOf(name)} />}
            {answer && <span class="share">{Math.round(100 * shareOf(name))}%</span>}
          </button>
        ))}
      </div>
      <div class="moves">
        <button type="button" class="primary confirm" disabled={!proposed} onClick={once(confirm)}>
          <kbd>Enter</kbd> <bdi>{proposed ? `Confirm “${labelWords(proposed)}”` : 'No suggestion yet'}</bdi>
        </button>
        {none && (
          <button type="button" onClick={once(none)}>
            <kbd>0</kbd> None of these
          </button>
        )}
        {children}
      </div>
    </fieldset>
  );
}

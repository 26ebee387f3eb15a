import { useState } from 'preact/hooks';
import { folded } from '../../core/names.js';
import { grouped, percent } from '../../core/wording.js';
import { type Answer, FEW_CHOICES, shownOrder } from '../answers.js';
import type { Asked } from '../form.js';
import { Bar, Notice, Passage } from '../parts.js';
import type { Result } from './answering.js';
import type { Line } from './sheet.js';

const CHARACTERS_SHOWN = 20_000;

interface Props {
  readonly line: Line;
  readonly lineNumber: number;
  readonly question: Asked;
  readonly result: Result | undefined;
  readonly answer: Answer | undefined;
  readonly label: number | undefined;
  onLabel(place: number | undefined): void;
}

export function RowDetail({ line, lineNumber, question, result, answer, label, onLabel }: Props) {
  const [sought, setSought] = useState('');
  const { choices, title } = question;
  const error = line.error ?? result?.error;
  const hasMany = choices.length > FEW_CHOICES;
  const nameAt = (at: number): string => folded(choices[at] as string);
  const isExact = (at: number): number => Number(nameAt(at) === folded(sought));
  const all = shownOrder(question, answer);
  const places = sought
    ? all.filter((at) => nameAt(at).includes(folded(sought))).sort((a, b) => isExact(b) - isExact(a))
    : all;
  const byEnter = sought ? places[0] : (label ?? answer?.top);

  return (
    <>
      <div class="reading">
        <p class="hint">Line {grouped(lineNumber)}</p>
        <Passage question={question} answer={answer} />
        <p class="text" dir="auto">
          {line.text.slice(0, CHARACTERS_SHOWN)}
        </p>
        {line.text.length > CHARACTERS_SHOWN && <p class="hint">Only the start of this text is shown.</p>}
        {error && <Notice kind="warning">This row was not answered: {error}.</Notice>}
        {result?.warnings?.map((warning) => (
          <Notice key={warning} kind="warning">
            Warning: {warning}
          </Notice>
        ))}
      </div>
      {!line.error && (
        <fieldset class="labelling">
          <legend dir="auto">{title}</legend>
          {hasMany && (
            <input
              type="search"
              aria-label="Find an option"
              placeholder="Press / to find an option, then Enter"
              value={sought}
              onInput={({ currentTarget }) => setSought(currentTarget.value)}
              onKeyDown={({ key, isComposing }) =>
                key === 'Enter' && !isComposing && byEnter !== undefined && onLabel(byEnter)
              }
            />
          )}
          <div class="choices">
            {places.map((at, rank) => (
              <button
                key={at}
                type="button"
                class={at === answer?.top ? 'choice top' : 'choice'}
                aria-pressed={at === label}
                // The second click of a double click would label the next row, unseen.
                onClick={({ detail }) => detail < 2 && onLabel(at === label ? undefined : at)}
              >
                <kbd>{at === label ? '✓' : !sought && rank < FEW_CHOICES ? rank + 1 : '·'}</kbd>
                <bdi>{choices[at]}</bdi>
                {answer && <Bar share={answer.shares[at] as number} />}
                {answer && <span class="share">{percent(answer.shares[at] as number)}</span>}
              </button>
            ))}
          </div>
          <p class="hint keys">
            {byEnter !== undefined && (
              <span>
                <kbd>Enter</kbd> “{choices[byEnter]}” is right
              </span>
            )}
            <span>
              <kbd>↑</kbd> <kbd>↓</kbd> move
            </span>
            <span>
              <kbd>Backspace</kbd> clear
            </span>
          </p>
        </fieldset>
      )}
    </>
  );
}

import { useState } from 'preact/hooks';
import { folded } from '../../core/names.js';
import { grouped } from '../../core/wording.js';
import type { Answer } from '../answers.js';
import type { Asked } from '../form.js';
import { Bar, Notice, Passage } from '../parts.js';
import { percent } from '../words.js';
import type { Result } from './answering.js';
import type { Line } from './sheet.js';

/** The choices that have a digit. */
export const KEYED_CHOICES = 9;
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
  const hasMany = choices.length > KEYED_CHOICES;
  const places = [...choices.keys()].filter((at) => folded(choices[at] as string).includes(folded(sought)));
  if (sought) places.sort((a, b) => (choices[a] as string).length - (choices[b] as string).length);

  return (
    <>
      <div class="reading">
        <p class="hint">Line {grouped(lineNumber)}</p>
        <Passage text={answer?.passage} />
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
              onKeyDown={({ key }) => key === 'Enter' && sought && places.length > 0 && onLabel(places[0])}
            />
          )}
          <div class="choices">
            {places.map((at) => (
              <button
                key={at}
                type="button"
                class={at === answer?.top ? 'choice top' : 'choice'}
                aria-pressed={at === label}
                // The second click of a double click would label the next row, unseen.
                onClick={({ detail }) => detail !== 2 && onLabel(at === label ? undefined : at)}
              >
                <kbd>{at === label ? '✓' : at < KEYED_CHOICES ? at + 1 : '·'}</kbd>
                <bdi>{choices[at]}</bdi>
                {answer && <Bar share={answer.shares[at] as number} />}
                {answer && <span class="share">{percent(answer.shares[at] as number)}</span>}
              </button>
            ))}
          </div>
          <p class="hint keys">
            {answer && (
              <span>
                <kbd>Enter</kbd> “{choices[label ?? answer.top]}” is right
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
